"""Regression targets and predictions, reduced to sums, moments or a maximum."""

from collections.abc import Callable
from typing import Any, NamedTuple

from .._inputs import checks
from .._inputs.columns import ArrayLike, Column, floats, numbers, squeezed, width
from .._runtime.jit import Compiled
from .._summaries.base import Bundle, Summary
from .base import Array, Layout, Rows


class Rule(NamedTuple):
    good: Callable[[Array], Array]
    text: str


class Domain(NamedTuple):
    """What a metric demands beyond finite values. Its loss must be NaN outside of that."""

    truth: Rule | None = None
    prediction: Rule | None = None
    one_output: bool = False


ANY_VALUES = Domain()


class Statistic(NamedTuple):
    kind: Any  # Sums, Squares, Moments or Maximum
    term: Compiled
    parameter: float = 0.0


def _by_output(block: Array) -> Array:
    return floats(block)[None] if block.ndim == 1 else floats(block.T)


class Targets(Rows):
    """Gives the summary of one statistic, or a `Bundle` of several."""

    def __init__(
        self, columns: tuple, weights: Column | None, statistics: tuple[Statistic, ...], domain: Domain
    ) -> None:
        super().__init__(columns, weights)
        self.statistics, self._domain = statistics, domain

    def reduce(self, rows: slice, bounds: Array) -> Summary:
        truth, prediction, weights = (
            _by_output(self.columns[0][rows]),
            _by_output(self.columns[1][rows]),
            self.weight_block(rows),
        )
        parts = []
        for kind, term, parameter in self.statistics:
            summary, finite = kind.of(term, parameter, truth, prediction, weights, bounds)
            if not finite:
                self.suspect()
            parts.append(summary)
        return parts[0] if len(parts) == 1 else Bundle(parts)

    def check_values(self) -> None:
        for column, name, rule in zip(self.columns, ("y_true", "y_pred"), self._domain[:2], strict=True):
            checks.require_finite(column, name)
            if isinstance(rule, Rule):
                checks.require(column, name, *rule)

    def layout(self) -> Layout:
        return Layout(f"{width(self.columns[0])} outputs")


def targets(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    sample_weight: ArrayLike,
    statistics: tuple[Statistic, ...],
    domain: Domain = ANY_VALUES,
) -> Targets:
    """For the summaries of `statistics`."""
    truth, prediction = numbers(y_true, "y_true"), numbers(y_pred, "y_pred")
    if truth.ndim != 1 or truth.shape != prediction.shape or not len(truth):
        truth, prediction = squeezed(truth), squeezed(prediction)
        checks.require_same_shape(truth, "y_true", prediction, "y_pred")
        checks.require_rows(truth, "y_true")
        if truth.ndim > (1 if domain.one_output else 2):
            allowed = "one value per row for this metric" if domain.one_output else "one or two dimensions"
            raise ValueError(f"y_true must have {allowed}; its shape is {truth.shape}.")
    return Targets((truth, prediction), checks.sample_weights(sample_weight, truth), statistics, domain)
