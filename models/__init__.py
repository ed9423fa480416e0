"""The networks and their training stages: the only code that imports torch."""
