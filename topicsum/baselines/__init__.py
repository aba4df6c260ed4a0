"""The systems that our models are compared with."""
