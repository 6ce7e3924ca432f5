"""Multilabel targets: a matrix of 0s and 1s with a column per label, dense or sparse."""

from typing import Any

import numpy as np

from . import checks
from .codes import code_block
from .columns import ArrayLike, Column, LazyColumn, frozen, is_sparse, numbers
from .labels import Labels, label_column

_RULE = "must hold only 0 and 1 when it has a column per label"


class SparseIndicators(LazyColumn):
    """A canonical CSR matrix of ones. A slice of it is dense, for the metrics whose scores are dense anyway."""

    def __init__(self, matrix: Any) -> None:
        super().__init__(matrix.shape, lambda rows: matrix[rows].toarray())
        self.matrix = matrix


def _from_sparse(values: Any, name: str) -> SparseIndicators:
    if values.ndim != 2 or values.shape[1] < 2:
        raise TypeError(f"{name} may be sparse only as a matrix with a column per label; its shape is {values.shape}.")
    matrix = values.tocsr()
    if not matrix.has_canonical_format or not matrix.data.all():
        matrix = matrix.copy()
        matrix.sum_duplicates()
        matrix.eliminate_zeros()
    if (wrong := np.flatnonzero(matrix.data != 1)).size:
        row, column = int(np.searchsorted(matrix.indptr, wrong[0], "right")) - 1, int(matrix.indices[wrong[0]])
        raise ValueError(f"{name} {_RULE}, but has {matrix.data[wrong[0]]} at position {(row, column)}.")
    return SparseIndicators(matrix)


def labels_or_indicators(values: ArrayLike, name: str) -> Labels | Column:
    found = _from_sparse(values, name) if is_sparse(values) else label_column(values, name)
    if isinstance(found, Labels):
        return found
    checks.require_rows(found, name)
    return numbers(found, name)


def indicator_block(block: np.ndarray) -> np.ndarray:
    """`code_block`, in which whatever is neither 0 nor 1 stays so for the kernel to notice."""
    if block.dtype.kind == "f":
        return frozen((block != 0).view(np.uint8) << (block != 1).view(np.uint8))
    return code_block(block)


def require_indicators(column: Column, name: str) -> None:
    if not isinstance(column, SparseIndicators):
        checks.require(column, name, lambda block: (block == 0) | (block == 1), _RULE)
