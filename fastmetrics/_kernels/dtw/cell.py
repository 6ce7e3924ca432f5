"""The recurrence, and what it is told at compile time and at run time."""

import functools
from typing import Any, NamedTuple

import numpy as np

from ..._runtime.jit import Compiled, helper
from ..._runtime.lanes import (
    LANES,
    absolute,
    at_most,
    if_below,
    load,
    minimum,
    minimum_of_magnitudes,
    multiply_add,
    spread,
    square_root,
)

UNROLLED_CHANNELS = 4  # up to this many channels get code of their own
_ABOVE_BITS = 16  # a word of moves has a bit per lane for "diagonal", and from here on one for "above"


class Variant(NamedTuple):
    """What is compiled in. Only the variants that are called are ever compiled."""

    squared: bool
    doubled: bool  # a diagonal step counts twice
    penalised: bool
    channels: int  # 0 for any number
    lanes: int = LANES
    traced: bool = False  # moves are recorded
    abandons: bool = False  # pairs may be given up halfway
    free_start: bool = False  # a path may start in any row


class Terms(NamedTuple):
    """What is given at run time. Kernels multiply every value by `scale`; `penalty` is already scaled."""

    window: int
    slope: float | None
    penalty: float
    scale: float
    channels: int


@functools.cache
def _make_add_cost(squared: bool, known_channels: int, lanes: int) -> Compiled:
    @helper
    def add_cost(grid: Any, i: int, y_at: int, base: Any) -> Any:
        """`base` plus the cost of matching point `i` of x with the point of y that starts at `y_at`."""
        xs, ys = grid.xs, grid.ys
        if known_channels == 1:
            gap = load(ys, y_at) - load(xs, i * lanes)
            return multiply_add(gap, gap, base) if squared else base + absolute(gap)
        channels = known_channels if known_channels else grid.channels
        squares = spread(0.0, base)
        for channel in range(channels):
            gap = load(ys, y_at + channel * grid.stride) - load(xs, (i * channels + channel) * lanes)
            squares = multiply_add(gap, gap, squares)
        return base + (squares if squared else square_root(squares))

    return add_cost


@functools.cache
def _make_cell(add_cost: Compiled, doubled: bool, penalised: bool, free_start: bool) -> Compiled:
    @helper
    def cell(grid: Any, i: int, y_at: int, diagonal: Any, above: Any, left: Any) -> tuple[Any, int]:
        """A cell's accumulated cost, and the moves into it: of equals the diagonal, else the one from above."""
        zero = spread(0.0, left)
        aside = minimum(left, above)
        if penalised:
            aside = aside + spread(grid.penalty, left)
        if doubled:
            cost = add_cost(grid, i, y_at, zero)
            diagonal = diagonal + cost
            value = minimum(diagonal, aside) + cost
        elif penalised:
            value = add_cost(grid, i, y_at, minimum(diagonal, aside))
        else:  # one minimum of each kind keeps all execution units busy, and the next column waits only for `left`
            value = add_cost(grid, i, y_at, minimum(minimum_of_magnitudes(diagonal, above), left))
        if free_start:  # the padding before the first column costs nothing
            value = if_below(spread(-np.inf, left), load(grid.ys, y_at), value, zero)
        return value, at_most(diagonal, aside) | at_most(above, left) << _ABOVE_BITS

    return cell


@functools.cache
def _make_origin(add_cost: Compiled, doubled: bool) -> Compiled:
    @helper
    def origin(grid: Any, i: int, y_at: int) -> Any:
        """The cost diagonally before the first cell, such that this cell counts once under any step pattern."""
        zero = spread(0.0, grid.xs)
        return zero - add_cost(grid, i, y_at, zero) if doubled else zero

    return origin


def recurrence(variant: Variant) -> tuple[Compiled, Compiled]:
    """A variant's `cell` and `origin`."""
    add_cost = _make_add_cost(variant.squared, variant.channels, variant.lanes)
    cell = _make_cell(add_cost, variant.doubled, variant.penalised, variant.free_start)
    return cell, _make_origin(add_cost, variant.doubled)


@helper
def step_back(moves: int, lane: int, i: int, j: int) -> tuple[int, int]:
    """The cell from which a path came to (i, j)."""
    diagonal, above = moves >> lane & 1, moves >> (lane + _ABOVE_BITS) & 1
    return i - (diagonal | above), j - (diagonal | (1 - above))
