"""Normalising, comparing and encoding what people say."""
