import functools
import tracemalloc

import numpy as np
import pytest
import sklearn.metrics
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

import fastmetrics as fm

from . import naive
from .registry import assert_same

SCORES = {
    np.float64: st.floats(allow_nan=False, allow_infinity=False) | st.sampled_from([0.0, -0.0, 5e-324, 1.0]),
    np.float32: st.floats(-4, 4, width=32),
    np.int64: st.integers(-(2**63), 2**63 - 1) | st.sampled_from([-(2**63), -1, 0, 2**63 - 2, 2**63 - 1]),
    np.uint64: st.integers(2**63 - 2, 2**63 + 2) | st.sampled_from([0, 2**64 - 1]),
}


@pytest.mark.parametrize("dtype", SCORES)
@given(data=st.data())
def test_areas_against_exact_fractions(dtype, data):
    rows = st.tuples(st.booleans(), SCORES[dtype], st.sampled_from([0, 1e-9, 0.3, 1, 1e9]))
    both = [(label, data.draw(SCORES[dtype]), 1) for label in (False, True)]
    y_true, scores, weights = zip(*both, *data.draw(st.lists(rows, max_size=40)), strict=True)
    for w in (None, weights):
        for ours, exact in [(fm.roc_auc_score, naive.roc_auc), (fm.average_precision_score, naive.average_precision)]:
            got = ours(y_true, np.array(scores, dtype), sample_weight=w)
            assert got == approx(float(exact(y_true, scores, w)), rel=1e-13, abs=0)


SHAPES = {
    "uniform": lambda rng, n: rng.random(n),
    "both signs": lambda rng, n: rng.normal(size=n),
    "float32": lambda rng, n: rng.random(n, np.float32),
    "float16": lambda rng, n: rng.normal(size=n).astype(np.float16),
    "100 distinct": lambda rng, n: rng.integers(-50, 50, n) / 7,
    "all equal": lambda rng, n: np.full(n, 0.25),
    "signed zeros": lambda rng, n: rng.choice([0.0, -0.0, 5e-324, -5e-324], n),
    "half tied": lambda rng, n: np.maximum(rng.normal(size=n), 0),
    "sorted": lambda rng, n: np.sort(rng.random(n)),
    "near 1": lambda rng, n: 1 / (1 + np.exp(-rng.normal(20, 8, n))),
    "near 0": lambda rng, n: np.exp(-rng.random(n) * 700),
    "outlier": lambda rng, n: np.append(1 + 1e-9 * rng.random(n - 1), -1e308),
    "periodic": lambda rng, n: np.arange(n) % 1024 + rng.random(n) * 1e-6,
    "int64 extremes": lambda rng, n: rng.choice([-(2**63), -(2**63) + 1, -1, 0, 2**63 - 2, 2**63 - 1], n),
    "uint64": lambda rng, n: rng.integers(0, 2**64, n, np.uint64),
}


@pytest.mark.parametrize("size", [3000, 65_536, 400_003])
@pytest.mark.parametrize("shape", SHAPES)
def test_sort_against_numpy(shape, size, rng):
    y_true, scores = rng.random(size) < 0.2, SHAPES[shape](rng, size)
    distinct, inverse = np.unique(scores, return_inverse=True)
    for weights in (None, rng.integers(0, 4, size)):
        w = np.ones(size) if weights is None else weights
        negatives, positives = (np.bincount(inverse, w * (y_true == side))[::-1] for side in (0, 1))
        used = negatives + positives > 0
        _, fps, _, tps, thresholds = fm.confusion_matrix_at_thresholds(y_true, scores, sample_weight=weights)
        assert np.array_equal(thresholds, distinct[::-1][used])
        assert np.array_equal([fps, tps], [negatives.cumsum()[used], positives.cumsum()[used]])
        area = negatives @ (positives.cumsum() - positives / 2) / negatives.sum() / positives.sum()
        assert fm.roc_auc_score(y_true, scores, sample_weight=weights) == approx(area, rel=1e-14)


@pytest.mark.parametrize("curve", ["roc_curve", "precision_recall_curve", "det_curve"])
@pytest.mark.parametrize("shape", ["uniform", "100 distinct", "half tied"])
def test_thinning_across_blocks(curve, shape, rng):
    y_true, scores = rng.random(300_000) < 0.001, SHAPES[shape](rng, 300_000)
    got = getattr(fm, curve)(y_true, scores, drop_intermediate=True)
    assert_same(got, getattr(sklearn.metrics, curve)(y_true, scores, drop_intermediate=True))


def test_weighted_curve_never_steps_back_and_perfect_is_exactly_one(rng):
    y_true, scores, weights = rng.random(500_000) < 0.001, rng.random(500_000), rng.lognormal(0, 4, 500_000)
    fpr, tpr, _ = fm.roc_curve(y_true, scores, sample_weight=weights)
    assert fpr[-1] == tpr[-1] == 1 and min(np.diff(fpr).min(), np.diff(tpr).min()) >= 0
    assert fm.auc(fpr, tpr) == approx(fm.roc_auc_score(y_true, scores, sample_weight=weights))
    for area in (fm.roc_auc_score, fm.average_precision_score):
        assert area(y_true, scores + y_true, sample_weight=weights) == 1


@pytest.mark.parametrize("shape", ["uniform", "all equal", "near 1"])
def test_auc_takes_at_most_ten_bytes_a_row(shape, rng, threads):
    threads(2)
    y_true, scores = rng.random(8_000_000) < 0.3, SHAPES[shape](rng, 8_000_000)
    fm.roc_auc_score(y_true[:99_999], scores[:99_999])
    tracemalloc.start()
    fm.roc_auc_score(y_true, scores)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak <= 10 * len(scores)


def test_positive_class():
    y_true, scores = ["b", "a", "a", "c"], [0.9, 0.2, 0.1, 0.5]
    assert fm.roc_auc_score(y_true[:3], scores[:3]) == 1 - fm.roc_auc_score(y_true[:3], scores[:3], pos_label="a") == 1
    assert fm.auc(*fm.roc_curve(y_true, scores, pos_label="c")[:2]) == approx(2 / 3)
    with pytest.raises(ValueError, match="Pass pos_label"):
        fm.roc_curve(y_true[:3], scores[:3])
    with pytest.raises(ValueError, match="neither of the two"):
        fm.roc_auc_score(y_true[:3], scores[:3], pos_label="z")
    with pytest.raises(ValueError, match=r"y_score\[:, 1\]"):
        fm.roc_auc_score([0, 1], [[0.9, 0.1], [0.2, 0.8]])


def test_one_class_is_undefined():
    with pytest.warns(fm.UndefinedMetricWarning, match="one class"):
        assert np.isnan(fm.roc_auc_score([1, 1, 1], [0.2, 0.5, 0.9]))
    with pytest.warns(fm.UndefinedMetricWarning, match="without positives"):
        assert fm.average_precision_score([0, 0], [0.2, 0.5]) == 0


def test_auc_of_a_long_curve(rng):
    x, y = np.sort(rng.random(600_000))[::-1], rng.random(600_000)
    assert fm.auc(x, y) == approx(-np.trapezoid(y, x), rel=1e-12)
    with pytest.raises(ValueError, match="turns back at position 3"):
        fm.auc([0, 1, 2, 1], [1, 1, 1, 1])


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(
    "metric",
    [
        fm.f1_score,
        fm.matthews_corrcoef,
        fm.cohen_kappa_score,
        fm.specificity_score,
        fm.confusion_matrix,
        fm.class_likelihood_ratios,
        fm.precision_recall_fscore_support,
        functools.partial(fm.precision_recall_fscore_support, average="macro"),
        functools.partial(fm.fbeta_score, beta=2, average="weighted"),
        fm.mean_absolute_error,
        sklearn.metrics.recall_score,
    ],
)
def test_metric_at_thresholds_equals_a_loop(metric, rng):
    y_true, scores, weights = rng.integers(0, 2, 60), rng.random(60).round(1), rng.random(60)
    values, thresholds = fm.metric_at_thresholds(y_true, scores, metric, sample_weight=weights)
    assert thresholds.tolist() == sorted(set(scores), reverse=True)
    want = np.array([metric(y_true, (scores >= t).astype(int), sample_weight=weights) for t in thresholds], float)
    assert_same(values.astype(float), want)


def test_metric_at_a_great_many_thresholds(rng):
    y_true, scores = rng.random(300_000) < 0.1, rng.random(300_000)
    values, thresholds = fm.metric_at_thresholds(y_true, scores, fm.fbeta_score, metric_params={"beta": 3})
    assert values[::50_000] == approx([fm.fbeta_score(y_true, scores >= t, beta=3) for t in thresholds[::50_000]])
