"""Watches the interpreter and the traffic, and raises alerts."""
