"""Measurements on public data. Each runs its baseline in the same run."""
