"""Logarithm and exponential as branch-free arithmetic. Numba's own call libm, which stops a loop from vectorising.

They agree with libm to a few units in the last place.
"""

import math

import numpy as np

from .._runtime.bits import bits_of_float, float_of_bits
from .._runtime.jit import helper

# ln 2 in two parts; the first has so few bits that its product with any exponent is exact.
_LN2_HIGH = 2977044471 / 2**32
_LN2_LOW = 1.9082149292705877e-10
_ONE, _ROOT_HALF, _TWO_52 = (int(np.float64(x).view(np.int64)) for x in (1.0, math.sqrt(0.5), 2.0**52))
_MANTISSA = 2**52 - 1
_SMALLEST_NORMAL = 2.0**-1022
_ROUNDER = 1.5 * 2.0**52  # adding it rounds to an integer, which lands in the low bits
_ATANH_SERIES = tuple(2 / k for k in range(3, 22, 2))
_TWICE_EXP_SERIES = tuple(2 / math.factorial(k) for k in range(13))


@helper
def _atanh_tail(s: float) -> float:
    """2 atanh(s) - 2s, for |s| up to 0.2."""
    z, c = s * s, _ATANH_SERIES
    z2 = z * z  # a tree of products has a third of the latency of Horner's chain
    z4 = z2 * z2
    low, middle = (c[0] + z * c[1]) + z2 * (c[2] + z * c[3]), (c[4] + z * c[5]) + z2 * (c[6] + z * c[7])
    return (s * z) * ((low + z4 * middle) + (z4 * z4) * (c[8] + z * c[9]))


@helper
def _top_bits(bits: int, bias: int) -> float:
    """The 12 highest bits less `bias`. AVX2 has no instruction to convert an integer."""
    return float_of_bits(np.int64(np.uint64(bits) >> np.uint64(52)) | _TWO_52) - (2.0**52 + bias)


@helper
def log_of_normal(x: float) -> float:
    """ln x for a finite x of at least 2**-1022."""
    # x = 2**exponent * m, with m within a factor √2 of 1; ln m = 2 atanh((m - 1) / (m + 1)).
    bits = bits_of_float(x) + (_ONE - _ROOT_HALF)
    m = float_of_bits((bits & _MANTISSA) + _ROOT_HALF)
    s = (m - 1.0) / (m + 1.0)
    return _top_bits(bits, 1023) * math.log(2.0) + (2.0 * s + _atanh_tail(s))


@helper
def log_ratio(a: float, b: float) -> tuple[float, float, float]:
    """ln(a / b) for positive, finite numbers, as (octaves, s, tail): it is ``octaves * ln 2 + 2 * s + tail``.

    With no octaves, s is (a - b) / (a + b) and the tail is tiny, so a caller can cancel the first order exactly.
    """
    scale = 2.0**54 if a + b < 2.0**960 else 0.25  # clear of both subnormal numbers and overflow
    a, b = a * scale, b * scale
    shift = (bits_of_float(a) - bits_of_float(b) + 2**51) & ~_MANTISSA
    near = float_of_bits(bits_of_float(b) + shift)
    s = (a - near) / (a + near)
    return _top_bits(shift ^ -(2**63), 2048), s, _atanh_tail(s)


@helper
def log_of_positive(x: float) -> float:
    """ln x for a finite x above 0."""
    tiny = x < _SMALLEST_NORMAL
    return log_of_normal(x * 2.0**54 if tiny else x) - (54 * math.log(2.0) if tiny else 0.0)


@helper
def log1p(x: float) -> float:
    """ln(1 + x) for a finite x > -1."""
    rounded = 1.0 + x
    return log_of_normal(rounded) + (x - (rounded - 1.0)) / rounded


@helper
def exp(x: float) -> float:
    """A result below about 4e-308 comes out as 0."""
    x = -708.5 if x < -708.5 else x  # not min and max, so that NaN passes through
    x = 710.0 if x > 710.0 else x
    rounded = x * (1 / math.log(2.0)) + _ROUNDER
    n = rounded - _ROUNDER
    r = (x - n * _LN2_HIGH) - n * _LN2_LOW
    rr, c = r * r, _TWICE_EXP_SERIES
    low, middle = (c[2] + r * c[3]) + rr * (c[4] + r * c[5]), (c[6] + r * c[7]) + rr * (c[8] + r * c[9])
    series = low + (rr * rr) * (middle + (rr * rr) * ((c[10] + r * c[11]) + rr * c[12]))
    # Times 2**(n - 1), since 2**n can overflow where the result does not.
    return (c[0] + r * (c[1] + r * series)) * float_of_bits((bits_of_float(rounded) + 1022) << 52)
