"""The network that learns when to ask."""
