"""Numbers that pick a column, such as a token of a vocabulary or an arm of a bandit."""

import numpy as np

from .._inputs.columns import frozen


def as_indices(block: np.ndarray) -> np.ndarray:
    """As int64 for a kernel, which checks the range. What is no whole number, or does not fit, comes out negative."""
    if block.dtype.kind == "f":
        block = block.astype(np.float64)
        block = np.where((block == np.floor(block)) & (abs(block) < 2.0**63), block, -1)
    return frozen(block, np.int64)


def in_range(block: np.ndarray, size: int) -> np.ndarray:
    indices = as_indices(block)
    return (indices >= 0) & (indices < size)
