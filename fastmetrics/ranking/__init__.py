"""Metrics of how scores order the rows: formulas over the threshold table."""
