"""Any number of rows, reduced to as little as draws the same picture. Nothing here needs matplotlib."""

import functools
import itertools
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from .._inputs import checks
from .._inputs.columns import ArrayLike
from .._rows.targets import Domain, Targets, targets
from .._runtime.threads import for_each, map_tasks, spans
from .._summaries.thresholds import Block, Thresholds
from .._undefined import Undefined
from ..ranking.sweep import at_counts, plan_over_counts
from ..regression.errors import SQUARED_ERROR

Array = np.ndarray

# Shares of a class, each 0.1% above the last. Relative steps keep precision and a logarithmic axis true as well.
_MARKS = np.concatenate([[0], 1.001 ** np.arange(-20_000.0, 1)])
_LINE_STRETCHES = 2000
_COLUMNS, _LEVELS, _TREND_POINTS = 96, 64, 24
_GRID_CHUNK = 1 << 15


class Sweep(NamedTuple):
    """The false and true positives at some thresholds, highest first. In between, neither grows by over 0.1%."""

    thresholds: Array
    fp: Array
    tp: Array
    totals: Array

    @classmethod
    def of(cls, table: Thresholds) -> "Sweep":
        totals = table.totals[0].copy()
        pieces = table.map(functools.partial(_around_marks, totals[:, None] * _MARKS))
        thresholds, fp, tp = map(np.concatenate, zip(*pieces, strict=True))
        return cls(thresholds, fp, tp, totals)

    def rate(self, metric: Callable) -> Array:
        plan = plan_over_counts(metric, {})
        assert plan is not None
        return at_counts(plan, Undefined(as_nan=True), self.fp, self.tp, self.totals)


def _around_marks(marks: Array, block: Block) -> tuple[Array, ...]:
    """The block's ends, and the points on both sides of each mark, so that a jump keeps its corners."""
    columns = block.running_totals()
    if not len(block.keys):
        return columns
    kept = [np.array([0, len(block.keys) - 1])]
    for own, running in zip(marks, columns[1:], strict=True):
        first, last = np.searchsorted(own, running[[0, -1]])
        beyond = np.searchsorted(running, own[first:last], side="right")
        kept += [beyond - 1, beyond]
    index = np.unique(np.concatenate(kept))
    return tuple(column[index] for column in columns)


def outline(values: Array) -> Array:
    """The positions that give a long line its shape: the ends and extremes of stretches narrower than a pixel."""
    size = len(values)
    if size <= 8 * _LINE_STRETCHES:
        return np.arange(size)
    cuts = np.concatenate([np.linspace(0, size, _LINE_STRETCHES), np.geomspace(1, size, _LINE_STRETCHES)])
    return np.unique(
        [
            (start, start + values[start:stop].argmin(), start + values[start:stop].argmax(), stop - 1)
            for start, stop in itertools.pairwise(np.unique(cuts.round().astype(np.int64)).tolist())
        ]
    )


def extremes(read: Callable[[slice], Array], chunks: list[slice]) -> tuple[float, float]:
    """The least and the greatest value, read a chunk at a time. NaN if there is one."""

    def of_chunk(rows: slice) -> tuple[float, float]:
        block = read(rows)
        return float(block.min()), float(block.max())

    lows, highs = np.array(map_tasks(of_chunk, chunks)).T
    return float(lows.min()), float(highs.max())


def one_output(y_true: ArrayLike, y_pred: ArrayLike, sample_weight: ArrayLike) -> Targets:
    """Targets and predictions whose values have been checked."""
    rows = targets(y_true, y_pred, sample_weight, (SQUARED_ERROR,), Domain(one_output=True))
    rows.summarize().require_weight()
    return rows


def _edges(read: Callable[[slice], Array], size: int, bins: int) -> Array:
    low, high = extremes(read, spans(size, _GRID_CHUNK))
    checks.real(high - low, "The range of the predictions and of the residuals", ends="()")
    if high - low <= 1e-12 * abs(low):  # a constant gets the middle of a cell
        width = (abs(low) or 1.0) / bins
        return low + (np.arange(bins + 1) - bins // 2 - 0.5) * width
    return np.linspace(low, high, bins + 1)


def _bin_of(values: Array, edges: Array) -> Array:
    bins = len(edges) - 1
    return np.minimum(((values - edges[0]) / (edges[-1] - edges[0]) * bins).astype(np.intp), bins - 1)


class ResidualGrid(NamedTuple):
    """The weight in each cell of prediction by residual, and the means of both in bands of the prediction."""

    predictions: Array  # edges
    residuals: Array  # edges
    weight: Array
    trend: Array  # (2, bands)

    @classmethod
    def of(cls, rows: Targets) -> "ResidualGrid":
        def predicted(some: slice) -> Array:
            return np.asarray(rows.columns[1][some], np.float64)

        def residual(some: slice) -> Array:
            return np.asarray(rows.columns[0][some], np.float64) - predicted(some)

        across, up = _edges(predicted, len(rows), _COLUMNS), _edges(residual, len(rows), _LEVELS)

        def tally(some: slice) -> Array:
            x, y, weights = predicted(some), residual(some), rows.weight_block(some)
            column = _bin_of(x, across)
            cells = np.bincount(_bin_of(y, up) * _COLUMNS + column, weights, _LEVELS * _COLUMNS)
            sums = [np.bincount(column, each if weights is None else each * weights, _COLUMNS) for each in (x, y)]
            return np.vstack([cells.reshape(_LEVELS, _COLUMNS), *sums])

        table = np.zeros((_LEVELS + 2, _COLUMNS))
        for_each(tally, spans(len(rows), _GRID_CHUNK), table.__iadd__)
        weight, by_column = table[:_LEVELS], table[:_LEVELS].sum(axis=0)
        bands = min(max(len(rows) // 30, 1), _TREND_POINTS)  # of about equal weight, so that no mean is mostly noise
        band = np.minimum((by_column.cumsum() - by_column / 2) / by_column.sum() * bands, bands - 1).astype(np.intp)
        totals = np.array([np.bincount(band, each) for each in (by_column, *table[_LEVELS:])])
        totals = totals[:, totals[0] > 0]
        return cls(across, up, weight, totals[1:] / totals[0])
