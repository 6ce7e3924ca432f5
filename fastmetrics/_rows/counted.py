"""What counting single labels and counting multilabel matrices share."""

from typing import Any

import numpy as np

from .._inputs.codes import compact
from .._kernels import counting
from .._summaries.confusion import ClassCounts
from .base import Array, Rows


def empty_cells(shape: tuple[int, ...], weights: object, allocate: Any = np.zeros) -> Array:
    """A table with `add_to`'s cell as its last axis."""
    return allocate((*shape, 1), np.int64) if weights is None else allocate((*shape, 2), np.float64)


def filled(cells: Array) -> Array:
    return cells[..., 0] if cells.shape[-1] == 1 else cells[..., 0] + cells[..., 1]


def count_classes(truth: Array, prediction: Array, weights: Array | None, bounds: Array) -> ClassCounts:
    """Count code blocks. The classes are codes too, and may include some that are not present."""
    segments = len(bounds) - 1
    if weights is None and segments == 1:
        binary, positives, alerts, tp = counting.count_binary(truth, prediction)
        if binary:
            fp, fn = alerts - tp, positives - tp
            cells = np.array([[[len(truth) - tp - fp - fn, tp]], [[fn, fp]], [[fp, fn]]])
            return ClassCounts(np.arange(2), cells, np.array([[tp < len(truth), positives + alerts > 0]]))
    (truth, prediction), low, classes = compact([truth, prediction], segments)

    def count(weights: Array | None) -> tuple[Array, bool]:
        cells = empty_cells((segments, len(classes), 4), weights)
        any_zero = counting.count_outcomes(truth, prediction, low, weights, bounds, cells)
        return filled(cells).transpose(2, 0, 1)[:3].copy(), any_zero

    cells, any_zero = count(weights)
    return ClassCounts(classes, cells, (count(None)[0] if any_zero else cells).any(axis=0))


class CountedRows(Rows):
    def checked(self, cells: Array) -> Array:
        """Counts, once their weights are known to be valid. Integer weights give integer counts."""
        if self.weights is None:
            return cells
        total = cells.sum()
        if not total < np.inf:
            self.suspect()
        return cells.astype(np.int64) if self.weights.dtype.kind != "f" and total < 2**53 else cells
