"""Threshold tables spread over a cluster, a range of scores to a shard.

Each partition is tabulated before it is sent, so a score travels once per partition however many rows share it.
Ranges are balanced by entries, not rows, and heavy ties therefore cannot overload one.
"""

import functools
import itertools
from collections.abc import Callable, Sequence
from typing import Any

import dask
import numpy as np

from .._summaries.base import Summary
from .._summaries.thresholds import (
    Block,
    Thresholds,
    ThresholdTable,
    Visit,
    Wanted,
    merge_tables,
    running,
    wanted_blocks,
)
from . import tasks
from .tasks import Delayed, Task

Array = np.ndarray
Entries = tuple[Array, ...]
RANGE_ENTRIES = (1 << 16, 1 << 21)  # the least that is worth a task, and the most that one should hold
_LEAST_SAMPLES, _ENTRIES_PER_SAMPLE = 128, 1 << 14  # of a partition


def _narrowed(weights: Array) -> Array:
    with np.errstate(invalid="ignore"):
        counts = weights.astype(np.uint8)
    return counts if np.array_equal(counts, weights) else weights


class Shard:
    """A stretch of each table. Small counts are packed into bytes, so an entry is stored and sent in 10, not 24."""

    def __init__(self, entries: list[Entries], dtypes: list[np.dtype]) -> None:
        self.entries, self.dtypes = entries, dtypes

    @classmethod
    def of(cls, tables: Sequence[ThresholdTable]) -> "Shard":
        entries: list[Entries] = [(table.entries[0], *map(_narrowed, table.entries[1:])) for table in tables]
        return cls(entries, [table.dtype for table in tables])

    def table(self, number: int) -> ThresholdTable:
        arrays = zip(self.entries[number], (np.int64, np.float64, np.float64), strict=True)
        return ThresholdTable.whole(
            [np.require(array, dtype, ["C", "A", "W"]) for array, dtype in arrays], self.dtypes[number]
        )

    def __sizeof__(self) -> int:  # by which Dask decides what to move to disk
        return sum(array.nbytes for entries in self.entries for array in entries)


class Sample(Summary):
    """Stands in for table `number` of the shards. Each of its scores weighs as many entries as it represents."""

    def __init__(self, number: int, table: ThresholdTable, entries: int) -> None:
        self.number, self.table, self.entries = number, table, entries

    @classmethod
    def of(cls, number: int, table: ThresholdTable, seed: int) -> "Sample":
        size = table.most_entries
        count = max(_LEAST_SAMPLES, size // _ENTRIES_PER_SAMPLE)
        # Alike partitions would all offer the same quantiles without an offset of their own.
        at = np.unique(((np.arange(count) + np.random.default_rng(seed).random()) * size / count).astype(np.int64))
        at = at[at < size]
        entries = table.entries[0][at], np.full(len(at), size / max(len(at), 1)), np.zeros(len(at))
        return cls(number, ThresholdTable.whole(entries, table.dtype), size)

    @property
    def weight(self) -> Array:
        return self.table.weight

    def merge(self, other: "Sample") -> "Sample":
        return Sample(self.number, self.table.merge(other.table), self.entries + other.entries)

    def splitters(self, ranges: int) -> Array:
        keys, weights, _ = self.table.entries
        if not len(keys):
            return np.zeros(ranges - 1, np.int64)
        return keys[np.cumsum(weights)[:-1].searchsorted(np.arange(1, ranges) * (self.entries / ranges), "right")]


def _split(splitters: Array, dtypes: list[np.dtype], shard: Shard) -> tuple[Shard, ...]:
    """The pieces are copies: a view would keep the whole shard in memory after Dask has dropped it."""
    if shard.dtypes != dtypes:
        tables = [shard.table(number) for number in range(len(dtypes))]
        shard = Shard.of([t if t.dtype == dtype else t.as_floats() for t, dtype in zip(tables, dtypes, strict=True)])
    by_table = []
    for entries, own in zip(shard.entries, splitters, strict=True):
        cuts = itertools.pairwise([0, *entries[0].searchsorted(own), len(entries[0])])
        by_table.append([tuple(array[start:stop].copy() for array in entries) for start, stop in cuts])
    return tuple(Shard(list(entries), dtypes) for entries in zip(*by_table, strict=True))


def _join(*shards: Shard) -> Shard:
    return Shard.of([merge_tables([shard.table(i) for shard in shards]) for i in range(len(shards[0].dtypes))])


def _shuffled(shards: Sequence[Delayed], splitters: Array, dtypes: list[np.dtype]) -> list[Delayed]:
    """A shard per range, given (tables, ranges - 1) splitters. In rounds, so that the graph is not quadratic."""
    ranges = splitters.shape[1] + 1
    if ranges == 1:
        return [tasks.reduced(Task(_join), shards)]
    fan = next(f for rounds in itertools.count(1) if (f := int(np.ceil(ranges ** (1 / rounds)))) <= tasks.FAN)
    firsts = [ranges * part // fan for part in range(fan + 1)]  # the first range of each part, and the end
    split = Task(_split, splitters[:, [first - 1 for first in firsts[1:-1]]], dtypes)
    parts = zip(*(split(shard, outputs=fan) for shard in shards), strict=True)
    result = []
    for pieces, (first, last) in zip(parts, itertools.pairwise(firsts), strict=True):
        if last - first > 1:  # `fan` pieces make a shard of about the size that they came from
            pieces = tuple(Task(_join)(*pieces[at : at + fan]) for at in range(0, len(pieces), fan))
        result += _shuffled(pieces, splitters[:, first : last - 1], dtypes)
    return result


def _census(shard: Shard) -> tuple[Array, Array]:
    tables = [shard.table(number) for number in range(len(shard.dtypes))]
    return np.array([table.totals[0] for table in tables]), np.array([table.most_entries for table in tables])


def _scan(number: int, visit: Visit, wanted: Wanted | None, above: Array, totals: Array, shard: Shard) -> list[Any]:
    def visit_in_place(block: Block) -> Any:
        return visit(block._replace(above=above + block.above, through=above + block.through, totals=totals))

    return shard.table(number).map(visit_in_place, wanted and (lambda start, end: wanted(above + start, above + end)))


class SpreadTable(Thresholds):
    """Table `number` of the shards. Visits run on the workers, and only their results come back."""

    def __init__(self, shards: Sequence[Delayed], number: int, dtype: np.dtype, weights: Array, sizes: Array) -> None:
        self._shards, self._number, self._sums, self.sizes = shards, number, running(weights), sizes
        self.totals, self.dtype, self.most_entries = self._sums[-1], dtype, int(sizes.sum())

    def scan(self, visit: Visit, collect: Callable[[Any], object], wanted: Wanted | None = None) -> None:
        scan = functools.partial(Task, _scan, self._number, visit, wanted)
        scans = [scan(self._sums[i], self.totals)(self._shards[i]) for i in wanted_blocks(self._sums, wanted)]
        for result in itertools.chain.from_iterable(dask.compute(*scans)):
            collect(result)


def spread(shards: list[Delayed], samples: Sequence[Sample]) -> list[SpreadTable]:
    """Deal the partitions' shards into ranges. Empties the list, so that Dask can drop each shard once it is dealt."""
    entries, dtypes = sum(sample.entries for sample in samples), [sample.table.dtype for sample in samples]
    ranges = max(min(len(shards), entries // RANGE_ENTRIES[0]), entries // RANGE_ENTRIES[1] + 1)
    dealt = _shuffled(shards, np.array([sample.splitters(ranges) for sample in samples]), dtypes)
    dealt, counted = dask.persist(dealt, list(map(Task(_census), dealt)))  # together, before shards go to disk
    shards.clear()
    weights, sizes = map(np.array, zip(*dask.compute(*counted), strict=True))
    return [SpreadTable(dealt, i, dtype, weights[:, i], sizes[:, i]) for i, dtype in enumerate(dtypes)]
