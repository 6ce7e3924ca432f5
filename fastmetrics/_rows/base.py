"""Prepared rows: what every driver works on. A subclass says how to reduce one block; the rest is shared."""

import abc
import copy
from collections.abc import Callable, Hashable, Iterator
from typing import Any, NamedTuple, Self

import numpy as np

from .._inputs import checks
from .._inputs.codes import narrowed
from .._inputs.columns import FLOAT64, Column, frozen, pick, width
from .._inputs.indicators import SparseIndicators
from .._inputs.labels import Label, listed
from .._runtime.threads import for_each, spans
from .._summaries.base import Bundle, Summary
from .._undefined import warn

Array = np.ndarray
Resampler = Callable[[Array], Summary]  # from (resamples, rows) counts to a summary with a segment per resample
CHUNK_VALUES = 1 << 18


class Layout(NamedTuple):
    """What separate chunks of rows must agree on before their summaries may be merged."""

    shape: str
    classes: frozenset[Label] = frozenset()
    most_classes: int = 0

    def merge(self, other: "Layout") -> "Layout":
        if other.shape != self.shape:
            raise ValueError(f"These rows have {other.shape}, but earlier ones had {self.shape}.")
        classes = self.classes | other.classes
        if len(classes) > self.most_classes:
            raise ValueError(
                f"With earlier rows there are {len(classes)} classes, {listed(sorted(classes, key=str))}, "
                f"but the scores speak for {self.most_classes}."
            )
        return self._replace(classes=classes)


class Rows(abc.ABC):
    """Columns of equal length and their optional weights. The values are not yet known to be valid."""

    #: Whether the first column holds each row's true class, by which a bootstrap may stratify.
    has_classes = False
    #: The rows as the user gave them, if these are derived from them. Errors cite positions there.
    source: "Rows | None" = None
    #: Rows of the same data and of one kind give the same summary, even if they were prepared in different ways.
    kind: Hashable = None
    #: Of several rows of one kind, those that check the most are used.
    strictness = 0
    _found_valid = False

    def __init__(self, columns: tuple[Column, ...], weights: Column | None) -> None:
        self.columns, self.weights = columns, weights

    def __len__(self) -> int:
        return self.columns[0].shape[0]

    @abc.abstractmethod
    def reduce(self, rows: slice, bounds: Array) -> Any:
        """Summarize the segments into which `bounds` cuts these `rows`. Calls `suspect` if a kernel objects."""

    @abc.abstractmethod
    def check_values(self) -> None:
        """Raise for the first bad value in the columns. This is slow, and runs only on suspicion."""

    @abc.abstractmethod
    def layout(self) -> Layout: ...

    def suspect(self) -> None:
        if self.source is not None:
            self.source.suspect()
        elif not self._found_valid:
            self.check_values()
            checks.require_weights(self.weights)
            self._found_valid = True
            warn("The values are so large that a sum overflows float64. Rescale them.", RuntimeWarning)

    @property
    def can_be_weightless(self) -> bool:
        return self.weights is not None

    def weight_block(self, rows: slice | Array) -> Array | None:
        return None if self.weights is None else frozen(pick(self.weights, rows), FLOAT64)

    @property
    def row_cost(self) -> int:
        """About how many values a row takes to read."""
        last = self.columns[-1]
        return 1 if last.ndim == 1 else width(last)

    @property
    def segment_cost(self) -> int:
        """About how many values a segment takes in a summary."""
        return self.row_cost

    def summarize(self) -> Any:
        """All rows as one segment: chunks on threads, merged in order."""
        return merged_in_order(self._reduce_whole, len(self), max(CHUNK_VALUES // self.row_cost, 1))

    def _reduce_whole(self, rows: slice) -> Summary:
        return self.reduce(rows, np.array((0, rows.stop - rows.start)))

    def summarize_segments(self, bounds: Array) -> Any:
        """Several segments, which should fit in the cache together, or one of any length."""
        return self.summarize() if len(bounds) == 2 and len(self) else self.reduce(slice(0, len(self)), bounds)

    def summarize_by(self, summarize: Callable[["Rows"], Summary]) -> Summary:
        """As `summarize`, with a driver's own function for the rows that have no parts."""
        return summarize(self)

    def derived(self, columns: tuple[Column, ...], weights: Column | None) -> Self:
        rows = copy.copy(self)
        rows.columns, rows.weights, rows.source = columns, weights, self.source or self
        return rows

    def for_random_access(self) -> Self:
        """The same rows, ready for `take`."""
        columns = (narrowed(self.columns[0]), *self.columns[1:]) if self.has_classes else self.columns
        columns = tuple(c if isinstance(c, SparseIndicators) else np.asarray(c) for c in columns)
        return self.derived(columns, None if self.weights is None else np.asarray(self.weights))

    def for_groups(self) -> Self:
        """`for_random_access`, where any subset also has the classes of the whole."""
        return self.for_random_access()

    def take(self, index: Array) -> Self:
        columns = (
            SparseIndicators(c.matrix[index]) if isinstance(c, SparseIndicators) else pick(c, index)
            for c in self.columns
        )
        return self.derived(tuple(columns), None if self.weights is None else pick(self.weights, index))

    def resampler(self) -> Resampler:
        """Rows that need sorting override this, to sort once."""
        rows = self.for_random_access()

        def resample(counts: Array) -> Summary:
            index = np.repeat(np.tile(np.arange(len(rows)), len(counts)), counts.ravel())
            return rows.take(index).summarize_segments(bounds_of(counts.sum(axis=1)))

        return resample


def merged_in_order(summarize: Callable[[slice], Summary], size: int, step: int) -> Any:
    """Summarize ``range(size)`` in chunks of `step` on threads."""
    if size <= step:
        return summarize(slice(0, size))
    merged: list[Summary] = []
    for_each(summarize, spans(size, step), lambda own: merged.append(merged.pop().merge(own) if merged else own))
    return merged[0]


def bounds_of(sizes: Array) -> Array:
    return np.concatenate([[0], np.cumsum(sizes, dtype=np.int64)])


Origin = Callable[[], Array] | None  # gives the row that each row of a part comes from, in rising order; None is 1 to 1


class PartedRows(Rows):
    """Rows whose summary is a `Bundle` of the summaries of other rows, such as one per class or output."""

    @abc.abstractmethod
    def parts(self) -> Iterator[tuple[Rows, Origin]]: ...

    def _own_parts(self) -> Iterator[tuple[Rows, Origin]]:
        for part, origin in self.parts():
            part.source = self.source or self
            yield part, origin

    def summarize(self) -> Bundle:
        return Bundle([part.summarize_segments(np.array((0, len(part)))) for part, _ in self._own_parts()])

    def summarize_by(self, summarize: Callable[[Rows], Summary]) -> Bundle:
        return Bundle([part.summarize_by(summarize) for part, _ in self._own_parts()])

    def reduce(self, rows: slice, bounds: Array) -> Bundle:
        cut = [
            (part, bounds if origin is None else np.searchsorted(origin(), bounds))
            for part, origin in self._own_parts()
        ]
        return Bundle([part.summarize_segments(own_bounds) for part, own_bounds in cut])

    def resampler(self) -> Resampler:
        parts = [(part.resampler(), origin and origin()) for part, origin in self.for_random_access()._own_parts()]
        return lambda counts: Bundle(
            [resample(counts if at is None else counts.take(at, axis=1)) for resample, at in parts]
        )
