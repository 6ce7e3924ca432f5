"""The points that paths assign to each point of an average."""

import numpy as np

from ..._runtime.jit import kernel
from ..._runtime.lanes import unsigned
from .cell import Terms


@kernel
def add_along_paths(
    values: np.ndarray,
    offsets: np.ndarray,
    chosen: np.ndarray,
    weights: np.ndarray,
    paths: np.ndarray,
    terms: Terms,
    doubled: bool,
    sums: np.ndarray,
) -> None:
    """Paths run backwards. `sums` is (time, channels + 1), and its last column adds up the weights."""
    channels = terms.channels
    for index in range(len(chosen)):
        path, start = paths[index], offsets[chosen[index]]
        for at in range(len(path)):
            i, j, weight = path[at, 0], path[at, 1], weights[chosen[index]]
            is_first = i == 0 and j == 0
            if doubled and not is_first and path[at + 1, 0] < i and path[at + 1, 1] < j:
                weight *= 2
            for channel in range(channels):
                sums[unsigned(i), channel] += weight * (
                    values[unsigned((start + j) * channels + channel)] * terms.scale
                )
            sums[unsigned(i), unsigned(channels)] += weight
            if is_first:
                break
