"""Rows for a metric that is not ours. Its summary is the rows themselves, and its formula is to call it."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from .._inputs import checks
from .._inputs.columns import ArrayLike, as_column
from .._summaries.base import Summary
from .base import Array, Layout, Rows


class KeptRows(Summary):
    def __init__(self, pieces: list[tuple[Array, ...]], bounds: Array) -> None:
        self._pieces, self._bounds = pieces, bounds

    def _segments(self) -> list[tuple[Array, ...]]:
        """The truth, the prediction and any weights of each segment."""
        columns = [np.concatenate(column) for column in zip(*self._pieces, strict=True)]
        return list(zip(*(np.split(column, self._bounds[1:-1]) for column in columns), strict=True))

    @property
    def weight(self) -> Array:
        return np.array([segment[2].sum() if segment[2:] else len(segment[0]) for segment in self._segments()])

    def call(self, function: Callable, options: Mapping[str, Any]) -> list[Any]:
        return [
            function(truth, prediction, **options, **({"sample_weight": weights[0]} if weights else {}))
            for truth, prediction, *weights in self._segments()
        ]

    def merge(self, other: "KeptRows") -> "KeptRows":
        pieces = self._pieces + other._pieces
        if len(self._pieces[0]) != len(other._pieces[0]):
            pieces = [piece if len(piece) == 3 else (*piece, np.ones(len(piece[0]))) for piece in pieces]
        return KeptRows(pieces, self._bounds + other._bounds)

    def settled(self) -> "KeptRows":
        return KeptRows([tuple(np.concatenate(column) for column in zip(*self._pieces, strict=True))], self._bounds)


class ForeignRows(Rows):
    def reduce(self, rows: slice, bounds: Array) -> KeptRows:
        columns = self.columns if self.weights is None else (*self.columns, self.weights)
        return KeptRows([tuple(column[rows] for column in columns)], bounds)

    def check_values(self) -> None:
        pass  # that is the function's business

    def layout(self) -> Layout:
        return Layout(" and ".join(f"rows of shape {column.shape[1:]}" for column in self.columns))


def foreign_rows(y_true: ArrayLike, y_pred: ArrayLike, sample_weight: ArrayLike) -> Rows:
    truth, prediction = as_column(y_true, "y_true"), as_column(y_pred, "y_pred")
    checks.require_rows(truth, "y_true")
    checks.require_same_length(truth, "y_true", prediction, "y_pred")
    checks.require_weights(weights := checks.sample_weights(sample_weight, truth))
    return ForeignRows((truth, prediction), weights)
