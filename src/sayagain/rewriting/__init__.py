"""Providers propose rewrites; one arbiter picks among them, or abstains."""
