"""The arguments that an interval and a comparison share, checked."""

import inspect
from collections.abc import Callable, Mapping
from typing import Any

from .._inputs import checks
from .._inputs.columns import ArrayLike
from .._rows.base import Rows
from .._selection import Measure, Selection
from .._undefined import Undefined
from ..regression.errors import max_error
from .bootstrap import Bootstrap
from .schemes import choose_scheme


def is_of(measure: Measure, function: Callable) -> bool:
    return measure.traits is not None and measure.traits.plan is inspect.unwrap(function)


class Request:
    def __init__(
        self,
        metric: Callable,
        options: Mapping[str, Any],
        level: float,
        resamples: int,
        clusters: ArrayLike | None,
        weights: ArrayLike | None,
    ) -> None:
        self._selection = Selection({"metric": metric}, options)
        self.measure, self.undefined = self._selection.measures["metric"], Undefined(as_nan=True)
        if is_of(self.measure, max_error):
            raise ValueError(
                "max_error has no interval: no resample can exceed the largest error seen, but new data can."
            )
        self.level = checks.real(level, "confidence_level", 0, 1, "()")
        self._resamples, self._clusters, self._weights = checks.integer(resamples, "n_resamples", 2), clusters, weights
        self.plain = clusters is None and weights is None  # independent rows of equal weight

    def rows(self, y_true: ArrayLike, y_pred: ArrayLike) -> Rows:
        (rows,) = self._selection.prepare(y_true, y_pred, self._weights).values()
        return rows

    def estimate(self, summary: Any) -> float:
        summary.require_weight()
        return float(self.measure.numbers(summary, self.undefined)[0])

    def refusal(self, method: str, suits: str) -> ValueError:
        reason = f"is only for {suits}" if self.plain else "cannot take sample_weight or clusters"
        return ValueError(f"method={method!r} {reason}. Use 'auto', 'bca' or 'percentile'.")

    def bootstrap(self, models: list[Rows], rng: object, progress: bool | None) -> Bootstrap:
        traits = self.measure.traits
        scheme = choose_scheme(models, self._clusters, traits is not None and traits.within_classes)
        bootstrap = Bootstrap(self.measure, scheme, self._resamples, rng, progress)
        if bootstrap.n_undefined:
            self.undefined.note(
                f"The metric is undefined on {bootstrap.n_undefined} of {self._resamples} resamples, "
                "so the interval rests on the others and may be too narrow."
            )
            self.undefined.reasons |= bootstrap.undefined.reasons
        return bootstrap
