"""`topicsum train`: from a config file to a checkpoint."""
