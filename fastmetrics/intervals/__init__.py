"""How far a metric, or the difference between two models, could be from its value on the whole population."""
