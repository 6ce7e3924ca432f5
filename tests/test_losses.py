"""Regression errors and probability losses where rounding bites."""

import math
import tracemalloc

import numpy as np
import pyarrow as pa
import pytest
from pytest import approx

import fastmetrics as fm
from fastmetrics._kernels import elementary
from fastmetrics._runtime.jit import kernel

from . import naive


def applied(function, values):
    @kernel
    def apply(values, out):
        for i in range(len(values)):
            out[i] = function(values[i])

    apply(values, out := np.empty(len(values)))
    return out


def test_elementary_functions_against_libm(rng):
    everywhere = rng.integers(1, 0x7FF << 52, 200_000).view(float)
    near_one, special = 1 + rng.normal(size=50_000) * np.logspace(-16, -1, 50_000), [0, -1, 5e-324, np.inf, np.nan]
    with np.errstate(all="ignore"):
        for ours, theirs, values in [
            (elementary.log_of_positive, np.log, np.concatenate([everywhere, near_one, [5e-324, 1.7e308]])),
            (elementary.log1p, np.log1p, np.concatenate([everywhere, near_one - 1, -rng.random(1000)])),
            (elementary.exp, np.exp, np.concatenate([rng.uniform(-760, 720, 200_000), near_one, special, [-np.inf]])),
        ]:
            flushed = 5e-308 if theirs is np.exp else 5e-324
            np.testing.assert_allclose(applied(ours, values), theirs(values), rtol=7e-16, atol=flushed)


@pytest.mark.parametrize("offset", [0, 1e9, -1e14])
def test_r2_far_from_zero(offset, rng):
    y_true = offset + rng.normal(size=5000)
    y_pred = y_true + rng.normal(size=5000) / 2
    assert fm.r2_score(y_true, y_pred) == approx(float(naive.r2(y_true, y_pred)), rel=1e-13)
    assert fm.r2_score(np.tile(y_true, 120), np.tile(y_pred, 120)) == approx(fm.r2_score(y_true, y_pred), rel=1e-13)


@pytest.mark.parametrize("power", [-2, 1, 1.5, 1.7, 2, 3, 7])
@pytest.mark.parametrize("noise", [1e-9, 1e-3, 0.05, 2])
def test_deviance_of_close_values(power, noise, rng):
    y_pred = 1e9 * rng.lognormal(size=50)
    y_true = y_pred * rng.lognormal(0, noise, 50)
    want = naive.tweedie_deviance(y_true, y_pred, power)
    assert fm.mean_tweedie_deviance(y_true, y_pred, power=power) == approx(want, rel=1e-11, abs=0)


@pytest.mark.parametrize("power", [1 - 2e-16, 1 + 1e-12, 2 - 1e-15, np.arange(1, 2.05, 0.1)[-1], 2 + 1e-7])
def test_power_that_misses_1_or_2_by_rounding(power):
    y_true, y_pred = np.array([0.1, 0.9, 3.0]), np.array([0.2, 1.8, 1.0])
    want = naive.tweedie_deviance(y_true, y_pred, round(power))
    assert fm.mean_tweedie_deviance(y_true, y_pred, power=power) == approx(want, rel=1e-6)


@pytest.mark.parametrize("power", [1, 1.5, 1.7])
def test_d2_with_a_long_stretch_of_zeros(power, rng):
    y_true, y_pred = np.append(np.zeros(5000), rng.poisson(3, 500)), rng.uniform(0.1, 2, 5500)
    losses = [fm.mean_tweedie_deviance(y_true, p, power=power) for p in (y_pred, np.full(5500, y_true.mean()))]
    assert fm.d2_tweedie_score(y_true, y_pred, power=power) == approx(1 - losses[0] / losses[1], rel=1e-12)


def test_small_losses_keep_their_digits():
    assert fm.mean_squared_log_error([1e15], [1e15 + 1]) == approx(1e-30, rel=1e-13, abs=0)
    assert fm.log_loss([0, 0], [1e-13, 1e-13], labels=[0, 1]) == approx(-math.log1p(-1e-13), rel=1e-13, abs=0)


def test_sums_over_a_hundred_million_rows():
    truth, prediction = (np.broadcast_to(np.float32(x), 10**8) for x in (0, 0.1))
    assert fm.mean_absolute_error(truth, prediction) == approx(float(np.float32(0.1)), rel=1e-13)


@pytest.mark.parametrize("metric", [fm.mean_squared_error, fm.r2_score, fm.log_loss, fm.f1_score])
@pytest.mark.parametrize("holder", [np.asarray, lambda x: pa.chunked_array(np.array_split(x, 7))])
def test_sums_copy_no_column(metric, holder, rng, threads):
    threads(2)
    truth, prediction = map(holder, rng.integers(0, 2, (2, 8_000_000)))
    metric(truth, prediction)
    tracemalloc.start()
    metric(truth, prediction)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20e6  # a column is 64 MB


def test_constant_target():
    constant, weights = np.append(5.0, np.full(400_000, 0.1)), np.append(0, np.full(400_000, 0.3))
    with pytest.warns(fm.UndefinedMetricWarning, match="constant"):
        assert fm.r2_score(constant, constant + 1, sample_weight=weights) == 0
        assert fm.r2_score(constant, constant, sample_weight=weights) == 1
        assert fm.r2_score(constant[1:], constant[1:] + 1, force_finite=False) == -np.inf


@pytest.mark.parametrize("shape", ["smooth", "tied", "one heavy row", "sorted"])
@pytest.mark.parametrize("size", [200_000, 200_001])
def test_median_of_many(shape, size, rng):
    errors, weights = rng.lognormal(size=size), rng.integers(0, 3, size)
    errors = errors.round() if shape == "tied" else np.sort(errors) if shape == "sorted" else errors
    weights[errors.argmax()] = size // 2 if shape == "one heavy row" else 1
    assert fm.median_absolute_error(errors, np.zeros(size)) == np.median(errors)
    assert fm.median_absolute_error(errors, np.zeros(size), sample_weight=weights) == np.median(errors.repeat(weights))


@pytest.mark.parametrize("exponent", [-1000, -530, -460, 460, 500, 1000])
@pytest.mark.parametrize("size", [7, 600_000])
def test_roots_whose_squares_leave_float64(rng, exponent, size):
    errors, weights, unit, zeros = rng.random(size) + 1, rng.random(size), 2.0**exponent, np.zeros(size)
    errors[size // 3 :] *= 2.0**-20  # so that some chunks are scaled and others are not
    want = math.sqrt(np.average(errors**2, weights=weights)) * unit
    assert fm.root_mean_squared_error(errors * unit, zeros, sample_weight=weights) == approx(want, rel=1e-13, abs=0)
    if exponent < 0:
        found = fm.root_mean_squared_log_error(errors * unit, zeros, sample_weight=weights)
        assert found == approx(want, rel=1e-13, abs=0)
    want = fm.gaussian_log_likelihood(errors, zeros) - size * math.log(unit)
    assert fm.gaussian_log_likelihood(errors * unit, zeros) == approx(want, rel=1e-13)


@pytest.mark.parametrize(
    ("errors", "weights", "want"),
    [
        ([1e200, 1], [0, 1], 1),
        ([1, 1e-200], [0, 1], 1e-200),
        ([1e20, 7e20], [1e250] * 2, 5e20),
        ([1, 7], [1e-290] * 2, 5),
    ],
)
def test_roots_with_extreme_weights(errors, weights, want):
    assert fm.root_mean_squared_error(errors, [0, 0], sample_weight=weights) == approx(want, rel=1e-15, abs=0)
    with pytest.raises(ValueError, match="NaN at position 0"):
        fm.root_mean_squared_error([np.nan, errors[1]], [0, 0], sample_weight=weights)


def test_each_output_has_its_own_range():
    sizes = [1e-200, 0.0, 1.0, 1e200]
    found = fm.root_mean_squared_error([sizes] * 3, np.zeros((3, 4)), multioutput="raw_values")
    assert found == approx(sizes, rel=1e-15, abs=0)


def test_overflow_is_not_silent():
    with pytest.warns(RuntimeWarning, match="overflows"):
        assert fm.mean_squared_error([1e200, 0], [0, 0]) == np.inf


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: fm.mean_squared_log_error([0, -1], [0, 0]), "y_true must be above -1.* position 1"),
        (lambda: fm.mean_poisson_deviance([0, 1], [1, 0]), "y_pred must be positive.* position 1"),
        (lambda: fm.mean_gamma_deviance([0, 1], [1, 1]), "y_true must be positive.* position 0"),
        (lambda: fm.mean_tweedie_deviance([1], [1], power=0.5), "between 0 and 1"),
        (lambda: fm.max_error([[1, 2]], [[1, 2]]), "one value per row"),
        (lambda: fm.r2_score([[1, 2]] * 2, [[1, 3]] * 2, multioutput=[1, -1]), "multioutput must not be negative"),
        (lambda: fm.brier_score_loss([0, 1], [0.5, -0.1]), "y_proba must hold probabilities.* position 1"),
        (lambda: fm.log_loss([0, 3], [[0.5, 0.5]] * 2, labels=[0, 1]), "has 3 at position 1"),
        (lambda: fm.log_loss([0, 1, 3], [0.5] * 3, labels=[0, 1]), "has 3 at position 2"),
        (lambda: fm.log_loss([1, 1], [0.5, 0.5]), "only the class 1"),
        (lambda: fm.ndcg_score([[1, -1]], [[0.5, 0.4]]), "y_true must not be negative"),
    ],
)
def test_values_outside_the_domain(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_hinge_of_positives_alone():
    assert fm.hinge_loss([1, 1], [2.0, 0.5]) == 0.25


@pytest.mark.parametrize("metric", [fm.r2_score, fm.explained_variance_score])
def test_tiny_target_is_not_taken_for_a_constant(metric):
    y = np.array([0.0, 1, 3])
    assert metric(y * 1e-140, y * 3e-140) == approx(metric(y, y * 3))
    with pytest.raises(ValueError, match="underflow"):
        metric(y * 1e-170, y * 3e-170)


def test_lists_lose_neither_a_mask_nor_an_integer():
    with pytest.raises(ValueError, match=r"y_true\[1\] has a masked entry"):
        fm.mean_absolute_error([np.ones(2), np.ma.array([1.0, 2], mask=[0, 1])], [[1, 1]] * 2)
    with pytest.raises(ValueError, match="y_score has integers beyond 64 bits"):
        fm.roc_auc_score([0, 1], [2**70, 2**70 + 1])
