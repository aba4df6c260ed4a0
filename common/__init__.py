"""The core that both model families share."""
