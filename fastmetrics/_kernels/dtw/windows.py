"""The sliding windows of a long series, which comes as one row per channel."""

import math

import numpy as np

from ..._runtime.jit import helper, kernel
from ..._runtime.lanes import LANES, at_most, load, spread, store, unsigned
from .envelope import add_excess
from .scale import largest_magnitude

# The rows of `scores`: a value's z-score in a window is (value - pivot) * factor - mean.
PIVOT, FACTOR, MEAN = range(3)

POINTS_PER_LOOK = 8  # at whether every lane is beyond the limit
_LEAST_SAFE_GAP = 2.0**-450


@kernel
def fill_scores(
    values: np.ndarray, length: int, count: int, scale: float, gaps: np.ndarray, scores: np.ndarray
) -> None:
    """Describe `count` windows of one channel. The factor is NaN where it cannot be trusted.

    Each run of `length` windows has a point in common, and sums grow outwards from that pivot. Nothing is ever
    taken out of a sum, so neither an offset nor a spike that has left the window costs accuracy.
    """
    pivots, squares, sums = scores[PIVOT], scores[FACTOR], scores[MEAN]
    for first in range(0, count, length):
        shared = first + length - 1
        pivot = values[shared]
        added = squared = widest = 0.0
        for start in range(shared, first - 1, -1):
            at = unsigned(start)
            gap = (values[at] - pivot) * scale
            added, squared, widest = added + gap, squared + gap * gap, max(widest, abs(gap))
            if start < count:
                pivots[at], sums[at], squares[at], gaps[at] = pivot, added, squared, widest
        added = squared = widest = 0.0
        for start in range(first + 1, min(shared + 1, count)):
            at = unsigned(start)
            gap = (values[unsigned(start + length - 1)] - pivot) * scale
            added, squared, widest = added + gap, squared + gap * gap, max(widest, abs(gap))
            sums[at], squares[at], gaps[at] = sums[at] + added, squares[at] + squared, max(gaps[at], widest)
    share = 1 / length
    for start in range(count):
        mean = sums[start] * share
        inverse = 1 / math.sqrt(squares[start] * share - mean * mean) if gaps[start] > 0 else 0.0
        trusted = (gaps[start] == 0) | ((gaps[start] > _LEAST_SAFE_GAP) & (inverse * scale < np.inf))
        squares[start], sums[start] = inverse * scale if trusted else np.nan, mean * inverse


@kernel
def bound_windows(
    planes: np.ndarray,
    scores: np.ndarray,
    order: np.ndarray,
    envelope: np.ndarray,
    squared: bool,
    limit: float,
    out: np.ndarray,
) -> None:
    """The excess of each window over the query's envelope, or enough of it to pass `limit`. A lane has a window.

    Points are visited in `order`, and `envelope`, (lower and upper, channels, points), is already in that order.
    """
    limits = spread(limit, out)
    for index in range(len(out) // LANES):
        first, sums = index * LANES, spread(0.0, out)
        for channel in range(len(planes)):
            at = unsigned(channel)
            values, lower, upper = planes[at], envelope[0, at], envelope[1, at]
            pivot, factor = load(scores[at, PIVOT], first), load(scores[at, FACTOR], first)
            mean = load(scores[at, MEAN], first)
            done = 0
            while done < len(order) and at_most(sums, limits):
                for point in range(done, min(done + POINTS_PER_LOOK, len(order))):
                    at = unsigned(point)
                    score = (load(values, first + order[at]) - pivot) * factor - mean
                    sums = add_excess(sums, score, spread(lower[at], out), spread(upper[at], out), squared)
                done += POINTS_PER_LOOK
        store(out, first, sums)


@helper(reorder=True, inline=False)
def _mean(values: np.ndarray) -> float:
    added = 0.0
    for index in range(len(values)):
        added += values[index]
    return added / len(values)


@helper(reorder=True, inline=False)
def _variance(values: np.ndarray, mean: float) -> float:
    added = 0.0
    for index in range(len(values)):
        added += (values[index] - mean) * (values[index] - mean)
    return added / len(values)


@kernel
def copy_windows(planes: np.ndarray, starts: np.ndarray, normalize: bool, gaps: np.ndarray, out: np.ndarray) -> None:
    """Fill `out`, (windows, channels, time). Equal windows get equal z-scores wherever they lie."""
    length = out.shape[2]
    for index in range(len(starts)):
        for channel in range(len(planes)):
            window, copy = planes[channel, starts[index] : starts[index] + length], out[index, channel]
            if normalize:
                scale = math.ldexp(1.0, min(-math.frexp(largest_magnitude(window))[1], 1000))
                pivot = window[0] * scale
                for at in range(length):
                    gaps[at] = window[at] * scale - pivot
                mean = _mean(gaps)
                variance = _variance(gaps, mean)
                factor = 1 / math.sqrt(variance) if variance > 0 else 0.0
                for at in range(length):
                    copy[at] = (gaps[at] - mean) * factor
            else:
                for at in range(length):
                    copy[at] = window[at]
