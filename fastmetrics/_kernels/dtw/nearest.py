"""The k nearest candidates so far, for each query: a heap with the farthest on top."""

import numpy as np

from ..._runtime.jit import helper, kernel
from ..._runtime.lanes import unsigned


@helper
def _is_nearer(distance: float, index: int, other_distance: float, other_index: int) -> bool:
    return distance < other_distance or (distance == other_distance and index < other_index)


@kernel
def offer(
    queries: np.ndarray, candidates: np.ndarray, distances: np.ndarray, kept: np.ndarray, kept_indices: np.ndarray
) -> None:
    """The top of a heap only ever falls, so other threads may read it meanwhile."""
    k = kept.shape[1]
    for pair in range(len(distances)):
        query, distance, index = unsigned(queries[pair]), distances[pair], candidates[pair]
        if distance == np.inf or not _is_nearer(distance, index, kept[query, 0], kept_indices[query, 0]):
            continue
        heap, indices, at = kept[query], kept_indices[query], 0
        while 2 * at + 1 < k:
            child = 2 * at + 1
            if child + 1 < k and _is_nearer(heap[child], indices[child], heap[child + 1], indices[child + 1]):
                child += 1
            if not _is_nearer(distance, index, heap[child], indices[child]):
                break
            heap[at], indices[at] = heap[child], indices[child]
            at = child
        heap[at], indices[at] = distance, index
