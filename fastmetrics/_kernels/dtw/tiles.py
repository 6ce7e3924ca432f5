"""The pairs in a tile of a distance matrix, and where their distances go."""

import numpy as np

from ..._runtime.jit import kernel
from ..._runtime.lanes import unsigned


@kernel
def list_pairs(
    x_order: np.ndarray, y_order: np.ndarray, above: int, lanes: int, x_chosen: np.ndarray, y_chosen: np.ndarray
) -> int:
    """List the pairs (i, j) of the tile with ``i < j + above``, and return their number.

    First come sets of one x and the same y as before, which need no repacking. The rest then fill the lanes.
    """
    count = 0
    for leftovers in range(2):
        for first in range(0, len(y_order), lanes):
            last = min(first + lanes, len(y_order))
            full = max(min(len(x_order), first + above), 0) if last - first == lanes else 0
            for i in range(full if leftovers else 0, len(x_order) if leftovers else full):
                for j in range(max(first, i - above + 1), last):
                    x_chosen[unsigned(count)], y_chosen[unsigned(count)] = x_order[unsigned(i)], y_order[unsigned(j)]
                    count += 1
    return count


@kernel
def write_square(x_chosen: np.ndarray, y_chosen: np.ndarray, distances: np.ndarray, out: np.ndarray) -> None:
    for pair in range(len(distances)):
        out[unsigned(x_chosen[pair]), unsigned(y_chosen[pair])] = distances[pair]


@kernel
def write_condensed(
    x_chosen: np.ndarray, y_chosen: np.ndarray, distances: np.ndarray, count: int, out: np.ndarray
) -> None:
    for pair in range(len(distances)):
        i, j = min(x_chosen[pair], y_chosen[pair]), max(x_chosen[pair], y_chosen[pair])
        out[unsigned((i * (2 * count - i - 3) >> 1) + j - 1)] = distances[pair]
