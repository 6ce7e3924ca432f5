"""The accumulator: long streams against our own single call, and small updates against scikit-learn."""

import functools

import numpy as np

import fastmetrics as fm

from ..case import Case

SECTION = "Streaming"
ROWS, CHUNK = 10_000_000, 100_000
BATCH, BATCHES = 256, 200


def labels(n):
    rng = np.random.default_rng(0)
    y = rng.integers(0, 2, n)
    return y, y ^ (rng.random(n) < 0.2)


def probabilities(n):
    rng = np.random.default_rng(0)
    y = rng.integers(0, 2, n)
    return y, 1 / (1 + np.exp(0.5 - rng.normal(y)))


def rounded_probabilities(n):
    y, probability = probabilities(n)
    return y, probability.round(5)


def values(n):
    rng = np.random.default_rng(0)
    return (y := rng.normal(size=n)), rng.normal(y)


def chunks(size, *columns):
    return ([column[start : start + size] for column in columns] for start in range(0, len(columns[0]), size))


def streamed(name, size, *columns):
    total = fm.Accumulator(getattr(fm, name))
    for chunk in chunks(size, *columns):
        total.update(*chunk)
    return total.result()[name]


def one_call(name, *columns):
    return getattr(fm, name)(*columns)


def scikit_learn_per_batch(name, *columns):
    from sklearn import metrics

    return np.mean([getattr(metrics, name)(*batch) for batch in chunks(BATCH, *columns)])


def near_the_mean_of_batches(ours, theirs):
    """The peer cannot accumulate, and a mean over batches only approaches the metric of all rows."""
    np.testing.assert_allclose(ours, theirs, rtol=0.01)


_METRICS = [
    ("F1", "f1_score", labels),
    ("log loss", "log_loss", probabilities),
    ("MSE", "mean_squared_error", values),
    ("ROC AUC", "roc_auc_score", probabilities),
]

CASES = [
    *(
        Case(
            SECTION,
            f"{title}, 10M rows in chunks of 100,000",
            functools.partial(data, ROWS),
            functools.partial(streamed, name, CHUNK),
            {"one call": functools.partial(one_call, name)},
            target=1 / 3,
        )
        for title, name, data in [*_METRICS, ("ROC AUC of tied scores", "roc_auc_score", rounded_probabilities)]
    ),
    *(
        Case(
            SECTION,
            f"{title}, {BATCHES} updates of {BATCH} rows",
            functools.partial(data, BATCH * BATCHES),
            functools.partial(streamed, name, BATCH),
            {"scikit-learn": functools.partial(scikit_learn_per_batch, name)},
            target=10,
            agree=near_the_mean_of_batches,
        )
        for title, name, data in _METRICS
    ),
]
