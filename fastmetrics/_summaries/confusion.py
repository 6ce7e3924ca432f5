"""Confusion counts: totals for each class or label, and the full matrix.

Counts are int64 without weights and float64 with them. `classes` is sorted, and `present` says which of them each
segment holds: a row of weight zero still brings its class.
"""

import functools
from collections.abc import Sequence

import numpy as np

from .._inputs.codes import positions_in, sorted_union
from .._inputs.labels import Label, comparable
from .._kernels.counting import FN, FP, PATTERN_BITS, TP
from .._runtime.limits import allocate
from .base import Summary

Array = np.ndarray


def _union(first: Array, second: Array) -> tuple[Array, Array | slice, Array | slice]:
    """All classes, and where those of each side stand among them."""
    first, second = comparable(first, "earlier rows", second, "a later row")
    if np.array_equal(first, second):
        return first, slice(None), slice(None)
    classes = sorted_union([first, second])
    return classes, np.searchsorted(classes, first), np.searchsorted(classes, second)


def _locate(classes: Array, labels: Sequence[Label], name: str) -> Array:
    wanted = np.array(labels)
    exact = wanted if wanted.dtype.kind in "biu" else np.array(labels, object)
    return positions_in(*comparable(classes, "y_true", exact, name))


def _merged_presence(size: int, sides: Sequence[tuple[Array | slice, Array]]) -> Array:
    present = np.zeros((len(sides[0][1]), size), bool)
    for at, own in sides:
        present[:, at] |= own
    return present


def _sum_of_others(values: Array) -> Array:
    """For each column, the sum of all other columns. Subtracting from the row's sum would lose the small ones."""
    if values.shape[1] == 2:
        return values[:, ::-1]
    others = np.zeros_like(values)
    np.cumsum(values[:, :-1], axis=1, out=others[:, 1:])
    others[:, :-1] += np.cumsum(values[:, :0:-1], axis=1)[:, ::-1]
    return others


class ClassCounts(Summary):
    """Each class against the rest. `cells` is (3, segments, classes): true positives, false positives, misses."""

    def __init__(self, classes: Array, cells: Array, present: Array) -> None:
        self.classes, self.cells, self.present = classes, cells, present
        self.tp, self.fp, self.fn = cells[TP], cells[FP], cells[FN]

    @classmethod
    def binary(cls, tn: Array, fp: Array, fn: Array, tp: Array) -> "ClassCounts":
        """The classes 0 and 1, from a count per segment."""
        cells = np.array([[tn, tp], [fn, fp], [fp, fn]]).transpose(0, 2, 1)  # segments stay innermost, for speed
        return cls(np.arange(2), cells, cells.any(axis=0))

    @functools.cached_property
    def tn(self) -> Array:
        return _sum_of_others(self.tp) + np.maximum(_sum_of_others(self.fn) - self.fp, 0)

    @property
    def weight(self) -> Array:
        return self.right + self.wrong

    @property
    def right(self) -> Array:
        """The weight of the rows that are predicted entirely right."""
        return self.tp.sum(axis=1)

    @property
    def wrong(self) -> Array:
        return self.fn.sum(axis=1)

    def merge(self, other: "ClassCounts") -> "ClassCounts":
        classes, mine, theirs = _union(self.classes, other.classes)
        cells = np.zeros((*self.cells.shape[:2], len(classes)), np.result_type(self.cells, other.cells))
        cells[..., mine] = self.cells
        cells[..., theirs] += other.cells
        return ClassCounts(
            classes, cells, _merged_presence(len(classes), [(mine, self.present), (theirs, other.present)])
        )

    def locate(self, labels: Sequence[Label], name: str = "labels") -> Array:
        """The position of each label among the classes, or -1."""
        return _locate(self.classes, labels, name)


class LabelCounts(ClassCounts):
    """Multilabel counts: the classes are column numbers, and `patterns` weighs the rows by their own (tp, fp, fn)."""

    def __init__(self, labels: Array, cells: Array, patterns: ClassCounts) -> None:
        super().__init__(labels, cells, np.ones(cells.shape[1:], bool))
        self.patterns = patterns

    @functools.cached_property
    def tn(self) -> Array:
        weight = self.weight[:, None]
        rest = weight - self.cells.sum(axis=0)
        return rest if rest.dtype.kind == "i" else np.where(rest > weight * 2.0**-48, rest, 0.0)  # less is rounding

    @property
    def weight(self) -> Array:
        return self.patterns.right

    @property
    def _faultless(self) -> Array:
        return self.patterns.classes >> PATTERN_BITS == 0

    @property
    def right(self) -> Array:
        return self.patterns.tp[:, self._faultless].sum(axis=1)

    @property
    def wrong(self) -> Array:
        return self.patterns.tp[:, ~self._faultless].sum(axis=1)

    def merge(self, other: "LabelCounts") -> "LabelCounts":  # type: ignore[override]
        return LabelCounts(self.classes, self.cells + other.cells, self.patterns.merge(other.patterns))

    def locate(self, labels: Sequence[Label], name: str = "labels") -> Array:
        if list(labels) == self.classes.tolist():  # they may have been chosen, in any order, before the count
            return np.arange(len(labels))
        return label_columns(labels, len(self.classes))


def label_columns(labels: Sequence[Label], columns: int) -> Array:
    """Check `labels` as column numbers of a multilabel matrix."""
    for label in labels:
        if isinstance(label, str | bytes) or not 0 <= label < columns:
            raise ValueError(f"For multilabel input, labels are column numbers from 0 to {columns - 1}; got {label!r}.")
    return np.array(labels, np.int64)


def unpack_patterns(patterns: Array, columns: int) -> tuple[Array, Array, Array, Array]:
    """The tp, fp, fn and tn of rows with this many labels."""
    tp, fp, fn = (patterns >> (PATTERN_BITS * outcome) & (2**PATTERN_BITS - 1) for outcome in (TP, FP, FN))
    return tp, fp, fn, columns - tp - fp - fn


def new_matrix(shape: tuple[int, ...], dtype: np.dtype | type) -> Array:
    way_out = "Pass labels= for the classes of interest, or use multilabel_confusion_matrix for counts per class."
    return allocate(shape, dtype, what="A confusion matrix", way_out=way_out)


class ConfusionMatrix(Summary):
    """`cells` is (segments, true class, predicted class). It may leave out classes; `totals` has them all."""

    def __init__(self, classes: Array, cells: Array, totals: ClassCounts) -> None:
        self.classes, self.cells, self.totals = classes, cells, totals

    @classmethod
    def of_two_classes(cls, totals: ClassCounts) -> "ConfusionMatrix":
        """With no more than two classes, a miss can only have gone to the other one."""
        return cls(
            totals.classes,
            np.where(np.eye(len(totals.classes), dtype=bool), totals.tp[..., None], totals.fn[..., None]),
            totals,
        )

    @property
    def weight(self) -> Array:
        return self.totals.weight

    def merge(self, other: "ConfusionMatrix") -> "ConfusionMatrix":
        classes, mine, theirs = _union(self.classes, other.classes)
        cells = new_matrix((len(self.cells), len(classes), len(classes)), np.result_type(self.cells, other.cells))
        for at, own in ((mine, self.cells), (theirs, other.cells)):
            cells[:, at if isinstance(at, slice) else at[:, None], at] += own
        return ConfusionMatrix(classes, cells, self.totals.merge(other.totals))

    def arranged(self, labels: Sequence[Label] | None) -> Array:
        """The cells with a row and a column for each label, in that order."""
        if labels is None:
            return self.cells
        at = _locate(self.classes, labels, "labels")
        cells, found = new_matrix((len(self.cells), len(at), len(at)), self.cells.dtype), np.flatnonzero(at >= 0)
        cells[:, found[:, None], found] = self.cells[:, at[found, None], at[found]]
        return cells
