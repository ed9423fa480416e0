"""Erases a user, and whatever is past the retention period."""
