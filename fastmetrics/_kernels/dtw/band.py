"""The cells that a path may use: a range of columns for each row."""

import numpy as np

from ..._runtime.jit import helper, kernel
from ..._runtime.lanes import unsigned

NO_WINDOW = 1 << 40

# The rows of `bounds`. For each row of the grid: the columns that lie in any lane's band, and in all of them.
ANY_START, ANY_STOP, ALL_START, ALL_STOP = range(4)
BOUND_KINDS = 4


@helper
def _hundredths(value: float) -> float:
    return np.rint(value * 100.0) / 100.0


@helper
def _cut_to_parallelogram(n: int, m: int, slope: float, starts: np.ndarray, stops: np.ndarray) -> None:
    """Itakura's region as tslearn draws it: slopes are relative to n / m, and sides are rounded to hundredths."""
    steep, gentle = slope * (n / m), 1 / slope * (n / m)
    entered = passed = 0
    for j in range(m):
        # abs keeps a product from being fused into the sum, which would move a side that lies on a rounding tie.
        low = max(_hundredths(gentle * j), _hundredths(n - 1 - abs(steep * (m - 1)) + abs(steep * j)))
        high = min(_hundredths(steep * j), _hundredths(n - 1 - abs(gentle * (m - 1)) + abs(gentle * j)))
        while entered < n and entered <= high:
            starts[entered] = max(starts[entered], j)
            entered += 1
        while passed < n and passed < low:
            stops[passed] = min(stops[passed], j)
            passed += 1
    for i in range(entered, n):
        starts[i] = m


@helper
def window_columns(n: int, m: int, window: int, i: int) -> tuple[int, int]:
    return max(i - window - max(n - m, 0), 0), min(i + window + max(m - n, 0) + 1, m)


@kernel
def describe_band(n: int, m: int, window: int, slope: float | None, starts: np.ndarray, stops: np.ndarray) -> bool:
    """Fill in the columns of each of `n` rows, and return whether any path fits. Neither end ever moves left."""
    for i in range(n):
        starts[unsigned(i)], stops[unsigned(i)] = window_columns(n, m, window, i)
    if slope is None:  # and the rest is not even compiled
        return True
    _cut_to_parallelogram(n, m, slope, starts, stops)
    reached = 0
    for i in range(n):
        if starts[i] > reached or starts[i] >= stops[i]:
            return False
        reached = stops[i]
    return reached == m


@helper(inline=False)
def add_lane(
    bounds: np.ndarray,
    fences: np.ndarray,
    lanes: int,
    lane: int,
    starts: np.ndarray,
    stops: np.ndarray,
    first_row: int,
    rows: int,
    shift: int,
) -> None:
    """Give `lane` the band's rows from `first_row` on, moved right by `shift`. Lane 0 comes first.

    A band that all lanes share is added for lane 0 alone. Rows beyond either end repeat the nearest.
    """
    last = len(starts) - 1
    columns = stops[last]
    for row in range(rows):
        i, at = unsigned(min(max(first_row + row, 0), last)), unsigned(row)
        start, stop = starts[i] + shift, stops[i] + shift
        # The sides of the grid need no fence: what lies beyond them never flows back in.
        low = start if starts[i] > 0 else -NO_WINDOW
        high = stop if stops[i] < columns else NO_WINDOW
        fences[unsigned(2 * row * lanes + lane)] = low
        fences[unsigned((2 * row + 1) * lanes + lane)] = high
        if lane:
            start, stop = min(start, bounds[ANY_START, at]), max(stop, bounds[ANY_STOP, at])
            low, high = max(low, bounds[ALL_START, at]), min(high, bounds[ALL_STOP, at])
        bounds[ANY_START, at], bounds[ANY_STOP, at] = start, stop
        bounds[ALL_START, at], bounds[ALL_STOP, at] = low, high
