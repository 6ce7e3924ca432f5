"""Lower bounds from envelopes.

A path visits every column, so it pays at least for how far each point of y lies outside the range of x in that
column's band (Keogh's bound). The first and last cells are on every path, so there the range is one point (Kim's).
"""

from typing import Any

import numpy as np

from ..._runtime.jit import helper, kernel
from ..._runtime.lanes import LANES, absolute, load, maximum, minimum, multiply_add, spread, total, unsigned
from .band import window_columns


@kernel
def fill_envelopes(
    values: np.ndarray,
    offsets: np.ndarray,
    channels: int,
    window: int,
    scale: float,
    tails: np.ndarray,
    out: np.ndarray,
) -> None:
    """Fill `out`, (lower and upper, series, columns * channels). `tails` has room for the longest series."""
    count, columns = len(offsets) - 1, out.shape[2] // channels
    for task in range(2 * count * channels):
        side, series, channel = task % 2, task // 2 % count, task // 2 // count
        first, length = offsets[series] * channels + channel, offsets[series + 1] - offsets[series]
        sign = -1.0 if side else 1.0  # a maximum is a minimum upside down
        # The least of the rows before `middle` is looked up in `tails`; that of the later rows is running.
        middle, seen, running = 0, 0, np.inf
        for j in range(columns):
            start, stop = window_columns(columns, length, window, j)
            if start >= middle:
                middle, seen, running, tail = stop, stop, np.inf, np.inf
                for i in range(stop - 1, start - 1, -1):
                    tail = tails[unsigned(i)] = min(tail, sign * values[unsigned(first + i * channels)])
            if seen < stop:  # the band moves by one row at most
                seen, running = stop, min(running, sign * values[unsigned(first + seen * channels)])
            value = sign * min(running, tails[unsigned(start)])
            if j == 0 or j == columns - 1:
                value = values[unsigned(first + min(j, 1) * (length - 1) * channels)]
            out[unsigned(side), unsigned(series), unsigned(j * channels + channel)] = value * scale


@helper
def add_excess(sums: Any, value: Any, lower: Any, upper: Any, squared: bool) -> Any:
    gap = value - minimum(maximum(value, lower), upper)
    return multiply_add(gap, gap, sums) if squared else sums + absolute(gap)


@helper
def total_excess(values: np.ndarray, scale: float, lower: np.ndarray, upper: np.ndarray, squared: bool) -> float:
    """Values that do not fill the lanes are left out, and so the sum is a lower bound still."""
    sums, factor = spread(0.0, values), spread(scale, values)
    for index in range(len(values) // LANES):
        at = index * LANES
        sums = add_excess(sums, load(values, at) * factor, load(lower, at), load(upper, at), squared)
    return total(sums)


@kernel
def fill_sketches(
    values: np.ndarray,
    offsets: np.ndarray,
    channels: int,
    ends: int,
    segments: int,
    span: int,
    weight: float,
    scale: float,
    out: np.ndarray,
) -> None:
    """Shorten each series to its `ends` and the weighted sums of `segments` stretches between them.

    Excess is convex, so that of a sketch over the sketches of an envelope is a lower bound of a lower bound.
    """
    for series in range(len(offsets) - 1):
        start, last = offsets[series] * channels, (offsets[series + 1] - 1) * channels
        for part in range(ends + segments):
            is_end = part < ends
            first = (last if part else start) if is_end else start + (1 + (part - ends) * span) * channels
            for channel in range(channels):
                added, at, stop = 0.0, first + channel, first + (1 if is_end else span) * channels
                while at < stop:
                    added, at = added + values[unsigned(at)] * scale, at + channels
                out[unsigned(series), unsigned(part * channels + channel)] = added if is_end else added * weight


@kernel
def bound_by_sketches(candidates: np.ndarray, envelopes: np.ndarray, squared: bool, out: np.ndarray) -> None:
    """Fill `out`, (queries, candidates)."""
    for candidate in range(len(candidates)):
        sketch = candidates[unsigned(candidate)]
        for query in range(len(out)):
            at = unsigned(query)
            out[at, unsigned(candidate)] = total_excess(sketch, 1.0, envelopes[0, at], envelopes[1, at], squared)


@kernel
def list_survivors(
    values: np.ndarray,
    offsets: np.ndarray,
    channels: int,
    scale: float,
    envelopes: np.ndarray,
    squared: bool,
    limits: np.ndarray,
    bounds: np.ndarray,
    out: np.ndarray,
) -> int:
    """Tighten the bounds that are within their query's limit. List the flat places of those that still are."""
    count, candidates = 0, bounds.shape[1]
    for query in range(len(bounds)):
        lower, upper, limit, own = envelopes[0, query], envelopes[1, query], limits[query], bounds[query]
        for candidate in range(candidates):
            if own[unsigned(candidate)] <= limit:
                y = values[offsets[candidate] * channels : offsets[candidate + 1] * channels]
                own[candidate] = max(own[candidate], total_excess(y, scale, lower, upper, squared))
                out[unsigned(count)] = query * candidates + candidate
                count += own[candidate] <= limit
    return count
