import functools
import warnings

import numpy as np
import pytest
import scipy.stats
import sklearn.datasets
import sklearn.metrics
from pytest import approx
from statsmodels.stats.contingency_tables import mcnemar

import fastmetrics as fm
from fastmetrics._selection import Selection
from fastmetrics._undefined import Undefined
from fastmetrics.intervals.closed_forms import _precision_variance
from fastmetrics.intervals.schemes import CellScheme, choose_scheme

from . import registry
from .registry import CASES, assert_same, weights

SCALAR = [case for case in CASES if case.scalar and case.name != "max_error"]


@pytest.mark.parametrize(
    ("columns", "of_a", "difference", "p_value"),
    [
        (
            (1, 4),
            (0.7758244807357, 0.7371459378115, 0.8145030236599),
            (0.05378283388827, -0.007741506664338, 0.1153071744409),
            0.08664909979345,
        ),
        (
            (0, 22),
            (0.9375165160404, 0.9170206708533, 0.9580123612274),
            (-0.03793404154114, -0.05105329042007, -0.02481479266222),
            1.451532428358e-08,
        ),
    ],
)
def test_delong_against_proc(columns, of_a, difference, p_value):
    """The figures of R's pROC 1.18.0."""
    X, benign = sklearn.datasets.load_breast_cancer(return_X_y=True)
    a, b = X[:, columns].T
    interval = fm.confidence_interval(fm.roc_auc_score, 1 - benign, a, method="delong")
    assert (interval.estimate, interval.low, interval.high) == approx(of_a, rel=1e-11)
    result = fm.compare(fm.roc_auc_score, benign, a, b, pos_label=0)
    assert (result.difference, result.low, result.high, result.p_value) == approx(
        (*difference, p_value), rel=1e-10, abs=0
    )


def test_delong_on_many_rows_against_midranks(rng):
    y_true = rng.random(300_000) < 0.05
    a, b = np.maximum(rng.normal(y_true), 0), rng.normal(y_true).round(2)
    rank = scipy.stats.rankdata
    beaten = [[(rank(s)[own] - rank(s[own])) / (~own).sum() for own in (y_true, ~y_true)] for s in (a, b)]
    for result, parts in [
        (fm.confidence_interval(fm.roc_auc_score, y_true, a, method="delong"), beaten[0]),
        (fm.compare(fm.roc_auc_score, y_true, a, b), [x - y for x, y in zip(*beaten, strict=True)]),
    ]:
        error = np.sqrt(sum(part.var(ddof=1) / len(part) for part in parts))
        assert (result.low, result.high) == approx(
            parts[0].mean() + scipy.stats.norm.ppf([0.025, 0.975]) * error, rel=1e-9
        )


@pytest.mark.parametrize("size", [400, 100_000])
def test_variance_of_average_precision_against_finite_differences(size, rng):
    y_true = rng.random(size) < 0.2
    scores = rng.normal(y_true)
    table = Selection(fm.average_precision_score, {}).prepare(y_true, scores).popitem()[1].summarize()
    area = fm.average_precision_score(y_true, scores)
    directions = rng.choice([-1e-4, 1e-4], (300, size))  # the variance is the mean square of such a derivative
    slopes = [(fm.average_precision_score(y_true, scores, sample_weight=1 + d) - area) / 1e-4 for d in directions]
    assert _precision_variance(table, area) == approx(np.mean(np.square(slopes)), rel=0.25)


@pytest.mark.parametrize("hits", [0, 7, 40])
@pytest.mark.parametrize(("method", "theirs"), [("wilson", "wilson"), ("auto", "exact")])
def test_proportions_against_scipy(hits, method, theirs):
    y_true, y_pred = [1] * 40 + [0] * 9, [1] * hits + [0] * (49 - hits)
    want = scipy.stats.binomtest(hits, 40).proportion_ci(0.9, theirs)
    recall = fm.confidence_interval(fm.recall_score, y_true, y_pred, method=method, confidence_level=0.9)
    assert (recall.low, recall.high) == approx(tuple(want))
    f1 = fm.confidence_interval(fm.f1_score, y_true, y_pred, method=method, confidence_level=0.9)
    assert (f1.low, f1.high) == approx([2 * r / (1 + r) for r in want])


def test_mcnemar_against_statsmodels(rng):
    y_true, a, b = rng.choice(["x", "y", "z"], (3, 300))
    b = np.where(rng.random(300) < 0.1, y_true, b)
    result = fm.compare(fm.accuracy_score, y_true, a, b)
    assert result.p_value == approx(mcnemar(sklearn.metrics.confusion_matrix(a == y_true, b == y_true)).pvalue)
    assert result.low < result.difference == approx(np.mean(a == y_true) - np.mean(b == y_true))


@pytest.mark.parametrize("case", SCALAR, ids=str)
def test_counted_resample_equals_the_literal_one(case, rng):
    data, counts = case.data(rng, 150), rng.poisson(1, (3, 150)).astype(np.uint8)
    for sample_weight in [None, weights(rng, 150)][: 1 + case.weighted]:
        selection = Selection(case.metric, {})
        (rows,) = selection.prepare(*data, sample_weight).values()
        for batch in (counts, counts[:1]):
            got = selection.measures[case.name].numbers(rows.resampler()(batch), Undefined(as_nan=True))
            columns = [*data, *[sample_weight] * (sample_weight is not None)]
            assert_same(got, [case(*(np.repeat(column, own, axis=0) for column in columns)) for own in batch])


def test_an_undrawn_cell_takes_its_class_with_it():
    selection = Selection(fm.f1_score, {"average": "macro"})
    (rows,) = selection.prepare([0, 0, 1, 2], [0, 1, 1, 2]).values()
    scheme = choose_scheme([rows], None, within_classes=False)
    assert isinstance(scheme, CellScheme)
    summary = scheme.resamplers[0](np.array([[2, 1, 1, 0], [1, 0, 1, 2]]))
    assert selection.measures["f1_score"].numbers(summary, Undefined(as_nan=True)) == approx([(0.8 + 2 / 3) / 2, 1])


@pytest.mark.filterwarnings("ignore::fastmetrics.UndefinedMetricWarning")
@pytest.mark.parametrize("case", SCALAR, ids=str)
def test_every_scalar_metric_has_an_interval(case, rng):
    data = case.data(rng, 300)
    interval = fm.confidence_interval(case.metric, *data, n_resamples=200, rng=0)
    assert interval.estimate == approx(case(*data))
    assert interval.low <= interval.estimate <= interval.high and interval.low < interval.high
    same = fm.compare(case.metric, *data, data[1], n_resamples=50, rng=0)
    assert (same.difference, same.p_value) == (0, 1)


@pytest.mark.parametrize("method", ["bca", "percentile"])
@pytest.mark.parametrize(
    ("metric", "data"),
    [
        (fm.mean_squared_error, registry.amounts),
        (fm.average_precision_score, registry.binary_scores),
        (fm.matthews_corrcoef, registry.class_labels),
    ],
)
def test_bootstrap_agrees_with_scipy(metric, data, method, rng):
    data = data(rng, 400)
    want = scipy.stats.bootstrap(data, metric, paired=True, vectorized=False, method=method, rng=1).confidence_interval
    got = fm.confidence_interval(metric, *data, method=method, n_resamples=20_000, rng=2)
    assert (got.low, got.high) == approx(tuple(want), abs=0.035 * (want.high - want.low))


def test_strata_only_where_the_metric_allows():
    y_true, y_pred = np.repeat([1, 0], [2, 98]), np.repeat([1, 0, 1, 0], [1, 1, 48, 50])
    assert fm.confidence_interval(fm.recall_score, y_true, y_pred, method="percentile", rng=0).n_undefined == 0
    assert fm.confidence_interval(fm.roc_auc_score, y_true, y_pred, method="percentile", rng=0).n_undefined == 0
    with pytest.warns(fm.UndefinedMetricWarning, match=r"undefined on \d+ of 2000") as caught:
        interval = fm.confidence_interval(fm.average_precision_score, y_true, y_pred, method="percentile", rng=0)
    assert len(caught) == 1 and interval.n_undefined / 2000 == approx(0.98**100, abs=0.03)


def test_clusters_of_copies_tell_no_more_than_one_row_each(rng):
    data = registry.amounts(rng, 200)
    interval = functools.partial(fm.confidence_interval, fm.mean_absolute_error, rng=0)
    single, copied = interval(*data), interval(*(np.repeat(x, 9) for x in data), clusters=np.repeat(np.arange(200), 9))
    assert (copied.low, copied.high) == approx((single.low, single.high), abs=0.05 * (single.high - single.low))


def test_one_seed_gives_one_answer_whatever_the_threads_and_the_scale_of_weights(rng, threads):
    (y_true, scores), sample_weight, results = registry.binary_scores(rng, 70_000), weights(rng, 70_000), []
    for count, scale in [(1, 1), (3, 1), (2, 1024)]:
        threads(count)
        options = {"sample_weight": sample_weight * scale, "rng": 5, "n_resamples": 40}
        results.append(fm.confidence_interval(fm.roc_auc_score, y_true, scores, **options))
    assert results[0] == results[1] == results[2] and results[0].method == "bca"


def test_any_function_gets_the_same_interval_as_ours(rng):
    data = registry.amounts(rng, 100)
    ours, theirs = (fm.confidence_interval(m.r2_score, *data, rng=0, n_resamples=99) for m in (fm, sklearn.metrics))
    assert (ours.low, ours.high) == approx((theirs.low, theirs.high))


@pytest.mark.parametrize("method", ["auto", "bca", "percentile"])
def test_p_value_is_where_the_interval_reaches_zero(method, rng):
    y_true = rng.normal(size=60)
    data = (y_true, y_true + rng.normal(size=60), y_true + 0.75 * rng.normal(size=60))
    compare = functools.partial(fm.compare, fm.mean_squared_error, *data, method=method, rng=0, n_resamples=20_000)
    result = compare(confidence_level=1 - compare().p_value)
    assert min(abs(result.low), abs(result.high)) < 0.01 * (result.high - result.low)


def test_undefined_estimate_is_nan():
    for metric in (fm.roc_auc_score, fm.recall_score, fm.matthews_corrcoef):
        with pytest.warns(fm.UndefinedMetricWarning):
            interval = fm.confidence_interval(metric, [0, 0, 0], [0, 1, 0])
        assert np.isnan([interval.estimate, interval.low, interval.high]).all()


def test_perfect_scores_still_get_a_width():
    with warnings.catch_warnings(action="error"):
        for metric in (fm.roc_auc_score, fm.average_precision_score, fm.f1_score):
            interval = fm.confidence_interval(metric, [0, 1] * 15, [0, 1] * 15)
            assert 0.7 < interval.low < 0.97 and interval.high == 1


@pytest.mark.parametrize(
    ("metric", "options", "message"),
    [
        (fm.max_error, {}, "max_error has no interval"),
        (fm.roc_auc_score, {"method": "delong", "sample_weight": [1, 2, 3, 4]}, "cannot take sample_weight"),
        (fm.recall_score, {"method": "wilson", "clusters": [0, 0, 1, 1]}, "or clusters"),
        (fm.roc_auc_score, {"method": "delong", "max_fpr": 0.5}, "only for the whole ROC AUC"),
        (fm.log_loss, {"method": "wilson"}, "only for a share"),
        (fm.log_loss, {"clusters": [0] * 4}, "at least two clusters"),
        (fm.log_loss, {"confidence_level": 95}, r"must lie in \(0, 1\)"),
        (fm.f1_score, {"average": None}, "single number"),
    ],
)
def test_refusals(metric, options, message):
    with pytest.raises(ValueError, match=message):
        fm.confidence_interval(metric, [0, 1, 0, 1], [0, 1, 1, 1], **options)


@pytest.mark.parametrize("metric", [fm.roc_auc_score, fm.accuracy_score, fm.log_loss])
def test_error_names_the_model(metric):
    with pytest.raises(ValueError, match=r"y_b .* position 2"):
        fm.compare(metric, [0, 1, 0, 1], [0, 1, 1, 1], [0, 1, np.nan, 1])


def test_interval_that_misses_its_estimate_warns(rng):
    y_true = rng.integers(0, 2000, 4000)
    y_pred = np.where(rng.random(4000) < 0.5, y_true, y_true[::-1])
    with pytest.warns(fm.UndefinedMetricWarning, match="one side of the estimate"):
        fm.confidence_interval(fm.f1_score, y_true, y_pred, average="macro", n_resamples=50, rng=0)


def test_infinite_resamples_give_an_infinite_limit():
    interval = fm.confidence_interval(fm.token_perplexity, [-1, -np.inf, -2, -3], rng=0)
    assert interval.estimate == interval.high == np.inf and np.e <= interval.low < np.inf
    with pytest.raises(TypeError, match="logits="):
        fm.confidence_interval(fm.perplexity, [0, 1], np.zeros((2, 3)))
