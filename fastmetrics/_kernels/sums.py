"""Weighted sums, maxima and spreads of a per-row term. `truth` and `prediction` are (outputs, rows); `bounds` cuts
the rows into segments. Each kernel returns whether all it computed is finite."""

import functools
from typing import Any

import numpy as np

from .._runtime.bits import bits_of_float, float_of_bits
from .._runtime.jit import Compiled, helper, kernel
from .losses import JOINT_LOSSES
from .weights import Array, Weights, part, weight_at

# Rows summed in one go. Few enough to stay in the L1 cache for a second pass, and for rounding not to pile up.
_STRETCH = 1024

ROWS, WEIGHT, FIRST_TOTAL = 0, 1, 2  # columns of a table of sums
MASS, ORIGIN, OFFSET, SPREAD = range(4)  # fields of a moment: the mean is origin + offset, to twice the precision


@functools.cache
def summing(term: Compiled) -> Compiled:
    joint = JOINT_LOSSES.get(term)

    @kernel(reorder=True)
    def sum_terms(truth: Array, prediction: Array, weights: Weights, bounds: Array, parameter: Any, out: Array) -> bool:
        finite = True
        for segment in range(len(out)):
            start, stop = bounds[segment], bounds[segment + 1]
            for output in range(len(truth)):
                total = mass = 0.0
                for first in range(start, stop, _STRETCH):
                    last = min(first + _STRETCH, stop)
                    y, p, w = truth[output, first:last], prediction[output, first:last], part(weights, first, last)
                    subtotal = submass = 0.0
                    alone = len(y)
                    if joint is not None and weights is None:
                        at_once = joint(y, p, parameter)
                        subtotal, alone = (at_once, 0) if at_once > 0 else (0.0, len(y))
                    for i in range(alone):
                        subtotal += term(y[i], p[i], parameter) * weight_at(w, i)
                        if weights is not None:
                            submass += weight_at(w, i)
                    total += subtotal
                    mass += len(y) if weights is None else submass
                out[segment, ROWS], out[segment, WEIGHT] = stop - start, mass
                out[segment, FIRST_TOTAL + output] = total
                finite &= (abs(total) < np.inf) & (mass < np.inf)
        return finite

    return sum_terms


@functools.cache
def maximising(term: Compiled) -> Compiled:
    """For a term that is never negative."""

    @kernel
    def largest_term(truth: Array, prediction: Array, bounds: Array, out: Array) -> bool:
        finite = True
        for segment in range(len(out)):
            y, p = truth[bounds[segment] : bounds[segment + 1]], prediction[bounds[segment] : bounds[segment + 1]]
            largest = 0  # as bits: they order as the values do with NaN on top, and an integer maximum vectorises
            for i in range(len(y)):
                largest = max(largest, bits_of_float(term(y[i], p[i], 0.0)))
            out[segment] = float_of_bits(largest)
            finite &= out[segment] < np.inf
        return finite

    return largest_term


@helper
def _minus(a: float, b: float) -> float:
    return a - b  # out of reach of the caller's reordering


@functools.cache
def _distance(divergence: Compiled | None) -> Compiled:
    """How far one (origin, offset) value lies from another: the squared difference, or a deviance."""
    if divergence is None:

        @helper
        def squared(origin: float, offset: float, mean_origin: float, mean_offset: float, _: float) -> float:
            gap = (origin - mean_origin) + (offset - mean_offset)
            return gap * gap

        return squared

    @helper
    def deviance(origin: float, offset: float, mean_origin: float, mean_offset: float, power: float) -> float:
        return divergence(origin + offset, mean_origin + mean_offset, power)

    return deviance


@functools.cache
def _absorbing(divergence: Compiled | None) -> Compiled:
    distance = _distance(divergence)

    @helper(inline=False)
    def absorb(moment: Array, mass: float, origin: float, offset: float, spread: float, power: float) -> None:
        """Chan's update, which holds for every Bregman divergence: add each part's distance to the pooled mean."""
        if moment[MASS] == 0:
            moment[MASS], moment[ORIGIN], moment[OFFSET], moment[SPREAD] = mass, origin, offset, spread
        elif mass != 0:
            own_mass, base, own_offset = moment[MASS], moment[ORIGIN], moment[OFFSET]
            moment[MASS] += mass
            moment[OFFSET] += ((origin - base) + (offset - own_offset)) * (mass / moment[MASS])
            moment[SPREAD] += spread + mass * distance(origin, offset, base, moment[OFFSET], power)
            moment[SPREAD] += own_mass * distance(base, own_offset, base, moment[OFFSET], power)

    return absorb


@functools.cache
def pooling(divergence: Compiled | None) -> Compiled:
    absorb = _absorbing(divergence)

    @kernel
    def pool_moments(moments: Array, others: Array, power: float) -> None:
        for i in range(len(moments)):
            absorb(moments[i], others[i, MASS], others[i, ORIGIN], others[i, OFFSET], others[i, SPREAD], power)

    return pool_moments


@functools.cache
def spreading(term: Compiled, divergence: Compiled | None) -> Compiled:
    """The term's mean, and the summed divergence from that mean. A constant term gives exactly zero."""
    distance, absorb = _distance(divergence), _absorbing(divergence)

    @kernel(reorder=True)
    def moments(truth: Array, prediction: Array, weights: Weights, bounds: Array, power: float, out: Array) -> bool:
        finite = True
        for segment in range(len(out)):
            for output in range(len(truth)):
                for first in range(bounds[segment], bounds[segment + 1], _STRETCH):
                    last = min(first + _STRETCH, bounds[segment + 1])
                    y, p, w = truth[output, first:last], prediction[output, first:last], part(weights, first, last)
                    anchor = 0
                    while anchor < len(y) - 1 and weight_at(w, anchor) == 0:
                        anchor += 1
                    origin = term(y[anchor], p[anchor], power)
                    mass = shifted = spread = 0.0
                    for i in range(len(y)):
                        mass += weight_at(w, i)
                        shifted += _minus(term(y[i], p[i], power), origin) * weight_at(w, i)
                    finite &= (abs(shifted) < np.inf) & (mass < np.inf)
                    offset = shifted / mass
                    for i in range(len(y)):
                        away = distance(term(y[i], p[i], power), 0.0, origin, offset, power)
                        spread += away * weight_at(w, i) if weight_at(w, i) > 0 else 0.0
                    finite &= spread < np.inf
                    absorb(out[segment, output], mass, origin, offset if mass > 0 else 0.0, spread, power)
        return finite

    return moments


@kernel(reorder=True)
def trapezoids(x: Array, y: Array) -> tuple[float, bool, bool]:
    """The signed area under the points, and whether x ever rises and ever falls."""
    area, rises, falls = 0.0, False, False
    next_x, next_y = x[1:], y[1:]
    for i in range(len(next_x)):
        step = _minus(np.float64(next_x[i]), np.float64(x[i]))
        area += step * (np.float64(y[i]) + np.float64(next_y[i]))
        rises |= step > 0
        falls |= step < 0
    return area / 2, rises, falls


@functools.cache
def bracketing(term: Compiled) -> Compiled:
    @kernel
    def bracket(
        truth: Array, prediction: Array, weights: Weights, low: float, high: float, kept: Array, kept_weights: Weights
    ) -> tuple[int, float, bool]:
        """Keep the terms in [low, high]. Returns their number, the weight above them, and whether all are finite."""
        count, above, finite = np.uint64(0), 0.0, True
        for first in range(0, len(truth), _STRETCH):
            y, p = truth[first : first + _STRETCH], prediction[first : first + _STRETCH]
            w, rows_above, weight_above = part(weights, first, first + _STRETCH), 0, 0.0
            values = kept[np.int64(count) :]  # written here first, and then closed up
            for i in range(len(y)):
                values[i] = value = term(y[i], p[i], 0.0)
                finite &= abs(value) < np.inf
                rows_above += value > high
            for i in range(len(y)):
                kept[count] = value = values[i]
                if weights is not None:
                    kept_weights[count] = w[i]  # type: ignore[index]
                    weight_above += w[i] * (value > high)
                count += np.uint64((value >= low) & (value <= high))
            above += rows_above if weights is None else weight_above
        return np.int64(count), above, finite

    return bracket
