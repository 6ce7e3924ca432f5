"""Scores in bounded memory, as a best and a worst case.

Both are ordinary threshold tables. Binning the best case moves each bin's positives up to its highest score and its
negatives down to its lowest; the worst case moves them the other way. Weight only ever moves in those directions, so
the two tables enclose the truth after any sequence of updates and merges, and their bins need not agree.
"""

import math
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple, Self

import numpy as np

from .._inputs.columns import FLOAT64
from .._kernels import sketches, sorting
from .._runtime.threads import map_tasks
from .backlog import Backlog
from .buckets import Keyed
from .running import Pile, absorbed, empty_table
from .thresholds import Block, Thresholds, ThresholdTable, Visit, Wanted, weights_between

Array = np.ndarray
_NEGATIVE, _POSITIVE = 0, 1
_BACKLOG_PER_BIN, _LEAST_BACKLOG = 12, 1 << 12  # rows
_SHARE_OF_LATEST, _SHARE_OF_TAILS = 0.28, 0.2  # of the bins


def _bin_starts(table: ThresholdTable, bins: int, marks: Array) -> Array:
    """Each mark earns a bin. The classes share the others evenly, so a rare one is resolved as well as the other."""
    if table.most_entries <= bins:
        return np.arange(table.most_entries)
    totals, starts = table.totals[0], np.empty(bins, np.int64)
    worth = (bins - len(marks)) / np.count_nonzero(totals) / np.maximum(totals, 1e-290)
    return starts[: sketches.find_bins(*table.entries, worth, np.append(marks, sorting.MAGNITUDE), starts)]


def _tail_marks(table: ThresholdTable, count: int) -> Array:
    """Keys in the outer tenths of each class, ever closer together towards the ends."""
    shares = np.linspace(0, 1, count // 4) ** 4 / 10
    shares, depths = np.concatenate([shares, 1 - shares[::-1]]), map(np.cumsum, table.entries[1:])
    return table.entries[0][np.concatenate([depth.searchsorted(shares * depth[-1]) for depth in depths])]


def _binned(table: ThresholdTable, latest: ThresholdTable, max_bins: int, raised: int) -> ThresholdTable:
    """At most two entries a bin. Some go to the `latest` scores and some to the tails, where drift leads."""
    if table.most_entries <= max_bins:
        return table
    marks = latest.entries[0][_bin_starts(latest, math.ceil(max_bins * _SHARE_OF_LATEST), np.empty(0, np.int64))]
    marks = np.union1d(marks, _tail_marks(table, int(max_bins * _SHARE_OF_TAILS)))
    bounds = np.append(_bin_starts(table, max_bins, marks), table.most_entries)
    weights = weights_between(table.entries, bounds)
    keys = np.stack([table.entries[0][bounds[:-1]], table.entries[0][bounds[1:] - 1]], axis=1)
    cells = np.zeros((2, len(keys), 2))  # class, bin, top or bottom
    cells[raised, :, 0], tied = weights[:, raised], keys[:, 0] == keys[:, 1]
    cells[1 - raised, np.arange(len(keys)), np.where(tied, 0, 1)] = weights[:, 1 - raised]
    negatives, positives = cells.reshape(2, -1)
    used = np.flatnonzero(negatives + positives)
    return ThresholdTable.whole((keys.ravel()[used], negatives[used], positives[used]), table.dtype)


class _Steps(Thresholds):
    """Positives that each state the (negative, positive) weight that reaches their score. Only for adding up."""

    def __init__(self, weights: Array, reached: tuple[Array, Array], like: ThresholdTable) -> None:
        self.totals, self.dtype, self.most_entries = like.totals, like.dtype, len(weights)
        size, through = len(weights), np.stack(reached, axis=1)
        above, totals = np.stack([reached[0], reached[1] - weights], axis=1), np.tile(like.totals, (size, 1))
        entries = (np.zeros(size, np.int64), np.zeros(size), weights)
        self._block = Block(*entries, np.arange(size + 1), above, through, totals, like.dtype)

    def scan(self, visit: Visit, collect: Callable[[Any], object], wanted: Wanted | None = None) -> None:
        collect(np.ascontiguousarray(visit(self._block).T).sum(axis=1)[None])


def _reaching(table: ThresholdTable, side: int, keys: Array) -> Array:
    """The weight of one class at or above each score."""
    return np.append(0, np.cumsum(table.entries[1 + side]))[table.entries[0].searchsorted(keys, "right")]


class Cases(NamedTuple):
    """The ROC curve of the true scores lies between those of these tables."""

    worst: Thresholds
    best: Thresholds

    def for_precision(self) -> "Cases":
        """Cases for average precision, which the tables do not bound: parting tied positives lowers it.

        The positive at each depth in the ranking has a score between the two tables' scores at that depth. That
        bounds the true and the false positives that reach its score, and so its precision.
        """
        worst, best = self.worst.settled(), self.best.settled()
        if not best.totals[0, _POSITIVE]:
            return self
        depths = [np.cumsum(table.entries[2]) for table in (worst, best)]
        ends = np.unique(np.minimum(np.concatenate(depths), min(depths[0][-1], depths[1][-1])))
        ends = ends[ends > 0]
        starts = np.append(0, ends[:-1])
        lowest, highest = (t.entries[0][d.searchsorted(ends)] for t, d in zip((worst, best), depths, strict=True))
        most_false, least_true = _reaching(worst, _NEGATIVE, lowest), _reaching(worst, _POSITIVE, highest)
        least_false, most_true = _reaching(best, _NEGATIVE, highest), _reaching(best, _POSITIVE, lowest)
        # Precision is concave in the depth, so over a step it is no less than the mean of its values at the two ends.
        true_at_ends = np.maximum([np.where(most_false > 0, starts, ends), ends], least_true).ravel()
        return Cases(
            _Steps(np.tile((ends - starts) / 2, 2), (np.tile(most_false, 2), true_at_ends), worst),
            _Steps(ends - starts, (least_false, np.maximum(most_true, ends)), best),
        )


class BinnedPile(Pile):
    def __init__(self, dtype: np.dtype, pieces: Iterable[Keyed], max_bins: int) -> None:
        super().__init__(dtype, pieces)
        self._max_bins, self._tables = max_bins, [empty_table(dtype)] * 2  # worst, best

    def _absorbing(self, new: list[ThresholdTable]) -> list[ThresholdTable]:
        def absorb(raised: int) -> ThresholdTable:
            return _binned(absorbed(self._tables[raised], new[raised]), new[raised], self._max_bins, raised)

        return map_tasks(absorb, (_NEGATIVE, _POSITIVE))

    def _as_floats(self) -> Self:
        return self._with(dtype=FLOAT64, backlog=Backlog(), _tables=[t.as_floats() for t in self.settled()._tables])

    def _joined(self, other: Self) -> Self:
        pile = self._with(_tables=self._absorbing(other._tables)) if other._tables[0].most_entries else self
        return pile.plus(other.backlog.pieces())

    def _within_limit(self) -> Self:
        return self if self.backlog.rows <= max(_BACKLOG_PER_BIN * self._max_bins, _LEAST_BACKLOG) else self.settled()

    def settled(self) -> Self:
        if not self.backlog.rows:
            return self
        return self._with(backlog=Backlog(), _tables=self._absorbing([self.backlog.in_order(self.dtype).settled()] * 2))

    def current(self) -> Cases:
        latest = self.backlog.in_order(self.dtype).settled()
        return Cases(*(absorbed(table, latest) for table in self._tables))

    @property
    def weight(self) -> Array:
        return self.current().best.weight
