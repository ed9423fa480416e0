"""Seeded, simulated traffic whose truth is known."""
