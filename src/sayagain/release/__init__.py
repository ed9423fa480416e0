"""Judges a candidate, and puts it into service."""
