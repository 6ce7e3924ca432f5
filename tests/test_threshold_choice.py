from fractions import Fraction

import numpy as np
import pytest
import sklearn.metrics
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

import fastmetrics as fm

from . import naive

REQUESTS = [
    ({}, lambda tn, fp, fn, tp: 2 * tp / (2 * tp + fp + fn)),
    ({"maximize": fm.fbeta_score, "beta": 2}, lambda tn, fp, fn, tp: 5 * tp / (5 * tp + fp + 4 * fn)),
    ({"maximize": sklearn.metrics.accuracy_score}, lambda tn, fp, fn, tp: (tp + tn) / (tn + fp + fn + tp)),
    ({"cost_fp": 0.1, "cost_fn": 0.3}, lambda tn, fp, fn, tp: -(fp + 3 * fn) / 10),
    ({"min_recall": 0.5}, lambda tn, fp, fn, tp: tp / (tp + fp) if tp >= fn else None),
    ({"min_precision": 0.75}, lambda tn, fp, fn, tp: tp / (tp + fn) if tp and tp >= 3 * fp else None),
    ({"max_fpr": 0.25}, lambda tn, fp, fn, tp: tp / (tp + fn) if tn >= 3 * fp else None),
    ({"max_positives": 4, "min_recall": 0.5}, lambda tn, fp, fn, tp: tp / (tp + fn) if fn <= tp <= 4 - fp else None),
]


@pytest.mark.parametrize(("request_", "merit"), REQUESTS, ids=["-".join(request) for request, _ in REQUESTS])
@given(rows=st.lists(st.tuples(st.integers(0, 1), st.integers(-4, 4), st.integers(0, 3)), max_size=12))
def test_against_trying_every_threshold(request_, merit, rows):
    y_true, scores, weights = np.array([(0, 0, 1), (1, 1, 1), *rows]).T.tolist()
    tried = []
    for threshold in [np.inf, *{score for score, weight in zip(scores, weights, strict=True) if weight}]:
        counts = [Fraction(c) for c in naive.outcomes(y_true, [s >= threshold for s in scores], 1, weights)]
        if (value := merit(*counts)) is not None:
            tried.append((value, threshold, counts))
    if not tried:
        with pytest.raises(ValueError, match="best reachable"):
            fm.best_threshold(y_true, scores, sample_weight=weights, **request_)
        return
    value, threshold, counts = max(tried)
    point = fm.best_threshold(y_true, scores, sample_weight=weights, **request_)
    assert (point.threshold, [point.tn, point.fp, point.fn, point.tp]) == (threshold, counts)
    assert point.value == approx(abs(value))


def test_many_rows_against_the_curve(rng):
    y_true = np.where(rng.random(400_000) < 0.01, "fraud", "legit")
    scores = rng.normal(2.0 * (y_true == "fraud"))
    precision, recall, thresholds = sklearn.metrics.precision_recall_curve(y_true, scores, pos_label="fraud")
    best = np.argmax(precision * (recall >= 0.8))
    point = fm.best_threshold(y_true, scores, min_recall=0.8, pos_label="fraud")
    assert (point.threshold, point.precision, point.recall) == (thresholds[best], precision[best], recall[best])


def test_error_says_what_is_reachable():
    with pytest.raises(ValueError, match=r"reachable min_recall is 0\.5;.* reachable min_precision is 0\.666667"):
        fm.best_threshold([1, 0, 1], [3, 2, 1], min_recall=1, min_precision=0.9)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"cost_fp": 1}, "go together"),
        ({"cost_fp": 1, "cost_fn": 1, "maximize": fm.f1_score}, "not both"),
        ({"min_recall": 90}, r"\[0, 1\]"),
        ({"beta": 2}, "would go to maximize"),
        ({"maximize": "f1"}, "must be a metric"),
        ({"sample_weight": [1, 0]}, "positives and negatives"),
    ],
)
def test_bad_requests(options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        fm.best_threshold([0, 1], [0.1, 0.9], **options)
