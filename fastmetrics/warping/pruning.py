"""What neighbours and search share: envelopes, and measuring the most promising pairs first."""

import math
from collections.abc import Callable

import numpy as np

from .._inputs.series import Collection
from .._kernels.dtw.envelope import fill_envelopes
from .options import Options

_LARGEST_ROUND = 1 << 12


def envelopes_of(queries: Collection, rows: slice, columns: int, window: int, scale: float) -> np.ndarray:
    """Shaped (lower and upper, queries, columns * channels)."""
    offsets = queries.offsets[rows.start : rows.stop + 1]
    out = np.empty((2, len(offsets) - 1, columns * queries.channels))
    fill_envelopes(queries.values, offsets, queries.channels, window, scale, np.empty(queries.longest), out)
    return out


def excess_per_cost(options: Options, channels: int) -> float:
    """Bounds add up channels one by one, which can exceed a Euclidean distance by this factor."""
    return 1.0 if options.squared else math.sqrt(channels)


def best_first(
    items: np.ndarray,
    bounds: np.ndarray,
    first_round: int,
    is_hopeless: Callable[[np.ndarray], np.ndarray],
    visit: Callable[[np.ndarray], None],
) -> None:
    """Visit items by rising bounds, in rounds of doubling size. Each tightens the limits that weed out the rest."""
    if len(items) > first_round:  # few outlast the first round, so only those are sorted
        order = bounds.argpartition(first_round)
        visit(items[order[:first_round]])
        rest = order[first_round:][~is_hopeless(items[order[first_round:]])]
        items = items[rest[bounds[rest].argsort()]]
    size = first_round
    while len(items):
        size = max(min(2 * size, _LARGEST_ROUND), first_round)
        visit(items[:size])
        items = items[size:][~is_hopeless(items[size:])] if len(items) > size else items[:0]
