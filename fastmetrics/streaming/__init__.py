"""Metrics of rows that arrive a chunk at a time."""
