"""The logarithm of a sum of exponentials, along a line of floats of any width."""

import math
from typing import Any

import numpy as np

from .._runtime.bits import bits_of_float, float_of_bits
from .._runtime.jit import helper
from .._runtime.lanes import LANES, if_below, load, maximum, minimum, multiply_add, spread, total
from .elementary import exp, log_of_normal
from .weights import Array
from .widening import folded_to_float64, load_float32, low_bits_as_exponent, widened

_LN2 = math.log(2.0)
_LN2_HIGH = 355 / 512  # so few bits that its product with an exponent is exact in float32
_ROUNDER = 1.5 * 2.0**23  # adding it rounds a float32 to an integer, which lands in the low bits
_EXP_FIT = (1.0, 0.9999997, 0.49999145, 0.16667642, 0.041898496, 0.00829021)  # to 1e-7 within ln(2) / 2 of 0
_FLOAT32_REACH = 2048.0  # further from 0, reducing the range in float32 loses accuracy

_SHORTEST_NARROW = 16  # a shorter line is nearly as quick in float64
_WIDTH = 2 * LANES  # of float32
_RUN = 8  # terms added in float32 before they move to float64; each addition can lose 6e-8 of the sum
_LANE_NUMBERS = np.arange(_WIDTH, dtype=np.float32)
_MAGNITUDE = 2**63 - 1


#: (a, b) for a + ln b. Many logarithms vectorise when they are taken together, which matters for short lines.
LogSum = tuple[float, float]


@helper
def value_of(offset: float, factor: float) -> float:
    """Of a `LogSum`, which only rounding can make negative."""
    value = offset + log_of_normal(factor) if factor < np.inf else np.nan
    return 0.0 if value < 0 else value


@helper
def _in_order(bits: int) -> int:
    """Turn a float's bits into an integer that orders as the float does, or back."""
    return bits ^ ((bits >> 63) & _MAGNITUDE)


@helper
def largest(line: Array) -> float:
    """It may overlook NaN. Integers are compared because their maximum vectorises."""
    top = -_MAGNITUDE
    for j in range(len(line)):
        top = max(top, _in_order(bits_of_float(widened(line[j]))))
    return float_of_bits(_in_order(top))


@helper
def exp_above(value: float, base: float) -> float:
    return exp(value - base)  # out of reach of the caller's reordering


@helper(reorder=True, inline=False)
def _sum_exp_above(line: Array, base: float) -> float:
    sum_ = 0.0
    for first in range(0, len(line), 4096):  # in stretches, so that rounding does not pile up
        stretch, subtotal = line[first : first + 4096], 0.0
        for j in range(len(stretch)):
            subtotal += exp_above(widened(stretch[j]), base)
        sum_ += subtotal
    return sum_


@helper(inline=False)
def log_sum_exp_above(line: Array, own: float) -> LogSum:
    """ln sum(exp(line - own)), where `own` is one of the line's values. NaN if one is NaN or +inf, or all are -inf.

    That sum is at least 1, so underflow does no harm, and the maximum is needed only after an overflow.
    """
    sum_ = _sum_exp_above(line, own)
    if sum_ < np.inf:
        return 0.0, sum_
    peak = largest(line)
    return peak - own, _sum_exp_above(line, peak)


@helper
def _add_exp(x: Any, sums: Any, low: Any, high: Any, rounder: Any) -> Any:
    """sums + exp(x) / 2**shift, in lanes of float32. The shift is part of `rounder`."""
    x = minimum(high, maximum(low, x))  # in this order NaN passes through
    rounded = multiply_add(x, spread(1 / _LN2, x), rounder)
    n = rounded - rounder
    r = multiply_add(n, spread(_LN2_HIGH - _LN2, x), multiply_add(n, spread(-_LN2_HIGH, x), x))
    fit = multiply_add(r, spread(_EXP_FIT[5], x), spread(_EXP_FIT[4], x))
    fit = multiply_add(r, multiply_add(r, fit, spread(_EXP_FIT[3], x)), spread(_EXP_FIT[2], x))
    fit = multiply_add(r, multiply_add(r, fit, spread(_EXP_FIT[1], x)), spread(_EXP_FIT[0], x))
    return multiply_add(fit, low_bits_as_exponent(rounded), sums)


@helper
def narrow_log_sum_exp_above(line: Array, own: float) -> LogSum:
    """`log_sum_exp_above` to within 1e-6, for float32 and narrower, in one pass of float32 arithmetic.

    Subtracting `own` would round, so the terms are scaled by the nearest power of two instead.
    """
    if len(line) >= _SHORTEST_NARROW and abs(own) < _FLOAT32_REACH:
        shift, lane = np.rint(own * (1 / _LN2)), load(_LANE_NUMBERS, 0)
        zero, rounder = spread(0.0, lane), spread(_ROUNDER + 127 - shift, lane)
        # Terms below `low` are too small to count, and one that reaches `high` comes out infinite.
        low, high = spread((shift - 64) * _LN2, lane), spread((shift + 128) * _LN2, lane)
        rest = len(line) % _WIDTH
        head = _add_exp(load_float32(line, 0, rest), zero, low, high, rounder)
        sums = folded_to_float64(if_below(lane, spread(rest, lane), head, zero))
        for first in range(rest, len(line), _RUN * _WIDTH):
            run = zero
            for at in range(first, min(first + _RUN * _WIDTH, len(line)), _WIDTH):
                run = _add_exp(load_float32(line, at, _WIDTH), run, low, high, rounder)
            sums = sums + folded_to_float64(run)
        if total(sums) < np.inf:
            return shift * _LN2 - own, total(sums)
    return log_sum_exp_above(line, own)
