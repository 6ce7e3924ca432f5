"""Any metric of labels, at every threshold."""

import functools
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from .._glossary import documented
from .._inputs.classes import Positive
from .._inputs.columns import ArrayLike
from .._plan import Plan, unwrapped
from .._rows.labels import label_counts, label_matrix, two_labellings
from .._rows.ranks import BinaryRanks, binary_ranks
from .._runtime.progress import Progress
from .._summaries.confusion import ClassCounts, ConfusionMatrix
from .._undefined import Undefined
from .curves import Array, points


def plan_over_counts(function: Callable, options: Mapping[str, Any]) -> Plan | None:
    """The plan of one of our metrics that needs nothing but the four counts, or else None."""
    traits, options = unwrapped(function, options)
    plan = traits.plan(None, None, **options) if traits and traits.takes == "labels" else None
    return plan if plan and plan.prepare in (label_counts, two_labellings, label_matrix) else None


def at_counts(plan: Plan, undefined: Undefined, fp: Array, tp: Array, totals: Array) -> Array:
    """The metric at each of many thresholds, as one batch."""
    counts = ClassCounts.binary(totals[0] - fp, fp, totals[1] - tp, tp)
    values = plan.evaluate(
        ConfusionMatrix.of_two_classes(counts) if plan.prepare is label_matrix else counts, undefined
    )
    if isinstance(values, tuple):
        return np.stack([np.full(len(tp), np.nan) if part is None else part for part in values], axis=1)
    return values


def by_calling(
    function: Callable,
    truth: Array,
    rows: BinaryRanks,
    thresholds: Array,
    options: Mapping[str, Any],
    progress: bool | None,
) -> Array:
    scores, values = np.asarray(rows.columns[1], rows.dtype), []
    if rows.weights is not None:
        options = {**options, "sample_weight": np.asarray(rows.weights)}
    with Progress(progress, len(thresholds), "thresholds") as bar:
        for threshold in thresholds:
            values.append(function(truth, (scores >= threshold).astype(np.int32), **options))
            bar.advance()
    return np.asarray(values)


def _values_and_scores(plan: Plan, undefined: Undefined, scores: Array, *counts: Array) -> tuple[Array, Array]:
    return at_counts(plan, undefined, *counts), scores


@documented
def metric_at_thresholds(
    y_true: ArrayLike,
    y_score: ArrayLike,
    metric_func: Callable,
    *,
    sample_weight: ArrayLike | None = None,
    metric_params: Mapping[str, Any] | None = None,
    progress: bool | None = None,
) -> tuple[Array, Array]:
    """A metric of labels with each distinct score as the threshold, highest first.

    One of this package's metrics costs one sort in all. Any other function is called once per threshold.

    Parameters
    ----------
    $binary_scores
    metric_func : callable
        Takes `y_true` and predictions that are 1 where the score reaches the threshold, else 0.
    $sample_weight
    metric_params : dict, optional
        Keyword arguments for `metric_func`.
    $progress

    Returns
    -------
    values, thresholds : ndarray

    Examples
    --------
    >>> import fastmetrics as fm
    >>> fm.metric_at_thresholds([0, 1, 0, 1], [0.1, 0.4, 0.5, 0.8], fm.accuracy_score)
    (array([0.75, 0.5 , 0.75, 0.5 ]), array([0.8, 0.5, 0.4, 0.1]))
    """
    if not callable(metric_func):
        raise TypeError(f"metric_func must be a function; got {metric_func!r}.")
    options = metric_params or {}
    plan = plan_over_counts(metric_func, options)
    # Our own metrics would take the -1 of a -1/1 truth and the predicted 0 for two classes, so here it counts as 0.
    rows = binary_ranks(y_true, y_score, sample_weight, Positive.BY_CONVENTION if plan else None, one_against_rest=True)
    table = rows.summarize()
    table.require_weight()
    if plan is None:
        (thresholds,) = points(table, lambda scores, *_: (scores,))
        return by_calling(metric_func, rows.truth.values(), rows, thresholds, options, progress), thresholds
    undefined = Undefined()
    values, thresholds = points(table, functools.partial(_values_and_scores, plan, undefined))
    undefined.warn()
    return values, thresholds
