"""Intervals, comparisons, groups, thresholds and calibration."""

from functools import partial

import numpy as np

import fastmetrics as fm

from ..case import Case, close
from ..data import MILLIONS, decided, scored

SECTION = "From scores to decisions"


def bootstrap(metric, y, predictions):
    interval = fm.confidence_interval(metric, y, predictions, method="percentile", n_resamples=1000, rng=0)
    return interval.low, interval.high


def rapidstats_auc(y, scores):
    import rapidstats

    return rapidstats.Bootstrap(1000, seed=0).roc_auc(y, scores)[::2]


def rapidstats_f1(y, predictions):
    import rapidstats

    return rapidstats.Bootstrap(1000, seed=0).confusion_matrix(y, predictions).fbeta[::2]


def grouped():
    return *scored(MILLIONS), np.random.default_rng(1).integers(0, 10_000, MILLIONS)


def polars_ds_groups(y, scores, groups):
    import polars
    import polars_ds

    frame = polars.DataFrame({"y": y, "s": scores, "g": groups})
    return frame.group_by("g").agg(auc=polars_ds.query_roc_auc("y", "s")).sort("g")["auc"].to_numpy()


def two_models():
    y, scores = scored(MILLIONS)
    return y, scores, scores + np.random.default_rng(1).normal(0, 0.1, MILLIONS)


def same_first_area(ours, theirs):
    """The peer is the first model's area alone; the second model is the first plus noise."""
    assert 0 < ours.low < ours.difference < ours.high < theirs - 0.5


def best_f1_on_the_curve(y, scores):
    from sklearn.metrics import precision_recall_curve

    precision, recall, thresholds = precision_recall_curve(y, scores)
    return thresholds[np.nanargmax(precision * recall / (precision + recall))]


def calibration_curve(y, scores):
    from sklearn.calibration import calibration_curve

    return calibration_curve(y, scores, n_bins=10, strategy="quantile")


def our_calibration(y, scores):
    table = fm.calibration_table(y, scores)
    return table.observed, table.predicted


def mean_gap(y, scores):
    return abs(np.subtract(*calibration_curve(y, scores))).mean()


FEW, MANY = partial(scored, 100_000), partial(scored, MILLIONS)

CASES = [
    Case(
        SECTION,
        "1,000 bootstrap AUCs, 100k",
        FEW,
        partial(bootstrap, fm.roc_auc_score),
        {"rapidstats": rapidstats_auc},
        50,
        close(1e-3),
    ),
    Case(
        SECTION,
        "1,000 bootstrap F1s, 100k",
        partial(decided, 100_000),
        partial(bootstrap, fm.f1_score),
        {"rapidstats": rapidstats_f1},
        None,
        close(2e-3),
    ),
    Case(
        SECTION,
        "AUC of 10,000 groups, 10M",
        grouped,
        lambda y, scores, groups: fm.by_group(fm.roc_auc_score, y, scores, groups=groups)["roc_auc_score"],
        {"polars-ds": polars_ds_groups},
        30,
    ),
    Case(
        SECTION,
        "DeLong comparison, 10M",
        two_models,
        partial(fm.compare, fm.roc_auc_score),
        {"one roc_auc_score": lambda y, a, _: fm.roc_auc_score(y, a)},
        1 / 8,
        same_first_area,
    ),
    Case(
        SECTION,
        "best_threshold, 10M",
        MANY,
        lambda *data: fm.best_threshold(*data).threshold,
        {"scikit-learn": best_f1_on_the_curve},
    ),
    Case(SECTION, "calibration_table, 10M", MANY, our_calibration, {"scikit-learn": calibration_curve}),
    Case(SECTION, "expected_calibration_error, 10M", MANY, fm.expected_calibration_error, {"scikit-learn": mean_gap}),
]
