"""Step 1, read: whatever the caller passed becomes texts and side information."""
