"""What ``python -m fastmetrics`` can do."""
