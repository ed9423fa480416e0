"""The feedback interpreter: a small network over each turn and its neighbours."""
