"""The one loop over a grid of cells. Four rows advance together, so most cells never leave the registers."""

import functools
from typing import Any, NamedTuple

import numpy as np

from ..._runtime.jit import Compiled, helper
from ..._runtime.lanes import LANE_BYTES, if_below, load, spread, store, unsigned
from .band import ALL_START, ALL_STOP, ANY_START, ANY_STOP
from .cell import Variant, recurrence

ROWS = 4  # in a block; `advance` is written out for this many
EDGE_SLOTS = ROWS + 1


class Grid(NamedTuple):
    """A grid of cells in every lane. The arrays of floats are flat, with the lanes side by side."""

    xs: np.ndarray  # by row and channel
    ys: np.ndarray  # by column and channel, `stride` apart
    row: np.ndarray  # the costs in the latest row: by column, `stride` apart
    edge: np.ndarray  # the costs in the latest column: for each block, the row above it and its own
    bounds: np.ndarray  # see band.py
    fences: np.ndarray  # each lane's own start and stop, by row
    moves: np.ndarray  # see `move_index`
    stride: int
    channels: int
    penalty: float


@helper
def move_index(i: int, j: int, columns: int) -> int:
    return (i // ROWS * columns + j) * ROWS + i % ROWS


@helper
def edge_index(i: int) -> int:
    """The slot of row `i` in `Grid.edge`. The slot before it holds the cell above."""
    return i // ROWS * EDGE_SLOTS + i % ROWS + 1


@helper
def carve(scratch: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray]:
    """Split off `size` values that start on a boundary of the lanes. That wastes less than one set of lanes."""
    start = (-np.int64(scratch.ctypes.data) & (LANE_BYTES - 1)) // scratch.itemsize
    return scratch[start : start + size], scratch[start + size :]


@helper
def fill(array: np.ndarray, sets: int, value: float) -> None:
    """Fill the first `sets` of lanes."""
    for index in range(sets):
        store(array, index * (LANE_BYTES // array.itemsize), spread(value, array))


def make_sweep(variant: Variant) -> Compiled:
    return _make_sweep(recurrence(variant)[0], variant.lanes, variant.traced, variant.channels)


@functools.cache
def _make_sweep(cell: Compiled, lanes: int, traced: bool, known_channels: int) -> Compiled:
    @helper
    def visit(
        grid: Any, fenced: bool, i: int, j: int, y_at: int, move_at: int, diagonal: Any, above: Any, left: Any
    ) -> Any:
        """`cell`, or infinity outside the band. Lanes are told apart only where their bands differ."""
        bounds, at, far = grid.bounds, unsigned(i), spread(np.inf, left)
        if fenced and (j < bounds[ANY_START, at] or j >= bounds[ANY_STOP, at]):
            return far
        value, moves = cell(grid, i, y_at, diagonal, above, left)
        if traced:
            grid.moves[unsigned(move_at)] = moves
        if fenced and (j < bounds[ALL_START, at] or j >= bounds[ALL_STOP, at]):
            column = spread(j, left)
            value = if_below(column, load(grid.fences, 2 * i * lanes), far, value)
            value = if_below(column, load(grid.fences, (2 * i + 1) * lanes), value, far)
        return value

    @helper
    def advance(grid: Any, fenced: bool, i: int, j: int, first: int, offset: int, move_at: int, edge: Any) -> Any:
        """Take a block's edge one column to the right."""
        along = (j - first) * grid.stride
        y_at = offset + along * (known_channels if known_channels else grid.channels)
        move_at += j * ROWS
        corner, left0, left1, left2, left3 = edge
        above = load(grid.row, offset + along)
        cost0 = visit(grid, fenced, i, j, y_at, move_at, corner, above, left0)
        cost1 = visit(grid, fenced, i + 1, j, y_at, move_at + 1, left0, cost0, left1)
        cost2 = visit(grid, fenced, i + 2, j, y_at, move_at + 2, left1, cost1, left2)
        cost3 = visit(grid, fenced, i + 3, j, y_at, move_at + 3, left2, cost2, left3)
        store(grid.row, offset + along, cost3)
        return above, cost0, cost1, cost2, cost3

    @helper
    def sweep(grid: Any, top: int, bottom: int, first: int, last: int, offset: int, move_at: int, columns: int) -> None:
        """Compute the rows from `top` to `bottom` in the columns from `first` to `last`, both ends exclusive.

        Column `first` lies at `offset` in the arrays. Moves go to ``move_at + move_index(i, j, columns)``.
        """
        bounds, slots = grid.bounds, grid.edge
        for block in range(top // ROWS, bottom // ROWS):
            i, slot = block * ROWS, block * EDGE_SLOTS * lanes
            upper, lower = unsigned(i), unsigned(i + ROWS - 1)
            # One column before the band fetches the corner, and wipes out what earlier rows left there.
            j, stop = max(bounds[ANY_START, upper] - 1, first), min(bounds[ANY_STOP, lower], last)
            open_start, open_stop = bounds[ALL_START, lower], min(bounds[ALL_STOP, upper], stop)
            block_moves = move_at + i * columns
            edge = (
                load(slots, slot),
                load(slots, slot + lanes),
                load(slots, slot + 2 * lanes),
                load(slots, slot + 3 * lanes),
                load(slots, slot + 4 * lanes),
            )
            while j < stop:
                if open_start <= j < open_stop:
                    for column in range(j, open_stop):
                        edge = advance(grid, np.False_, i, column, first, offset, block_moves, edge)
                    j = open_stop
                else:
                    edge = advance(grid, np.True_, i, j, first, offset, block_moves, edge)
                    j += 1
            store(slots, slot, edge[0])
            store(slots, slot + lanes, edge[1])
            store(slots, slot + 2 * lanes, edge[2])
            store(slots, slot + 3 * lanes, edge[3])
            store(slots, slot + 4 * lanes, edge[4])

    return sweep
