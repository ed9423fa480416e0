"""Learns from live feedback which of the safe actions to take for each request."""
