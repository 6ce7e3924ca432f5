"""Metrics of predicted labels: formulas over confusion counts."""
