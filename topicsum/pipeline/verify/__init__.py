"""Step 4, verify: the last step that can change a sentence."""
