"""Confidence intervals."""

import functools
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from .._glossary import documented
from .._inputs import checks
from .._inputs.columns import ArrayLike
from .._plan import Proportion
from .._selection import Measure
from .._summaries.thresholds import Thresholds
from ..ranking.areas import average_precision_score, roc_auc_score
from . import closed_forms
from .request import Request, is_of


@dataclass(frozen=True)
class Interval:
    """A metric with its confidence limits, the method behind them, and how many resamples had no value."""

    estimate: float
    low: float
    high: float
    method: str
    n_undefined: int = 0


def _of_share(limits: Callable, share: Proportion, _: float, level: float) -> closed_forms.Limits:
    successes, trials = float(share.successes[0]), float(share.trials[0])
    low, high = limits(successes, trials, level) if trials else (0.0, 1.0)
    return share.to_metric(low), share.to_metric(high)


_FORMULAS: dict[str, Callable[[Any, float, float], closed_forms.Limits]] = {
    "wilson": functools.partial(_of_share, closed_forms.wilson),
    "clopper-pearson": functools.partial(_of_share, closed_forms.clopper_pearson),
    "delong": closed_forms.plain_roc_area,
    "delong-beta": closed_forms.cautious_roc_area,
    "delta-beta": closed_forms.cautious_average_precision,
}


def is_whole_roc_area(measure: Measure) -> bool:
    return is_of(measure, roc_auc_score) and measure.options.get("max_fpr") in (None, 1)


def closed_form(measure: Measure, summary: Any, estimate: float, level: float, method: str = "auto") -> Interval | None:
    """From a summary of independent, unweighted rows. None if `method` has no formula for the metric."""
    ranked = isinstance(summary, Thresholds)
    proportion = measure.plan.proportion and measure.plan.proportion(summary)
    if proportion and method in ("auto", "wilson"):
        method, summary = "clopper-pearson" if method == "auto" else method, proportion
    elif ranked and is_whole_roc_area(measure) and method in ("auto", "delong"):
        method = "delong-beta" if method == "auto" else method
    elif ranked and is_of(measure, average_precision_score) and method == "auto":
        method = "delta-beta"
    else:
        return None
    low, high = (math.nan, math.nan) if math.isnan(estimate) else _FORMULAS[method](summary, estimate, level)
    return Interval(estimate, float(low), float(high), method)


@documented
def confidence_interval(
    metric: Callable,
    y_true: ArrayLike,
    y_pred: ArrayLike = None,
    *,
    method: str = "auto",
    confidence_level: float = 0.95,
    n_resamples: int = 2000,
    clusters: ArrayLike | None = None,
    sample_weight: ArrayLike | None = None,
    rng: Any = None,
    progress: bool | None = None,
    **options: Any,
) -> Interval:
    """A metric and the limits within which its value on the whole population lies.

    Parameters
    ----------
    $metric
    y_true, y_pred : array-like
        As for the metric. Perplexity takes ``logits=`` among the options instead of `y_pred`.
    method : {"auto", "delong", "wilson", "bca", "percentile"}
        "auto" keeps its level with few positives: it has formulas for binary ROC AUC, average precision, F1 and
        shares of rows such as recall, and is otherwise BCa. "delong" is the plain interval of ROC AUC, and
        "wilson" that of a share. Both need independent rows of equal weight.
    $resampling $progress $options

    Returns
    -------
    Interval
        With `estimate`, `low`, `high`, `method` and `n_undefined`, the resamples on which the metric had no value.

    Examples
    --------
    >>> import fastmetrics as fm
    >>> fm.confidence_interval(fm.recall_score, [1] * 30, [1] * 27 + [0] * 3)
    Interval(estimate=0.9, low=0.734..., high=0.978..., method='clopper-pearson', n_undefined=0)
    """
    checks.choice(method, "method", ("auto", "delong", "wilson", "bca", "percentile"))
    request = Request(metric, options, confidence_level, n_resamples, clusters, sample_weight)
    rows = request.rows(y_true, y_pred)
    summary = rows.summarize()
    estimate = request.estimate(summary)
    interval = closed_form(request.measure, summary, estimate, request.level, method) if request.plain else None
    if interval is None and method in ("delong", "wilson"):
        raise request.refusal(method, "the whole ROC AUC of two classes" if method == "delong" else "a share of rows")
    if interval is None:
        method, low, high, n_undefined = "bca" if method == "auto" else method, math.nan, math.nan, 0
        if not math.isnan(estimate):
            bootstrap = request.bootstrap([rows], rng, progress)
            n_undefined = bootstrap.n_undefined
            low, high = bootstrap.limits(closed_forms.z_for(request.level), bootstrap.corrections(method, estimate))
            if low == high:
                request.undefined.note(
                    "The resamples hardly differ, so the interval has no width. That is not certainty."
                )
            elif estimate < low or estimate > high:
                request.undefined.note(
                    "Nearly all resamples lie on one side of the estimate, so the interval misses it and cannot be "
                    "trusted. That happens with few rows for each class."
                )
        interval = Interval(estimate, low, high, method, n_undefined)
    elif math.isnan(interval.low) and not math.isnan(estimate):
        request.undefined.note("DeLong's variance is undefined unless each class has two rows.")
    request.undefined.warn()
    return interval
