"""The neural topic model, and measures of its topics."""
