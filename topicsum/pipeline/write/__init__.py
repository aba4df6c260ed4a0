"""Step 3, write: a writer takes units and a side, and gives sentences."""
