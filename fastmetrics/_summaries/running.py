"""Running totals: summaries that stay accurate, quick and small however many times they are merged."""

import abc
import copy
import functools
from collections.abc import Iterable
from typing import Any, Self

import numpy as np

from .._inputs.columns import FLOAT64
from .._kernels import sketches, tables
from .._runtime.threads import map_tasks
from .backlog import Backlog, as_piece
from .base import Summary
from .buckets import Keyed
from .ordered import OrderedValues
from .thresholds import Columns, Thresholds, ThresholdTable, copy_entries

Array = np.ndarray

_IN_SEQUENCE = 32  # chunks that are merged one after another before the counter takes over
_ENTRY_BYTES = 20  # under a table's 24, since sorting needs scratch and the distinct scores are only estimated
_SORTED_BYTES = 14  # of those, what an entry takes away once it is in the table: over half of its 24
_NOTHING = (np.empty(0, np.int64), np.empty(0), np.empty(0))


class Running(Summary):
    """Never changed once made, so an update that fails halfway loses nothing."""

    __slots__ = ()

    @abc.abstractmethod
    def current(self) -> Any:
        """The summary that formulas read."""

    @property
    def weight(self) -> Array:
        return self.current().weight


class Balanced(Running):
    """Merges like a binary counter, so rounding grows with the logarithm of the number of chunks."""

    __slots__ = ("_levels",)

    def __init__(self, levels: list[tuple[int, Summary]]) -> None:
        self._levels = levels  # (chunks, their summary), oldest and largest first

    def _total(self) -> Summary:
        total = self._levels[-1][1]
        for _, earlier in self._levels[-2::-1]:
            total = earlier.merge(total)
        return total

    def merge(self, other: "Balanced") -> "Balanced":
        *levels, (chunks, last) = self._levels
        added, new = sum([count for count, _ in other._levels]), other._total()
        merged = last.merge(new)  # even if it is not kept: labels that cannot mix must fail now, not at a later carry
        if chunks >= max(_IN_SEQUENCE, 2 * added):
            return Balanced([*self._levels, (added, new)])
        chunks += added
        while levels and levels[-1][0] <= chunks:
            count, earlier = levels.pop()
            chunks, merged = chunks + count, earlier.merge(merged)
        return Balanced([*levels, (chunks, merged)])

    def current(self) -> Summary:
        return copy.deepcopy(self._total())  # a result may be a view of it, which the caller is free to change


@functools.cache
def empty_table(dtype: np.dtype) -> ThresholdTable:
    return ThresholdTable.whole(_NOTHING, dtype)


def absorbed(table: ThresholdTable, scores: Thresholds, expected: int | None = None) -> ThresholdTable:
    """Merge `scores` block by block as they are sorted, so that they are never a table of their own.

    Room is reserved for the `expected` entries, or else for the most there can be, and grows if need be.
    """
    most = table.most_entries + scores.most_entries
    columns, done = Columns(most if expected is None else min(expected, most)), 0
    columns.extend(_NOTHING)

    def make_room(entries: int) -> None:
        if columns.filled + entries > len(columns.arrays[0]):
            for array in columns.arrays:
                array.resize(min((columns.filled + entries) * 33 // 32, most), refcheck=False)

    def collect(entries: tuple[Array, ...]) -> None:
        nonlocal done
        if len(entries[0]):
            reached = int(table.entries[0].searchsorted(entries[0][-1], "right"))
            make_room(reached - done + len(entries[0]))
            known, room = (a[done:reached] for a in table.entries), (a[columns.filled :] for a in columns.arrays)
            columns.filled += tables.merge(tuple(known), entries, tuple(room))
            done = reached

    scores.scan(copy_entries, collect)
    make_room(table.most_entries - done)
    columns.extend([array[done:] for array in table.entries])
    return ThresholdTable.whole(columns.finish(), table.dtype)


class Pile(Running):
    """Scores: some in sorted tables, and the latest in a backlog."""

    def __init__(self, dtype: np.dtype, pieces: Iterable[Keyed]) -> None:
        self.dtype, self.backlog = dtype, functools.reduce(Backlog.plus, pieces, Backlog())

    @abc.abstractmethod
    def _as_floats(self) -> Self: ...

    @abc.abstractmethod
    def _joined(self, other: Self) -> Self:
        """`merge` for scores of one dtype."""

    @abc.abstractmethod
    def _within_limit(self) -> Self:
        """With the backlog sorted in, if it has grown too long."""

    def merge(self, other: Self) -> Self:
        if self.dtype == other.dtype:
            return self._joined(other)
        first, second = (pile if pile.dtype == FLOAT64 else pile._as_floats() for pile in (self, other))
        return first._joined(second)

    def _with(self, **changes: Any) -> Self:
        pile = object.__new__(type(self))  # copy.copy would be a fifth of a small update
        pile.__dict__ = self.__dict__ | changes
        return pile

    def plus(self, pieces: Iterable[Keyed]) -> Self:
        pile = self
        for piece in pieces:
            pile = pile._with(backlog=pile.backlog.plus(piece))._within_limit()
        return pile


def _sample_of(keys: Array) -> Array:
    room = np.empty(len(keys), np.int64)
    return room[: sketches.sample_by_hash(keys, room)].copy()


class ExactPile(Pile):
    """Sorts only to save memory. A row in the backlog is smaller than an entry in a table, so scores that seldom
    repeat are sorted just once, for the result.

    Sorting holds the old table, the new one and the backlog twice. The backlog may grow until that comes to three
    times the new table, whose size is estimated from a sample of the distinct scores.
    """

    def __init__(self, dtype: np.dtype, pieces: Iterable[Keyed], free_bytes: int, as_values: bool) -> None:
        super().__init__(dtype, pieces)
        self._table, self._as_values = empty_table(dtype), as_values
        self._free_bytes = self._next_check = free_bytes
        self._sample, self._sampled_rows = _NOTHING[0], 0

    def _as_floats(self) -> Self:
        table = self.settled()._table.as_floats()
        return self._with(
            dtype=FLOAT64, backlog=Backlog(), _table=table, _sample=_sample_of(table.entries[0]), _sampled_rows=0
        )

    def _joined(self, other: Self) -> Self:
        large, small = (other, self) if other._table.most_entries > self._table.most_entries else (self, other)
        if small._table.most_entries:
            large = large.plus([as_piece(small._table)])
        return large.plus(small.backlog.pieces())

    def _sampled(self) -> Self:
        new = map_tasks(_sample_of, [piece.keys for piece in self.backlog.pieces(self._sampled_rows)])
        return self._with(_sample=np.unique(np.concatenate([self._sample, *new])), _sampled_rows=self.backlog.rows)

    def _distinct(self) -> int:
        return max(len(self._sample) << sketches.SAMPLE_BITS, self._table.most_entries)

    def _within_limit(self) -> Self:
        if self.backlog.nbytes <= self._next_check:
            return self
        pile = self._sampled()
        limit = _ENTRY_BYTES * pile._distinct() - _SORTED_BYTES * self._table.most_entries
        return pile._with(_next_check=limit) if self.backlog.nbytes < 0.9 * limit else pile.settled()

    def settled(self) -> Self:
        if not self.backlog.rows:
            return self
        pile = self._sampled()
        table = absorbed(self._table, self.backlog.in_order(self.dtype), pile._distinct() * 33 // 32)
        limit = max(self._free_bytes, (_ENTRY_BYTES - _SORTED_BYTES) * table.most_entries)
        return pile._with(backlog=Backlog(), _table=table, _sampled_rows=0, _next_check=limit)

    def current(self) -> Thresholds | OrderedValues:
        table = self.settled()._table if self._table.most_entries else self.backlog.in_order(self.dtype)
        return OrderedValues(table) if self._as_values else table
