"""Fixes in the terms of platforms that leave no place to rewrite."""
