"""The sayagain command."""
