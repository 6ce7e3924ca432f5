"""Any list of pairs, one pair to a lane."""

import functools
from typing import Any

import numpy as np

from ..._runtime.jit import Compiled, helper, kernel
from ..._runtime.lanes import (
    at_most,
    extract,
    load,
    maximum,
    minimum,
    multiply_add,
    spread,
    square_root,
    store,
    unsigned,
)
from .band import ANY_START, ANY_STOP, BOUND_KINDS, NO_WINDOW, add_lane, describe_band
from .cell import Terms, Variant, recurrence, step_back
from .sweep import EDGE_SLOTS, ROWS, Grid, carve, edge_index, fill, make_sweep, move_index

ABANDON_ROWS = 8  # between two looks at whether every lane is beyond its limit; a multiple of ROWS

# The rows of `held`, which says what each lane holds.
_X, _Y, _X_LENGTH, _Y_LENGTH = range(4)


def scratch_for(variant: Variant, dtype: np.dtype, channels: int, n: int, m: int) -> tuple[np.ndarray, ...]:
    """The working memory of `align_pairs` for series up to `n` and `m` long."""
    rows = -(-n // ROWS) * ROWS
    return (
        np.empty(((channels + 6) * rows + (channels + 1) * m + 8) * variant.lanes, dtype),
        np.empty((BOUND_KINDS + 2, rows), np.int64),
        np.full((4, variant.lanes), -1, np.int64),
        np.empty(rows * m if variant.traced else 0, np.uint32),
    )


@functools.cache
def _make_loading(lanes: int) -> tuple[Compiled, Compiled]:
    @helper
    def take(
        chosen: np.ndarray, first: int, offsets: np.ndarray, held: np.ndarray, side: int
    ) -> tuple[bool, bool, int]:
        """Note each lane's next series. Return whether any is new, whether any length is, and the longest."""
        replaced, resized, longest = False, False, 0
        for lane in range(lanes):
            index = chosen[unsigned(min(first + lane, len(chosen) - 1))]  # spare lanes repeat the last pair
            length = offsets[unsigned(index + 1)] - offsets[unsigned(index)]
            replaced |= held[unsigned(side), lane] != index
            resized |= held[unsigned(side + _X_LENGTH), lane] != length
            held[unsigned(side), lane], held[unsigned(side + _X_LENGTH), lane] = index, length
            longest = max(longest, length)
        return replaced, resized, longest

    @helper(inline=False)
    def pack(
        values: np.ndarray,
        offsets: np.ndarray,
        chosen: np.ndarray,
        terms: Terms,
        length: int,
        is_x: bool,
        out: np.ndarray,
    ) -> None:
        """Put series side by side. Infinity before x makes rows that no path can use; y repeats its end."""
        channels, shared = terms.channels, True
        for lane in range(lanes):
            shared &= chosen[lane] == chosen[0]
        for lane in range(1 if shared else lanes):
            start = offsets[chosen[lane]] * channels
            size = offsets[chosen[lane] + 1] * channels - start
            before = length * channels - size if is_x else 0
            for at in range(before):
                out[unsigned(at * lanes + lane)] = np.inf
            for at in range(size):
                out[unsigned((before + at) * lanes + lane)] = values[unsigned(start + at)] * terms.scale
            for at in range(before + size, length * channels):
                out[unsigned(at * lanes + lane)] = out[unsigned((at - channels) * lanes + lane)]
        if shared:
            for at in range(length * channels):
                store(out, at * lanes, spread(out[unsigned(at * lanes)], out))

    return take, pack


@helper(inline=False)
def _set_bands(bounds: np.ndarray, fences: np.ndarray, held: np.ndarray, terms: Terms, rows: int, columns: int) -> None:
    lanes, alike = held.shape[1], True
    for lane in range(lanes):
        alike &= held[_X_LENGTH, lane] == held[_X_LENGTH, 0] and held[_Y_LENGTH, lane] == held[_Y_LENGTH, 0]
    shared = alike or (terms.window == NO_WINDOW and terms.slope is None)
    starts, stops = bounds[BOUND_KINDS], bounds[BOUND_KINDS + 1]
    for lane in range(1 if shared else lanes):
        n, m = held[_X_LENGTH, lane], columns if shared else held[_Y_LENGTH, lane]
        describe_band(n, m, terms.window, terms.slope, starts, stops)
        add_lane(bounds, fences, lanes, lane, starts[:n], stops[:n], n - rows, rows, np.int64(0))


@functools.cache
def _make_abandoning(squared: bool, lanes: int) -> tuple[Compiled, Compiled]:
    @helper(inline=False)
    def bound_remainders(
        xs: np.ndarray, ys: np.ndarray, bounds: np.ndarray, channels: int, rows: int, out: np.ndarray
    ) -> None:
        """The least that the rows from each one on must cost: how far x lies outside the range of y in the band."""
        zero = spread(0.0, xs)
        fill(out, rows, 0.0)
        for channel in range(channels):
            low = high = zero
            seen_start = seen_stop = -1
            for top in range(0, rows, ABANDON_ROWS):
                bottom = min(top + ABANDON_ROWS, rows)
                start, stop = bounds[ANY_START, top], bounds[ANY_STOP, bottom - 1]
                if start != seen_start:
                    low = high = load(ys, (start * channels + channel) * lanes)
                    seen_stop = start
                for j in range(seen_stop, stop):
                    y = load(ys, (j * channels + channel) * lanes)
                    low, high = minimum(low, y), maximum(high, y)
                seen_start, seen_stop = start, stop
                for i in range(top, bottom):
                    x = load(xs, (i * channels + channel) * lanes)
                    gap = x - minimum(maximum(x, low), high)
                    store(out, i * lanes, multiply_add(gap, gap, load(out, i * lanes)))
        remainder = zero
        for i in range(rows - 1, -1, -1):
            squares = load(out, i * lanes)
            remainder = remainder + (squares if squared else square_root(squares))
            store(out, i * lanes, remainder)

    @helper
    def is_hopeless(grid: Any, done: int, remainders: np.ndarray, limits: np.ndarray) -> bool:
        least = spread(np.inf, limits)
        for j in range(grid.bounds[ANY_START, done - 1], grid.bounds[ANY_STOP, done - 1]):
            least = minimum(least, load(grid.row, j * lanes))
        return at_most(least + load(remainders, done * lanes), load(limits, 0)) == 0

    return bound_remainders, is_hopeless


@helper(inline=False)
def _trace(moves: np.ndarray, lane: int, padding: int, n: int, m: int, columns: int, path: np.ndarray) -> None:
    """Write a lane's path backwards. It ends at (0, 0)."""
    i, j = n - 1, m - 1
    for at in range(n + m - 1):
        path[at, 0], path[at, 1] = i, j
        if i == 0 and j == 0:
            return
        i, j = step_back(moves[unsigned(move_index(i + padding, j, columns))], lane, i, j)


@functools.cache
def make_align_pairs(variant: Variant) -> Compiled:
    lanes, traced, doubled, abandons = variant.lanes, variant.traced, variant.doubled, variant.abandons
    sweep, origin = make_sweep(variant), recurrence(variant)[1]
    take, pack = _make_loading(lanes)
    bound_remainders, is_hopeless = _make_abandoning(variant.squared, lanes)

    @kernel
    def align_pairs(
        x: tuple[np.ndarray, np.ndarray],
        y: tuple[np.ndarray, np.ndarray],
        x_chosen: np.ndarray,
        y_chosen: np.ndarray,
        terms: Terms,
        limits: np.ndarray,
        longest_y: int,
        scratch: tuple[np.ndarray, ...],
        costs: np.ndarray,
        paths: np.ndarray,
    ) -> float:
        """Fill `costs`, and `paths` if traced. Collections come as (values, offsets).

        A cost above its entry in `limits`, if any, may come out as infinity. Returns the work done, in pairs.
        """
        floats, bounds, held, moves = scratch
        most_rows, channels, zero = bounds.shape[1], terms.channels, np.int64(0)
        xs, floats = carve(floats, most_rows * channels * lanes)
        ys, floats = carve(floats, longest_y * channels * lanes)
        row, floats = carve(floats, longest_y * lanes)
        edge, floats = carve(floats, most_rows // ROWS * EDGE_SLOTS * lanes)
        fences, floats = carve(floats, 2 * most_rows * lanes)
        remainders, lane_limits = carve(floats, most_rows * lanes)
        grid = Grid(xs, ys, row, edge, bounds, fences, moves, lanes, channels, terms.penalty)
        work, limited = 0.0, abandons and len(limits) > 0
        for first in range(0, len(costs), lanes):
            count = min(lanes, len(costs) - first)
            new_x, x_resized, n = take(x_chosen, first, x[1], held, np.int64(_X))
            new_y, y_resized, m = take(y_chosen, first, y[1], held, np.int64(_Y))
            rows = (n + ROWS - 1) // ROWS * ROWS
            if new_x:
                pack(x[0], x[1], held[_X], terms, rows, np.True_, xs)
            if new_y:
                pack(y[0], y[1], held[_Y], terms, m, np.False_, ys)
            if x_resized or y_resized:
                _set_bands(bounds, fences, held, terms, rows, m)
            fill(row, m, np.inf)
            fill(edge, rows // ROWS * EDGE_SLOTS, np.inf)
            fill(lane_limits, 1, -1.0)  # spare lanes are hopeless
            most_padding = 0
            for lane in range(count):
                padding = rows - held[_X_LENGTH, unsigned(lane)]
                most_padding = max(most_padding, padding)
                before = extract(origin(grid, padding, zero), lane) if doubled else 0.0
                edge[unsigned((edge_index(padding) - 1) * lanes + lane)] = before
                if abandons and limited:  # the constant comes first, so that other variants leave this out
                    lane_limits[unsigned(lane)] = limits[unsigned(first + lane)]
            if abandons and limited:
                bound_remainders(xs, ys, bounds, channels, rows, remainders)
            done = zero
            while done < rows:
                top, done = done, min(done + ABANDON_ROWS, rows) if limited else rows
                sweep(grid, top, done, zero, m, zero, zero, m)
                if (
                    abandons
                    and limited
                    and most_padding < done < rows
                    and is_hopeless(grid, done, remainders, lane_limits)
                ):
                    break
            work += count * done / rows
            for lane in range(count):
                length = held[_Y_LENGTH, unsigned(lane)]
                costs[unsigned(first + lane)] = row[unsigned((length - 1) * lanes + lane)] if done == rows else np.inf
                if traced:
                    n = held[_X_LENGTH, lane]
                    _trace(moves, lane, rows - n, n, length, m, paths[first + lane])
        return work

    return align_pairs
