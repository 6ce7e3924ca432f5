"""Generated inputs, the same in every run."""

import numpy as np

MILLIONS = 10_000_000


def generator():
    return np.random.default_rng(0)


def scored(n, prevalence=0.3):
    rng = generator()
    y = (rng.random(n) < prevalence).astype(np.int64)
    return y, 1 / (1 + np.exp(0.5 - rng.normal(size=n) - 1.2 * y))


def decided(n):
    y, scores = scored(n)
    return y, (scores > 0.5).astype(np.int64)


def classified(n, classes=30):
    rng = generator()
    y = rng.integers(0, classes, n)
    return y, np.where(rng.random(n) < 0.7, y, rng.integers(0, classes, n))


def class_probabilities(n, classes=3):
    rng = generator()
    y, votes = rng.integers(0, classes, n), rng.random((n, classes))
    votes[np.arange(n), y] += 0.3
    return y, votes / votes.sum(axis=1, keepdims=True)


def label_scores(n, labels=10):
    rng = generator()
    y = (rng.random((n, labels)) < 0.3).astype(np.int64)
    return y, rng.normal(y)


def amounts(n):
    rng = generator()
    y = rng.lognormal(3, 1, n)
    return y, y * rng.lognormal(0, 0.3, n)


def weighted(columns):
    return *columns, np.random.default_rng(1).uniform(0.1, 2, len(columns[0]))
