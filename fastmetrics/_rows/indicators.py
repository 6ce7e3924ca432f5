"""True and predicted multilabel matrices, counted."""

from typing import Any

import numpy as np

from .._inputs.codes import code_block, factorize
from .._inputs.columns import Column, frozen
from .._inputs.indicators import SparseIndicators, indicator_block, require_indicators
from .._kernels import counting
from .._summaries.base import PerRow
from .._summaries.confusion import ClassCounts, LabelCounts, label_columns, unpack_patterns
from .base import Array, Layout
from .counted import CountedRows, count_classes, empty_cells, filled


class IndicatorPairs(CountedRows):
    """Multilabel rows, of which only the `wanted` columns count if any are given."""

    def __init__(self, truth: Column, prediction: Column, weights: Column | None, wanted: tuple | None) -> None:
        super().__init__((truth, prediction), weights)
        self._wanted = None if wanted is None else label_columns(wanted, truth.shape[1])
        self._width = truth.shape[1] if wanted is None else len(wanted)

    @property
    def _sparse(self) -> bool:
        return all(isinstance(column, SparseIndicators) for column in self.columns)

    @property
    def row_cost(self) -> int:
        if not self._sparse:
            return super().row_cost
        # Chunks grow with the number of labels, since each costs a table of them.
        entries = sum(column.matrix.nnz for column in self.columns) // max(len(self), 1)  # type: ignore[union-attr]
        return max(entries // (1 + self._width // (1 << 14)), 1)

    @property
    def segment_cost(self) -> int:
        return 8 * self._width

    def _sparse_block(self, column: Any, rows: slice) -> tuple[Array, Array]:
        matrix, starts = column.matrix, slice(rows.start, rows.stop + 1)
        if self._wanted is not None:
            matrix, starts = matrix[rows][:, self._wanted].sorted_indices(), slice(None)
        return code_block(matrix.indptr[starts]), code_block(matrix.indices)

    def count(self, rows: slice, weights: Array | None, bounds: Array) -> tuple[Array, Array]:
        """Each label's cells, and each row's pattern."""
        cells, patterns = empty_cells((len(bounds) - 1, self._width, 4), weights), np.empty(bounds[-1], np.int64)
        if self._sparse:
            sides = [self._sparse_block(column, rows) for column in self.columns]
            counting.count_sparse_indicators(*sides, weights, bounds, cells, patterns)
        else:
            blocks = [
                column[rows] if self._wanted is None else column[rows][:, self._wanted] for column in self.columns
            ]
            if not counting.count_dense_indicators(*map(indicator_block, blocks), weights, bounds, cells, patterns):
                self.suspect()
        return filled(cells).transpose(2, 0, 1)[:3], frozen(patterns)

    def reduce(self, rows: slice, bounds: Array) -> Any:
        weights = self.weight_block(rows)
        cells, patterns = self.count(rows, weights, bounds)
        codes, distinct = factorize(patterns)
        tally = count_classes(frozen(codes), frozen(codes), weights, bounds)
        known = tally.classes < len(distinct)
        by_pattern = ClassCounts(distinct, self.checked(tally.cells[..., known]), tally.present[:, known])
        labels = np.arange(self._width) if self._wanted is None else self._wanted
        return LabelCounts(labels, self.checked(cells), by_pattern)

    def check_values(self) -> None:
        for column, name in zip(self.columns, ("y_true", "y_pred"), strict=True):
            require_indicators(column, name)

    def layout(self) -> Layout:
        return Layout(f"{self.columns[0].shape[1]} label columns")


class IndicatorRows(IndicatorPairs):
    """Keeps each row's own [[tn, fp], [fn, tp]], times its weight."""

    def reduce(self, rows: slice, bounds: Array) -> PerRow:
        weights = self.weight_block(rows)
        tp, fp, fn, tn = unpack_patterns(self.count(rows, None, bounds)[1], self._width)
        matrices = np.stack([tn, fp, fn, tp], axis=1).reshape(-1, 2, 2)
        if weights is None:
            return PerRow([matrices], bounds[1:])
        weights = self.checked(np.where(weights < 0, np.nan, weights))
        return PerRow([matrices * weights[:, None, None]], weights.sum(keepdims=True))
