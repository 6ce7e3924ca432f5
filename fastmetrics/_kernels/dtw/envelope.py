"""Lower bounds from envelopes.

A path visits every column, so it pays at least for how far each point of y lies outside the range of x in that
column's band (Keogh's bound). The first and last cells are on every path, so there the range is one point (Kim's).
"""

from typing import Any

import numpy as np

from ..._runtime.jit import helper, kernel
from ..._runtime.lanes import LANES, absolute, load, maximum, minimum, multiply_add, spread, total, unsigned
from .band import describe_band


@kernel
def fill_envelopes(
    values: np.ndarray,
    offsets: np.ndarray,
    channels: int,
    window: int,
    scale: float,
    band: np.ndarray,
    tails: np.ndarray,
    out: np.ndarray,
) -> None:
    """Fill `out`, (lower and upper, series, columns * channels). `band` is (2, columns) and `tails` (2, longest)."""
    columns, starts, stops = band.shape[1], band[0], band[1]
    for series in range(len(offsets) - 1):
        x = values[offsets[series] * channels : offsets[series + 1] * channels]
        describe_band(columns, len(x) // channels, window, 0.0, starts, stops)
        for channel in range(channels):
            # The range of the rows before `middle` is looked up in `tails`; that of the later rows is running.
            middle = seen = 0
            low, high = np.inf, -np.inf
            for j in range(columns):
                if starts[j] >= middle:
                    middle = seen = stops[j]
                    low, high = np.inf, -np.inf
                    for i in range(middle - 1, starts[j] - 1, -1):
                        low, high = min(low, x[i * channels + channel]), max(high, x[i * channels + channel])
                        tails[0, i], tails[1, i] = low, high
                    low, high = np.inf, -np.inf
                for i in range(seen, stops[j]):
                    low, high = min(low, x[i * channels + channel]), max(high, x[i * channels + channel])
                seen = stops[j]
                out[0, series, j * channels + channel] = min(low, tails[0, starts[j]]) * scale
                out[1, series, j * channels + channel] = max(high, tails[1, starts[j]]) * scale
            for side in range(2):
                out[side, series, channel - channels] = x[channel - channels] * scale
                out[side, series, channel] = x[channel] * scale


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
        start, stop, sketch = offsets[series] * channels, offsets[series + 1] * channels, out[series]
        for channel in range(channels):
            sketch[channel] = values[start + channel] * scale
            if ends == 2:
                sketch[channels + channel] = values[stop - channels + channel] * scale
            for segment in range(segments):
                added, at = 0.0, start + (1 + segment * span) * channels + channel
                for point in range(span):
                    added += values[unsigned(at + point * channels)] * scale
                sketch[unsigned((ends + segment) * channels + channel)] = added * weight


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
