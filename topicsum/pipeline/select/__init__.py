"""Step 2, select: what the summary is to draw on, and whether each side was used."""
