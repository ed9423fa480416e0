"""Finds the turns that failed, from what happened around them."""
