"""Metrics of predicted values: formulas over sums, moments and ordered values."""
