"""One pair in all lanes.

The rows are cut into panels, and a panel into one strip per lane. The columns are cut into chunks, and each strip
runs one chunk behind the strip above it. Column c of chunk k is stored at ``c * stride + k``, so the columns that
the lanes are in lie side by side, the top strip's last, and a strip finds the row above it where it writes its own.

A tile is some panels for some steps. Each panel's steps lag those of the panel above by `LAG`, so that a tile
depends only on the tiles above it and to its left.
"""

import functools
import math
from typing import NamedTuple

import numpy as np

from ..._runtime.jit import Compiled, helper, kernel
from ..._runtime.lanes import LANES, extract, unsigned
from .band import ANY_START, ANY_STOP, BOUND_KINDS, add_lane, describe_band
from .cell import Terms, Variant, recurrence, step_back
from .scale import TOP_EXPONENT_64, largest_magnitude, scaled_terms
from .sweep import EDGE_SLOTS, ROWS, Grid, carve, edge_index, fill, make_sweep, move_index

TALLEST_STRIP = 512  # a power of two
WIDEST_CHUNK = 48  # wider chunks restart the loop less often, but the last lane waits longer for its first
PANELS_PER_BAND_WIDTH = 4  # a panel visits the band's whole slant, so it must be low where the band is narrow
LAG = LANES - 1


class Layout(NamedTuple):
    panels: int
    height: int  # of a strip
    width: int  # of a chunk
    shift: int  # padding columns before the first, such that the last column ends a chunk
    steps: int  # also the number of chunks up to the last column
    stride: int
    edge_size: int  # of one panel


class Tile(NamedTuple):
    first_panel: int
    last_panel: int  # exclusive
    first_step: int  # as panel 0 would count
    steps: int


class Sheet(NamedTuple):
    """The state of one pair."""

    x: np.ndarray
    ys: np.ndarray
    row: np.ndarray
    edges: np.ndarray
    starts: np.ndarray
    stops: np.ndarray
    last_column: np.ndarray


@helper
def plan_layout(n: int, m: int, window: int, threads: int) -> Layout:
    """Few and tall panels, since each lags the one above; but as many for each of `threads`."""
    band = min(m, 2 * window + 1 + abs(n - m))
    tallest = TALLEST_STRIP
    while band < m and tallest > ROWS and tallest * LANES * PANELS_PER_BAND_WIDTH > band:
        tallest //= 2
    wanted = -(-n // (tallest * LANES * threads)) * threads
    height = -(-n // (wanted * LANES * ROWS)) * ROWS
    panels = -(-n // (height * LANES))
    width = min(int(math.sqrt(band / 2)) + 1, WIDEST_CHUNK)
    shift = LANES * width - m % width
    steps = (shift + m) // width
    stride = ((steps + 2 * LAG) // LANES | 1) * LANES  # an odd multiple spreads a chunk over the cache's sets
    return Layout(panels, height, width, shift, steps, stride, height // ROWS * EDGE_SLOTS * LANES)


def scratch_size(layout: Layout, channels: int) -> int:
    """How many floats `run_tile` works in."""
    return ((channels + 2) * layout.height + 2) * LANES


@kernel
def lay_out(y: np.ndarray, terms: Terms, layout: Layout, ys: np.ndarray) -> None:
    """Store y by chunk. No path can use the padding, which is minus infinity."""
    channels = terms.channels
    for column in range(layout.width):
        for channel in range(channels):
            at = (column * channels + channel) * layout.stride
            for chunk in range(layout.stride):
                j = (chunk * layout.width + column - layout.shift) * channels + channel
                ys[unsigned(at + chunk)] = y[unsigned(j)] * terms.scale if 0 <= j < len(y) else -np.inf


@helper(inline=False)
def _load_panel(
    sheet: Sheet, terms: Terms, layout: Layout, panel: int, xs: np.ndarray, bounds: np.ndarray, fences: np.ndarray
) -> None:
    height, channels, x = layout.height, terms.channels, sheet.x
    for lane in range(LANES):
        top = (panel * LANES + LAG - lane) * height
        for at in range(height * channels):
            xs[unsigned(at * LANES + lane)] = x[unsigned(min(top * channels + at, len(x) - 1))] * terms.scale
        shift = layout.shift - lane * layout.width
        add_lane(bounds, fences, np.int64(LANES), lane, sheet.starts, sheet.stops, top, height, shift)


@functools.cache
def make_run_tile(variant: Variant) -> Compiled:
    sweep, origin = make_sweep(variant), recurrence(variant)[1]

    @kernel
    def run_tile(
        sheet: Sheet,
        terms: Terms,
        layout: Layout,
        tile: Tile,
        floats: np.ndarray,
        bounds: np.ndarray,
        moves: np.ndarray,
    ) -> None:
        height, width, stride, channels, zero = layout.height, layout.width, layout.stride, terms.channels, np.int64(0)
        xs, floats = carve(floats, height * channels * LANES)
        fences, floats = carve(floats, 2 * height * LANES)
        columns = tile.steps * width
        for panel in range(tile.first_panel, tile.last_panel):
            first = tile.first_step - panel * LAG
            if first >= layout.steps or first + tile.steps <= 0:
                continue
            _load_panel(sheet, terms, layout, panel, xs, bounds, fences)
            edge = sheet.edges[panel * layout.edge_size :]
            grid = Grid(xs, sheet.ys, sheet.row, edge, bounds, fences, moves, stride, channels, terms.penalty)
            if panel == 0 and first == 0:
                chunk, column = divmod(layout.shift, width)
                before = extract(origin(grid, zero, column * channels * stride + chunk - LAG), LAG)
                sheet.row[(layout.shift - 1) % width * stride + LAG] = before
            move_at = (panel - tile.first_panel) * height * columns - first * width * ROWS
            start = max(first, (bounds[ANY_START, 0] - 1) // width)
            stop = min(first + tile.steps, (bounds[ANY_STOP, height - 1] - 1) // width + 1)
            for step in range(start, stop):
                sweep(grid, zero, height, step * width, (step + 1) * width, step, move_at, columns)
                finished = layout.steps - 1 - step  # the lane that has just done the last column
                if finished < LANES:
                    top = (panel * LANES + LAG - finished) * height
                    for i in range(min(height, len(sheet.starts) - top)):
                        sheet.last_column[unsigned(top + i)] = edge[unsigned(edge_index(i) * LANES + finished)]

    return run_tile


@kernel
def trace_tile(layout: Layout, tile: Tile, moves: np.ndarray, path: np.ndarray, at: int) -> int:
    """Go on with a path backwards from ``path[at]`` until it leaves the tile or ends. Return its new last place."""
    i, j = path[at, 0], path[at, 1]
    columns = tile.steps * layout.width
    while i > 0 or j > 0:
        strip, row = divmod(i, layout.height)
        panel, lane = strip // LANES, LAG - strip % LANES
        column = j + layout.shift - (lane + tile.first_step - panel * LAG) * layout.width
        if panel < tile.first_panel or column < 0:
            break
        row += (panel - tile.first_panel) * layout.height
        i, j = step_back(moves[move_index(row, column, columns)], lane, i, j)
        at += 1
        path[at, 0], path[at, 1] = i, j
    return at


def short_scratch_size(values: int, channels: int) -> int:
    """How many floats `measure_short` works in, for two series of so many `values` in all."""
    return 12 * values + (channels + 4) * (4 * WIDEST_CHUNK + 2 * ROWS) * LANES


def short_moves_size(n: int, m: int, window: int) -> int:
    layout = plan_layout.py_func(n, m, window, 1)  # type: ignore[attr-defined]
    return layout.panels * layout.height * (layout.steps + layout.panels * LAG) * layout.width


@functools.cache
def make_measure_short(variant: Variant) -> Compiled:
    run_tile, squared, traced = make_run_tile(variant), variant.squared, variant.traced

    @kernel
    def measure_short(
        x: np.ndarray,
        y: np.ndarray,
        channels: int,
        window: int,
        slope: float | None,
        penalty: float,
        floats: np.ndarray,
        moves: np.ndarray,
        path: np.ndarray,
    ) -> tuple[float, int]:
        """A whole distance in one call, or NaN if anything is amiss: a bad or huge value, or no admissible path.

        If traced, it also writes the `path` backwards and returns its length.
        """
        n, m = len(x) // channels, len(y) // channels
        x_peak, y_peak = largest_magnitude(x), largest_magnitude(y)
        scale, penalty = scaled_terms(max(x_peak, y_peak), penalty, squared, TOP_EXPONENT_64)
        terms, layout = Terms(window, slope, penalty, scale, channels), plan_layout(n, m, window, 1)
        ys, floats = carve(floats, layout.width * layout.stride * channels)
        row, floats = carve(floats, layout.width * layout.stride)
        edges, floats = carve(floats, layout.panels * layout.edge_size)
        last_column, floats = carve(floats, n)
        band, floats = carve(floats, 2 * n + BOUND_KINDS * layout.height)
        integers = band.view(np.int64)
        starts, stops, bounds = integers[:n], integers[n : 2 * n], integers[2 * n :].reshape(BOUND_KINDS, layout.height)
        if not (x_peak + y_peak < np.inf and scale >= 1 and describe_band(n, m, window, slope, starts, stops)):
            return np.nan, 0
        lay_out(y, terms, layout, ys)
        fill(row, len(row) // LANES, np.inf)
        fill(edges, len(edges) // LANES, np.inf)
        everything, points = Tile(0, layout.panels, 0, layout.steps + layout.panels * LAG), 0
        run_tile(Sheet(x, ys, row, edges, starts, stops, last_column), terms, layout, everything, floats, bounds, moves)
        if traced:
            path[0, 0], path[0, 1] = n - 1, m - 1
            points = trace_tile(layout, everything, moves, path, np.int64(0)) + 1
        return (math.sqrt(last_column[n - 1]) if squared else last_column[n - 1]) / scale, points

    return measure_short
