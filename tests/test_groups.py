import datetime
import functools
import warnings

import numpy as np
import pandas as pd
import polars as pl
import pytest
import sklearn.metrics
from pytest import approx

import fastmetrics as fm

from .registry import CASES, CLASSES, assert_same, weights

SCALAR = [case for case in CASES if case.scalar]


def alone(case, data, rows, sample_weight):
    """One call on these rows with the classes of the whole, and NaN where that is undefined."""
    options = dict(case.options)
    if case.data.__name__ == "class_labels" and ("average" in options or "weights" in options):
        options.setdefault("labels", range(CLASSES))
    if case.data.__name__ in ("binary_scores", "binary_probabilities"):
        options["pos_label"] = 1
    truth, prediction = (column[rows] for column in data)
    weight = None if sample_weight is None else sample_weight[rows]
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", fm.UndefinedMetricWarning)
        try:
            value = case._replace(options=options)(truth, prediction, weight)
        except ValueError as error:
            assert "None of labels" in str(error)
            return np.nan
    classes = len(np.unique(truth))
    if case.name == "balanced_accuracy_score" or options.get("multi_class") == "ovo":  # one call leaves a class out
        return value if classes == len(np.unique(data[0])) else np.nan
    if caught and options.get("average") == "weighted":  # undefined only if the class at fault has a share
        parts = alone_by_class(case._replace(options=options), truth, prediction, weight)
        return value if parts else np.nan
    return np.nan if caught else value


def alone_by_class(case, truth, prediction, weight):
    true = truth if truth.ndim == 2 else truth[:, None] == np.arange(CLASSES)
    if case.name in ("roc_auc_score", "average_precision_score"):
        return true.any() and (case.name != "roc_auc_score" or not true.all(axis=0).any())
    values = case.function(truth, prediction, **case.options | {"average": None, "zero_division": np.nan})
    return true.any() and not np.isnan(values[true.any(axis=0)]).any()


@pytest.mark.filterwarnings("ignore::fastmetrics.UndefinedMetricWarning")
@pytest.mark.parametrize("case", SCALAR, ids=str)
def test_equals_a_loop_over_the_groups(case, rng):
    sizes = [1, 2, 3, 5, 40, 300, 40_000]
    groups = rng.permutation(np.repeat(np.arange(len(sizes)) * 3, sizes))
    data = case.data(rng, len(groups))
    for sample_weight in [None, weights(rng, len(groups)) + 0.5][: 1 + case.weighted]:
        table = fm.by_group(case.metric, *data, groups=groups, sample_weight=sample_weight)
        assert table["count"].tolist() == sizes
        assert_same(
            table[case.name], [alone(case, data, groups == key, sample_weight) for key in table["group"]], 1e-11
        )


def test_many_groups_and_a_huge_one_on_any_threads(rng, threads):
    groups = np.where(rng.random(1_500_000) < 0.8, 7, rng.integers(0, 3000, 1_500_000))
    y_true, scores = rng.integers(0, 2, len(groups)), rng.random(len(groups))
    tables = []
    for count in (1, 3):
        threads(count)
        tables.append(fm.by_group([fm.roc_auc_score, fm.f1_score], y_true, scores, groups=groups, threshold=0.5))
    assert_same(*tables, rtol=0, atol=0)
    for key in (0, 7, 2999):
        own = groups == key
        assert tables[0]["roc_auc_score"][key] == approx(sklearn.metrics.roc_auc_score(y_true[own], scores[own]))
        assert tables[0]["f1_score"][key] == approx(sklearn.metrics.f1_score(y_true[own], scores[own] >= 0.5))


def test_several_keys_of_any_kind_against_pandas(rng):
    frame = pd.DataFrame(
        {
            "shop": pd.Categorical(rng.choice(["x", "a"], 500), ["x", "unused", "a"]),
            "day": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 3, 500), "D"),
            "rate": rng.choice([0.5, -0.0, 0.0], 500),
            "id": rng.choice([-(2**62), 2**62], 500),
            "error": rng.random(500),
        }
    )
    keys = ["shop", "day", "rate", "id"]
    want = frame.astype({"shop": str}).groupby(keys)["error"].agg(["size", "mean"]).reset_index()
    for groups in (frame[keys], [frame[key] for key in keys], pl.from_pandas(frame[keys])):
        table = fm.by_group(fm.mean_absolute_error, frame["error"], np.zeros(500), groups=groups)
        assert pd.DataFrame(table)[keys].values.tolist() == want[keys].values.tolist()
        assert pl.DataFrame(table)["mean_absolute_error"].to_numpy() == approx(want["mean"].to_numpy())
        assert pl.DataFrame(table)["shop"].dtype == pl.String


@pytest.mark.parametrize(
    "groups", [pd.cut([1, 9, 2], [0, 5, 10]), [datetime.date(2020, 1, day) for day in (1, 2, 1)], [False, True, False]]
)
def test_intervals_dates_and_bools_as_keys(groups):
    assert fm.by_group(fm.max_error, [1, 2, 3], [0, 0, 0], groups=groups)["max_error"].tolist() == [3, 2]


def test_undefined_groups_are_nan_with_one_warning():
    data, groups = ([1, 0, 0, 0, 1], [0.9, 0.1, 0.2, 0.3, 0.4]), list("aabbc")
    with pytest.warns(fm.UndefinedMetricWarning, match="roc_auc_score in 2, precision_score in 2") as caught:
        table = fm.by_group([fm.roc_auc_score, fm.precision_score], *data, groups=groups, threshold=0.5)
    assert len(caught) == 1
    assert_same(table["precision_score"], [1, np.nan, np.nan])
    assert (
        fm.by_group(fm.precision_score, *data, groups=groups, threshold=0.5, zero_division=0)["precision_score"][1] == 0
    )
    with pytest.warns(fm.UndefinedMetricWarning, match="no weight"):
        table = fm.by_group(fm.median_absolute_error, *data, groups=groups, sample_weight=[1, 1, 0, 0, 1])
    assert_same(table["median_absolute_error"], [0.1, np.nan, 0.6])


def test_other_functions_are_called_and_options_are_routed(rng):
    y_true, scores, groups = rng.choice(["fraud", "legit"], 300), rng.random(300), rng.integers(0, 3, 300)
    metrics = {
        "ours": functools.partial(fm.fbeta_score, beta=2),
        "theirs": functools.partial(sklearn.metrics.fbeta_score, beta=2),
    }
    table = fm.by_group(metrics, y_true, scores, groups=groups, threshold=0.4, pos_label="fraud", sample_weight=scores)
    assert table["ours"] == approx(table["theirs"])
    assert table["ours"][0] == approx(
        fm.fbeta_score(y_true == "fraud", scores >= 0.4, beta=2, sample_weight=scores * (groups == 0))
    )


def test_threshold_is_not_rounded_to_the_scores_dtype():
    just_below = np.float32([0.7, 0.7])  # float32 rounds 0.7 down
    assert fm.by_group(fm.recall_score, [1, 1], just_below, groups=[0, 0], threshold=0.7)["recall_score"] == 0
    table = fm.by_group(fm.recall_score, [1, 1], [2**60, 2**60 + 1], groups=[0, 0], threshold=2**60 + 1)
    assert table["recall_score"] == 0.5


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"y_true": ["fraud", "legit", "legit"]}, "Pass pos_label"),
        ({"y_pred": [0.1, 0.2, np.nan]}, "y_score .* position 2"),
        ({"y_pred": [0.1, 0.2, np.nan], "metrics": fm.f1_score, "threshold": 0.5}, "y_pred .* position 2"),
        ({"groups": ["b", None, "a"]}, "groups has a missing value at position 1"),
        ({"groups": [1.0, np.nan, 2.0]}, "groups has a missing value at position 1"),
        ({"groups": [1, "a", 2]}, "cannot be sorted"),
        ({"groups": [1, 2]}, "groups has 2"),
        ({"groups": {"count": [1, 2, 3]}}, "different names"),
        ({"groups": pd.DataFrame([[1, 2]] * 3, columns=["a", "a"])}, "different names"),
        ({"groups": {1: [1, 2, 3], "1": [1, 1, 1]}}, "different names"),
        ({"pos_label": [1]}, "pos_label must be a single label"),
        ({"beta": 2}, "None of the metrics takes the option beta"),
        ({"threshold": 0.5}, "None of the metrics takes the option threshold"),
        ({"metrics": [fm.log_loss, functools.partial(fm.log_loss)]}, "Two metrics"),
        ({"metrics": fm.roc_curve}, "single number"),
        ({"metrics": "roc_auc"}, "must be a function"),
        ({"sample_weight": [0, 0, 0]}, "zero for every row"),
    ],
)
def test_bad_arguments(arguments, message):
    good = {"metrics": fm.roc_auc_score, "y_true": [0, 1, 1], "y_pred": [0.1, 0.2, 0.3], "groups": ["b", "a", "a"]}
    with pytest.raises((ValueError, TypeError), match=message):
        fm.by_group(**good | arguments)
