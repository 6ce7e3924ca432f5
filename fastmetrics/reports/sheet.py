"""Metrics that are measured together: each kind of rows is prepared and summarized once, however often it is read."""

import math
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from .._inputs.columns import ArrayLike
from .._inputs.keys import key_columns
from .._rows.base import Rows
from .._selection import Keys, Measure, Selection
from .._summaries.base import Bundle
from .._summaries.ordered import Quantiles
from .._undefined import Undefined
from ..groups import table_by_group
from ..intervals.one_model import closed_form

Columns = dict[str, np.ndarray]


class Line(NamedTuple):
    """A metric, its confidence limits and their method, and its value for the trivial model. NaN where none is."""

    value: float
    low: float = math.nan
    high: float = math.nan
    method: str | None = None
    baseline: float = math.nan


class Sheet:
    def __init__(self, y_true: ArrayLike, weights: ArrayLike | None) -> None:
        self.truth, self.weights, self.undefined = y_true, weights, Undefined(as_nan=True)
        self.measures: dict[str, Measure] = {}
        self.rows: dict[str, Rows] = {}
        self.summaries: dict[str, Any] = {}
        self._values: dict[str, float] = {}

    def add(self, metrics: Mapping[str, Callable], y_pred: ArrayLike, **options: Any) -> None:
        selection = Selection(metrics, options)
        self.measures |= selection.measures
        for keys, rows in selection.prepare(self.truth, y_pred, self.weights).items():
            summary = rows.summarize()
            summary.require_weight()
            # A median is read once and needs no sort. A table of thresholds would be sorted at each reading.
            is_median = isinstance(summary, Bundle) and isinstance(summary.parts[-1], Quantiles)
            self.rows |= dict.fromkeys(keys, rows)
            self.summaries |= dict.fromkeys(keys, summary if is_median else summary.settled())

    def add_beside(self, other: str, key: str, metric: Callable) -> None:
        """A metric that can read the summary of the metric `other`."""
        self.measures[key], self.rows[key] = Measure(metric, {}), self.rows[other]
        self.summaries[key] = self.summaries[other]

    def value(self, key: str) -> float:
        if key not in self._values:
            self._values[key] = float(self.measures[key].numbers(self.summaries[key], self.undefined)[0])
        return self._values[key]

    def values(self) -> dict[str, float]:
        return {key: self.value(key) for key in self.measures}

    def lines(self, baselines: Mapping[str, float], level: float | None = None) -> dict[str, Line]:
        """Given a `level` for unweighted rows, they have the cheap intervals."""
        lines = {}
        for key, measure in self.measures.items():
            line = Line(self.value(key), baseline=baselines[key])
            defined = not math.isnan(line.value)
            if level and defined and (interval := closed_form(measure, self.summaries[key], line.value, level)):
                line = line._replace(low=interval.low, high=interval.high, method=interval.method)
            lines[key] = line
        return lines

    def by_group(self, groups: ArrayLike | None, wanted: tuple[str, ...], progress: bool | None) -> Columns | None:
        """The table of `fastmetrics.by_group` for those of the `wanted` metrics that were measured."""
        if groups is None:
            return None
        measures = {key: self.measures[key] for key in wanted if key in self.measures}
        prepared: dict[Keys, Rows] = {
            tuple(other for other in measures if self.rows[other] is self.rows[key]): self.rows[key] for key in measures
        }
        undefined = Undefined(as_nan=True)
        table = table_by_group(measures, prepared, key_columns(groups), undefined, progress)
        if lacking := [f"{key} in {count:,}" for key in measures if (count := np.isnan(table[key]).sum())]:
            self.undefined.note(f"Of {len(table['count']):,} groups, some have no value: {', '.join(lacking)}.")
        return table

    def conclude(self) -> list[str]:
        """Warn once of all that was undefined, and return the reasons."""
        self.undefined.warn()
        return [reason.replace("; it is taken as nan", "") for reason in self.undefined.reasons]
