"""One score per row and two classes, sorted into a threshold table."""

from collections.abc import Callable
from typing import Any

import numpy as np

from .._inputs import checks
from .._inputs.classes import Positive, require_two_classes, two_classes
from .._inputs.codes import code_block
from .._inputs.columns import FLOAT64, ArrayLike, Column, floats, frozen, pick, vector
from .._inputs.labels import Label, Labels, as_labels
from .._kernels import sorting, tables
from .._summaries.buckets import IN_ONE_GO, Allocate, BucketedScores, Keyed, Sorted, fresh, table_of
from .._summaries.thresholds import Block, Columns, ThresholdTable
from .base import Array, Layout, Resampler, Rows

_INT64, _UINT64 = np.dtype(np.int64), np.dtype(np.uint64)


def exact_dtype(scores: Column) -> np.dtype:
    """The type in which scores are compared: integers never pass through floats."""
    dtype = scores.dtype
    return FLOAT64 if dtype.kind == "f" else _UINT64 if dtype.kind == "u" and dtype.itemsize == 8 else _INT64


def score_block(block: Array) -> Array:
    return floats(block) if block.dtype.kind == "f" else frozen(block, exact_dtype(block))


class RankRows(Rows):
    """Class codes and scores. Any code but the `classes`' (negative, positive) is an error if `strict`."""

    has_classes = True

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

    def resampler(self) -> Resampler:
        entries, by_row = Columns(len(self)), Columns(len(self))

        def collect(found: tuple[Array, Array, Array]) -> None:
            by_row.extend((found[1].astype(np.uint32), (found[2] + 2 * entries.filled).astype(np.uint32)))
            entries.extend(found[:1])

        if len(self):
            self.scan_rows(lambda block, rows, cells: (block.keys.copy(), rows, cells), collect)
        else:  # a pair of classes that do not occur
            collect((np.empty(0, np.int64),) * 3)
        (keys,), (order, cells) = entries.finish(), by_row.finish()
        weights = None if self.weights is None else frozen(np.asarray(self.weights)[order], FLOAT64)

        def resample(counts: Array) -> ThresholdTable:
            table = np.empty((2, len(counts) * len(keys)))
            tables.recount(counts, order, cells, weights, table)
            bounds = np.arange(len(counts) + 1) * len(keys)
            return ThresholdTable.whole((np.tile(keys, len(counts)), table[0], table[1]), self.dtype, bounds)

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
