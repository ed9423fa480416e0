"""Improves the training data of intents from feedback."""
