"""The page that shows where a summary came from, and the local server for it."""
