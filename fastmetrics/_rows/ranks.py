"""One score per row and two classes, sorted into a threshold table."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from .._inputs import checks
from .._inputs.classes import Positive, means_one, require_two_classes, two_classes
from .._inputs.codes import code_block
from .._inputs.columns import FLOAT64, INT64, UINT64, ArrayLike, Column, as_column, floats, frozen, pick, vector
from .._inputs.frames import holds_numbers
from .._inputs.labels import Label, Labels, as_labels
from .._kernels import sorting, tables
from .._summaries.buckets import IN_ONE_GO, Allocate, BucketedScores, Keyed, Sorted, fresh, table_of
from .._summaries.thresholds import Block, Columns, ThresholdTable
from .base import Array, Layout, Resampler, Rows, bounds_of


def exact_dtype(scores: Column) -> np.dtype:
    """The type in which scores are compared: integers never pass through floats."""
    dtype = scores.dtype
    return FLOAT64 if dtype.kind == "f" else UINT64 if dtype.kind == "u" and dtype.itemsize == 8 else INT64


def score_block(block: Array) -> Array:
    return floats(block) if block.dtype.kind == "f" else frozen(block, exact_dtype(block))


class RankRows(Rows):
    """Class codes and scores. Any code but the `classes`' (negative, positive) is an error if `strict`."""

    has_classes = True
    #: Whether a formula over a resample reads the scores themselves, and not only their order.
    needs_scores = False

    def __init__(
        self, columns: tuple[Column, ...], weights: Column | None, classes: tuple[int, int], strict: bool
    ) -> None:
        super().__init__(columns, weights)
        self.classes, self.strictness, self.dtype = classes, int(strict), exact_dtype(columns[1])

    def _blocks(self, rows: slice | Array) -> tuple[Array, Array]:
        return code_block(pick(self.columns[0], rows)), score_block(pick(self.columns[1], rows))

    def keyed(self, rows: slice | Array, allocate: Allocate = fresh) -> Keyed:
        (codes, scores), weights = self._blocks(rows), self.weight_block(rows)
        keyed = Keyed(allocate("new keys", len(codes), np.int64), allocate("classes", len(codes), np.uint8), weights)
        valid, binary = sorting.make_keys(scores, codes, *self.classes, weights, keyed.keys, keyed.is_positive)
        if not valid or (self.strictness and not binary):
            self.suspect()
        return keyed

    def reduce(self, rows: slice, bounds: Array) -> Any:
        return table_of(self.keyed(rows), bounds, self.dtype)

    def summarize(self) -> Any:
        size = len(self)
        if size <= IN_ONE_GO:
            return table_of(self.keyed(slice(0, size)), np.array((0, size)), self.dtype)
        return BucketedScores(self.keyed, size, self.dtype)

    def scan_rows(self, visit: Callable[[Block, Array, Array], Any], collect: Callable[[Any], object]) -> None:
        """Scan the unweighted table. A visit also gets the block's row numbers and their cells, in sorted order."""

        def numbered(rows: slice | Array, allocate: Allocate) -> Keyed:
            numbers = np.arange(rows.start, rows.stop, dtype=np.float64) if isinstance(rows, slice) else rows
            return self.keyed(rows, allocate)._replace(payload=frozen(numbers, FLOAT64))

        def visit_rows(block: Block, rows: Sorted) -> Any:
            return visit(block, np.asarray(rows.payload, np.int64), rows.cells())

        BucketedScores(numbered, len(self), self.dtype, numbered=True).scan(visit_rows, collect)

    def _by_entry(self) -> tuple[Array, Array, Array]:
        """The table's keys, the rows ordered by class and entry, and the bounds of those cells."""
        entries, by_row = Columns(len(self)), Columns(len(self))

        def collect(found: tuple[Array, Array, Array]) -> None:
            by_row.extend((found[1].astype(np.uint32), found[2] + 2 * entries.filled))
            entries.extend(found[:1])

        if len(self):
            self.scan_rows(lambda block, rows, cells: (block.keys.copy(), rows, cells), collect)
        else:  # a pair of classes that do not occur
            collect((np.empty(0, np.int64),) * 3)
        (keys,), (order, cells) = entries.finish(), by_row.finish()
        positive, entry = (cells & 1).astype(bool), cells >> 1
        if not self.needs_scores:  # a run of negatives is one flat step of any curve, and may be one entry
            stands_out = np.zeros(len(keys), bool)
            stands_out[entry[positive]] = True
            begins = stands_out | np.append(True, stands_out[:-1])
            keys, entry = keys[begins], (begins.cumsum() - 1)[entry]
        sizes = np.bincount(entry + len(keys) * positive, minlength=2 * len(keys))
        return keys, np.concatenate([order[~positive], order[positive]]), bounds_of(sizes).astype(np.uint32)

    def resampler(self) -> Resampler:
        keys, order, ends = self._by_entry()
        weights = None if self.weights is None else frozen(np.asarray(self.weights)[order], FLOAT64)
        repeated_keys = functools.lru_cache(2)(functools.partial(np.tile, keys))

        def resample(counts: Array) -> ThresholdTable:
            size = len(counts)
            table, totals = np.empty((2, size, len(keys))), np.empty((size, 2))
            tables.recount(counts, order, ends, weights, np.empty(len(order) + 1, np.uint32), table, totals)
            entries = (repeated_keys(size), table[0].ravel(), table[1].ravel())
            return ThresholdTable(entries, np.arange(size + 1) * len(keys), totals, self.dtype)

        return resample

    def check_values(self) -> None:
        raise AssertionError("a part of other rows has a source, which checks the values")

    def layout(self) -> Layout:
        return Layout("one score per row")


class BinaryRanks(RankRows):
    """The user's own two columns."""

    def __init__(self, truth: Labels, scores: Column, weights: Column | None, pos_label: Label, strict: bool) -> None:
        self.truth, self._labels, self.kind = truth, frozenset[Label](), (BinaryRanks, pos_label)
        if strict:
            classes, self._labels = two_classes(truth, pos_label)
        elif pos_label is None:  # only the distinct scores are wanted
            classes = (0, 0)
        elif (code := truth.code_of(pos_label, "pos_label")) is not None or truth.names is not None:
            classes = (0, -1 if code is None else code)
        else:
            raise ValueError(f"pos_label={pos_label!r} cannot be one of the labels in y_true, which are integers.")
        super().__init__((truth.codes, scores), weights, classes, strict)

    def check_values(self) -> None:
        checks.require_finite(self.columns[1], "y_score")
        if self.strictness:
            require_two_classes(self.truth)

    def layout(self) -> Layout:
        return super().layout()._replace(classes=self._labels, most_classes=2)


def binary_ranks(
    y_true: ArrayLike, y_score: ArrayLike, sample_weight: ArrayLike, pos_label: Label, one_against_rest: bool = False
) -> BinaryRanks:
    """For `Thresholds`. With `one_against_rest`, a `pos_label` that is named may face any number of classes."""
    truth, scores = as_labels(y_true, "y_true"), vector(y_score, "y_score")
    checks.require_same_length(truth, "y_true", scores, "y_score")
    strict = not one_against_rest or isinstance(pos_label, Positive)
    return BinaryRanks(truth, scores, checks.sample_weights(sample_weight, truth), pos_label, strict)


def _short_vector(values: ArrayLike, name: str, kinds: str) -> Array | None:
    if type(values) is not np.ndarray:
        if not holds_numbers(values) or len(values) > IN_ONE_GO:
            return None
        values = np.asarray(as_column(values, name))
    return values if values.ndim == 1 and 0 < len(values) <= IN_ONE_GO and values.dtype.kind in kinds else None


def plain_pair(y_true: ArrayLike, truth_kinds: str, prediction: ArrayLike, name: str) -> tuple[Array, Array] | None:
    """Both as NumPy vectors, if they are short columns of one length and the second holds floats."""
    first = _short_vector(y_true, "y_true", truth_kinds)
    if first is None or (second := _short_vector(prediction, name, "f")) is None or len(first) != len(second):
        return None
    return first, second


def plain_table(
    pos_label: Label, y_true: ArrayLike, y_score: ArrayLike, sample_weight: ArrayLike
) -> ThresholdTable | None:
    """A `Plan.shortcut` for short columns of 0s and 1s and of floats: preparing would take longer than sorting."""
    if sample_weight is not None or not means_one(pos_label):
        return None
    if (pair := plain_pair(y_true, "biu", y_score, "y_score")) is None:
        return None
    size = len(pair[0])
    keyed = Keyed(np.empty(size, np.int64), np.empty(size, np.uint8), None)
    if sorting.make_keys(floats(pair[1]), code_block(pair[0]), 0, 1, None, keyed[0], keyed[1]) != (True, True):
        return None
    table = table_of(keyed, np.array((0, size)), FLOAT64)
    return table if 0 < table.totals.item(0) < size else None  # with one class, the rules for pos_label differ
