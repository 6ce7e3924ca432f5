"""The threshold table: the weight of negatives and of positives at each distinct score, highest score first.

Formulas see it as a sequence of `Block`s, so they need not know whether it is held whole (`ThresholdTable`), sorted
only as it is read (`BucketedScores`), or spread over a cluster.
"""

import abc
import functools
import operator
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from .._inputs.columns import FLOAT64, frozen
from .._kernels import curves, sorting, tables
from .._runtime.threads import for_each
from .base import Summary

Array = np.ndarray
BLOCK_ENTRIES = 1 << 15


class Block(NamedTuple):
    """Whole segments of a table, or a stretch of one. Its arrays may be reused once the visit is over."""

    keys: Array
    negatives: Array
    positives: Array
    bounds: Array
    above: Array  # (segments, 2): the negative and the positive weight at scores above the block
    through: Array  # the same, with the block included
    totals: Array  # the same, for all scores
    dtype: np.dtype  # of the scores

    def running_totals(self, keep: Array | None = None) -> tuple[Array, Array, Array]:
        """For one segment: the scores, and the false and true positives with each score as the threshold."""
        keys, negatives, positives, _, above, through, _, dtype = self
        out = (np.empty(len(keys), np.int64), np.empty(len(keys)), np.empty(len(keys)))
        kept = curves.running_totals(keys, negatives, positives, above, through, keep, out)
        return sorting.scores_of(out[0][:kept], dtype), out[1][:kept], out[2][:kept]


Visit = Callable[[Block], Any]
Wanted = Callable[[Array, Array], Any]  # of a block's `above` and `through`


class Thresholds(Summary):
    totals: Array  # (segments, 2)
    dtype: np.dtype
    most_entries: int
    only_block: Block | None = None  # of a table so small, or with so many segments, that it is not cut up

    @abc.abstractmethod
    def scan(self, visit: Visit, collect: Callable[[Any], object], wanted: Wanted | None = None) -> None:
        """Visit the blocks on any threads, and collect the results in order. Blocks not `wanted` may be skipped."""

    @property
    def weight(self) -> Array:
        return self.totals[:, 0] + self.totals[:, 1]

    def map(self, visit: Visit, wanted: Wanted | None = None) -> list[Any]:
        if self.only_block is not None:
            return [visit(self.only_block)]
        results: list[Any] = []
        self.scan(visit, results.append, wanted)
        return results

    def add_up(self, visit: Visit) -> Array:
        return functools.reduce(operator.add, self.map(visit)) if self.only_block is None else visit(self.only_block)

    def settled(self) -> "ThresholdTable":
        columns = Columns(self.most_entries)
        self.scan(copy_entries, columns.extend)
        return ThresholdTable.whole(columns.finish(), self.dtype)

    def merge(self, other: "Thresholds") -> "ThresholdTable":
        return merge_tables([self.settled(), other.settled()])


def copy_entries(block: Block) -> tuple[Array, ...]:
    return block.keys.copy(), block.negatives.copy(), block.positives.copy()


class Columns:
    """Arrays that grow by a block at a time. Room is reserved at once: pages that stay untouched cost nothing."""

    def __init__(self, most: int) -> None:
        self.most, self.filled = most, 0
        self.arrays: list[Array] = []

    def extend(self, pieces: Sequence[Array]) -> None:
        self.arrays = self.arrays or [np.empty((self.most, *piece.shape[1:]), piece.dtype) for piece in pieces]
        for array, piece in zip(self.arrays, pieces, strict=True):
            array[self.filled : self.filled + len(piece)] = piece
        self.filled += len(pieces[0])

    def finish(self) -> list[Array]:
        for array in self.arrays:
            array.resize((self.filled, *array.shape[1:]), refcheck=False)
        return self.arrays


class ThresholdTable(Thresholds):
    """Held whole, in 24 bytes a distinct score."""

    def __init__(self, entries: Sequence[Array], bounds: Array, totals: Array, dtype: np.dtype) -> None:
        self.entries, self.bounds, self.totals, self.dtype = tuple(entries), bounds, totals, dtype
        self.most_entries = len(entries[0])
        if len(totals) == 1 and self.most_entries > BLOCK_ENTRIES:
            cuts = np.append(np.arange(0, self.most_entries, BLOCK_ENTRIES), self.most_entries)
            self._stretches = cuts, running(weights_between(entries, cuts))
            self.totals = self._stretches[1][-1]
        else:
            self.only_block = Block(
                entries[0], entries[1], entries[2], bounds, np.zeros(totals.shape), totals, totals, dtype
            )

    @classmethod
    def whole(cls, entries: Sequence[Array], dtype: np.dtype, bounds: Array | None = None) -> "ThresholdTable":
        """From (keys, negatives, positives)."""
        bounds = np.array([0, len(entries[0])]) if bounds is None else bounds
        return cls(entries, bounds, weights_between(entries, bounds), dtype)

    def __reduce__(self) -> tuple:
        return _unpickled, (self.entries, self.dtype, self.bounds)

    def scan(self, visit: Visit, collect: Callable[[Any], object], wanted: Wanted | None = None) -> None:
        totals, (keys, negatives, positives) = self.totals, self.entries
        if self.only_block is not None:
            collect(visit(self.only_block))
            return
        cuts, sums = self._stretches

        def visit_stretch(i: int) -> Any:
            own, bounds = slice(cuts[i], cuts[i + 1]), cuts[i : i + 2] - cuts[i]
            return visit(
                Block(keys[own], negatives[own], positives[own], bounds, sums[i], sums[i + 1], totals, self.dtype)
            )

        for_each(visit_stretch, wanted_blocks(sums, wanted), collect)

    def settled(self) -> "ThresholdTable":
        if self.entries[0].base is None:
            return self
        return ThresholdTable([array.copy() for array in self.entries], self.bounds, self.totals, self.dtype)

    def as_floats(self) -> "ThresholdTable":
        scores = sorting.scores_of(self.entries[0], self.dtype)
        if self.dtype != FLOAT64 and len(scores) and max(int(scores[0]), -int(scores[-1])) > 2**53:
            raise ValueError("Some scores are integers beyond 2**53 and others have another dtype. Use one dtype.")
        return ThresholdTable((keys_of(scores.astype(FLOAT64)), *self.entries[1:]), self.bounds, self.totals, FLOAT64)


def _unpickled(entries: Sequence[Array], dtype: np.dtype, bounds: Array) -> ThresholdTable:
    # A transport may hand back read-only or unaligned buffers, for which kernels would be compiled again.
    return ThresholdTable.whole(
        [np.require(array, requirements=["C", "A", "W"]) for array in entries], dtype, bounds.copy()
    )


def keys_of(scores: Array) -> Array:
    keys = np.empty(len(scores), np.int64)
    nobody = frozen(np.zeros(len(scores), np.uint8))
    sorting.make_keys(frozen(scores), nobody, 0, 1, None, keys, np.empty(len(scores), np.uint8))
    return keys


def weights_between(entries: Sequence[Array], bounds: Array) -> Array:
    totals = np.empty((len(bounds) - 1, 2))
    tables.add_up(entries[1], entries[2], bounds, totals)
    return totals


def running(weights: Array) -> Array:
    """From each block's (negative, positive) weight, each block's `above` and, last, the totals."""
    return np.concatenate([np.zeros((1, 2)), np.cumsum(weights, axis=0)])[:, None]


def wanted_blocks(sums: Array, wanted: Wanted | None) -> Sequence[int]:
    blocks = range(len(sums) - 1)
    return blocks if wanted is None else [i for i in blocks if wanted(sums[i], sums[i + 1])]


def _merge_entries(first: tuple[Array, ...], second: tuple[Array, ...]) -> tuple[Array, ...]:
    size = len(first[0]) + len(second[0])
    out = (np.empty(size, np.int64), np.empty(size), np.empty(size))
    merged = tables.merge(first, second, out)
    return tuple(array[:merged] for array in out)


def merge_tables(parts: Sequence[ThresholdTable]) -> ThresholdTable:
    """Merge tables of one segment each, a range of scores at a time: on all threads, and within the cache."""
    if len({part.dtype for part in parts}) > 1:
        parts = [part.as_floats() for part in parts]
    step = max(BLOCK_ENTRIES // len(parts), 1)
    marks = np.sort(np.concatenate([part.entries[0][step::step] for part in parts]))[:: len(parts)]
    cuts = [[0, *np.searchsorted(part.entries[0], marks).tolist(), part.most_entries] for part in parts]

    def merge_range(i: int) -> tuple[Array, ...]:
        pieces = [
            tuple(array[at[i] : at[i + 1]] for array in part.entries) for part, at in zip(parts, cuts, strict=True)
        ]
        while len(pieces) > 1:
            pieces = [*pieces[2:], _merge_entries(*pieces[:2])]
        return pieces[0]

    columns = Columns(sum(part.most_entries for part in parts))
    for_each(merge_range, range(len(marks) + 1), columns.extend)
    return ThresholdTable.whole(columns.finish(), parts[0].dtype)
