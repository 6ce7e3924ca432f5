"""Optional weights inside kernels. Numba compiles the None case apart, so it costs nothing."""

import numpy as np

from .._runtime.jit import helper

Array = np.ndarray
Weights = np.ndarray | None


@helper
def part(weights: Weights, start: int, stop: int) -> Weights:
    if weights is None:
        return None
    return weights[start:stop]


@helper
def weight_at(weights: Weights, row: int) -> float:
    """The row's weight. A negative one reads as NaN, which spoils the sum and so gets noticed."""
    if weights is None:
        return 1.0
    return weights[row] if weights[row] >= 0 else np.nan


@helper
def add_to(cell: Array, weights: Weights, row: int) -> None:
    """Count a row in ``cell[0]``. With weights, ``cell[1]`` collects what rounding loses; the caller adds the two."""
    if weights is None:
        cell[0] += 1
    else:
        before, weight = cell[0], weight_at(weights, row)
        cell[0] = after = before + weight
        cell[1] += (before - after) + weight
