"""Paired comparisons."""

import contextlib
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special

from .._glossary import documented
from .._inputs import checks
from .._inputs.codes import BLOCK_ROWS
from .._inputs.columns import ArrayLike
from .._inputs.keys import Grouping
from .._rows.base import Rows
from .._rows.labels import LabelPairs
from .._rows.ranks import BinaryRanks
from .._runtime.threads import map_tasks, spans
from ..classification.agreement import accuracy_score
from . import closed_forms
from .one_model import is_whole_roc_area
from .request import Request, is_of


@dataclass(frozen=True)
class Comparison:
    """The first model's metric less the second's, with confidence limits and the two-sided p-value of no difference."""

    difference: float
    low: float
    high: float
    p_value: float
    method: str
    n_undefined: int = 0


@contextlib.contextmanager
def _blaming(argument: str) -> Iterator[None]:
    """The metric's own errors speak of its own arguments."""
    try:
        yield
    except (TypeError, ValueError) as error:
        error.args = (f"With {argument} as the predictions: {error}",)
        raise


def _delong(request: Request, first: Any, second: Any) -> Comparison:
    try:
        difference, variance = closed_forms.delong_difference(first, second)
    except ValueError:
        _estimates(request, [first, second])
        raise
    if math.isnan(variance):
        request.undefined.note("DeLong's test is undefined unless each class has two rows.")
    z = abs(difference) / math.sqrt(variance) if variance else math.inf if difference else 0.0
    low, high = closed_forms.normal(difference, variance, request.level, least=-1.0)
    return Comparison(difference, float(low), float(high), float(2 * special.ndtr(-z)), "delong")


def _mcnemar(request: Request, first: Rows, second: Rows) -> Comparison:
    def lone_hits(rows: slice) -> tuple:
        hits = []
        for argument, model in (("y_a", first), ("y_b", second)):
            with _blaming(argument):
                hits.append(model.columns[0][rows] == model.columns[1][rows])
        return np.count_nonzero(hits[0] > hits[1]), np.count_nonzero(hits[0] < hits[1])

    only_first, only_second = np.sum(map_tasks(lone_hits, spans(len(first), BLOCK_ROWS)), axis=0).tolist()
    low, high, p_value = closed_forms.mcnemar(only_first, only_second, len(first), request.level)
    return Comparison((only_first - only_second) / len(first), float(low), float(high), p_value, "mcnemar")


def _estimates(request: Request, models: list[Rows]) -> list[float]:
    estimates = []
    for argument, rows in zip(("y_a", "y_b"), models, strict=True):
        with _blaming(argument):
            estimates.append(request.estimate(rows.summarize()))
    return estimates


def _scarcest(rows: Rows, units: int) -> int:
    """How many independent units the difference rests on: the rows of the rarer of two classes, or all there are."""
    sizes = Grouping.of(rows.columns[:1]).sizes() if rows.has_classes else np.empty(0)
    return max(min(int(sizes.min()) if len(sizes) == 2 else len(rows), units), 2)


def _resampled(request: Request, models: list[Rows], method: str, rng: object, progress: bool | None) -> Comparison:
    first, second = _estimates(request, models)
    name = "expanded-percentile" if method == "auto" else method
    if math.isnan(difference := first - second):
        return Comparison(difference, math.nan, math.nan, math.nan, name)
    bootstrap = request.bootstrap(models, rng, progress)
    corrections = bootstrap.corrections(method, difference)
    z, z_of_zero = closed_forms.z_for(request.level), bootstrap.z_of_zero(corrections)
    p_value = 2 * special.ndtr(-z_of_zero)
    if method == "auto":  # Hesterberg's widening: the bootstrap's spread is as uncertain as that of a small sample
        size = _scarcest(models[0], bootstrap.units)
        inflation = math.sqrt(size / (size - 1))
        z = inflation * special.stdtrit(size - 1, (1 + request.level) / 2)
        p_value = 2 * special.stdtr(size - 1, -z_of_zero / inflation)
    return Comparison(difference, *bootstrap.limits(z, corrections), float(p_value), name, bootstrap.n_undefined)


@documented
def compare(
    metric: Callable,
    y_true: ArrayLike,
    y_a: ArrayLike,
    y_b: ArrayLike,
    *,
    method: str = "auto",
    confidence_level: float = 0.95,
    n_resamples: int = 2000,
    clusters: ArrayLike | None = None,
    sample_weight: ArrayLike | None = None,
    rng: Any = None,
    progress: bool | None = None,
    **options: Any,
) -> Comparison:
    """Whether two models differ on the same rows: the metric of `y_a` less that of `y_b`.

    Parameters
    ----------
    $metric
    y_true : array-like
        The truth, as for the metric.
    y_a, y_b : array-like
        The two models' predictions.
    method : {"auto", "delong", "mcnemar", "bca", "percentile"}
        "auto" is DeLong's test for binary ROC AUC and McNemar's exact test for accuracy, if the rows are
        independent and of equal weight. Otherwise it is a paired percentile bootstrap, widened for small samples.
    $resampling $progress $options

    Returns
    -------
    Comparison
        With `difference`, `low`, `high`, `p_value`, `method` and `n_undefined`.

    Examples
    --------
    >>> import fastmetrics as fm
    >>> result = fm.compare(fm.accuracy_score, [1] * 20, [1] * 20, [1] * 14 + [0] * 6)
    >>> result.difference, round(result.p_value, 5), result.method
    (0.3, 0.03125, 'mcnemar')
    """
    checks.choice(method, "method", ("auto", "delong", "mcnemar", "bca", "percentile"))
    request, models = Request(metric, options, confidence_level, n_resamples, clusters, sample_weight), []
    for argument, predictions in (("y_a", y_a), ("y_b", y_b)):
        with _blaming(argument):
            models.append(request.rows(y_true, predictions))
    measure = request.measure

    def may_use(name: str, kind: type) -> bool:
        return request.plain and method in ("auto", name) and all(isinstance(rows, kind) for rows in models)

    if may_use("delong", BinaryRanks) and is_whole_roc_area(measure):
        result = _delong(request, *models)
    elif may_use("mcnemar", LabelPairs) and is_of(measure, accuracy_score) and measure.options.get("normalize", True):
        result = _mcnemar(request, *models)
    elif method in ("delong", "mcnemar"):
        raise request.refusal(method, "the whole ROC AUC of two classes" if method == "delong" else "accuracy")
    else:
        result = _resampled(request, models, method, rng, progress)
    request.undefined.warn()
    return result
