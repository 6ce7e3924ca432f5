import numpy as np
import pytest
import scipy.stats
from pytest import approx
from sklearn.calibration import calibration_curve

import fastmetrics as fm


@pytest.mark.parametrize("strategy", ["quantile", "uniform"])
@pytest.mark.parametrize("size", [1000, 300_000])
@pytest.mark.parametrize("decimals", [3, 15])
def test_against_scikit_learn(strategy, size, decimals, rng):
    y_proba = rng.beta(0.3, 8, size).round(decimals)
    y_true = rng.random(size) < y_proba
    table = fm.calibration_table(y_true, y_proba, n_bins=8, strategy=strategy)
    observed, predicted = calibration_curve(y_true, y_proba, n_bins=8, strategy=strategy)
    assert (table.observed, table.predicted, table.count.sum()) == (approx(observed), approx(predicted), size)
    error = fm.expected_calibration_error(y_true, y_proba, n_bins=8, strategy=strategy)
    assert error == approx(np.average(abs(observed - predicted), weights=table.count))
    for share, count, *limits in zip(observed, table.count, table.low, table.high, strict=True):
        assert limits == approx(list(scipy.stats.binomtest(round(share * count), count).proportion_ci()))


def test_weights_narrow_nothing_by_their_scale(rng):
    y_true, y_proba = rng.integers(0, 2, 500), rng.random(500)
    plain, scaled = (fm.calibration_table(y_true, y_proba, sample_weight=w) for w in (None, np.full(500, 1e6 / 3)))
    assert (scaled.low, scaled.high) == (approx(plain.low), approx(plain.high))
    half = fm.calibration_table(y_true, y_proba, sample_weight=np.arange(500) < 250)
    assert half.low == approx(fm.calibration_table(y_true[:250], y_proba[:250]).low)


def test_multiclass_is_judged_by_the_likeliest_class():
    y_proba = [[0.7, 0.2, 0.1], [0.1, 0.8, 0.1], [0.6, 0.1, 0.3]]
    assert fm.expected_calibration_error(["a", "b", "c"], y_proba, n_bins=1) == approx(0.7 - 2 / 3)


def test_too_many_bins():
    with pytest.raises(ValueError, match="n_bins must be at most"):
        fm.calibration_table([0, 1], [0.2, 0.7], n_bins=10**12)


def test_scores_are_not_probabilities():
    with pytest.raises(ValueError, match=r"y_proba must hold probabilities.* 1\.5 at position 1"):
        fm.calibration_table([0, 1], [0.5, 1.5])
