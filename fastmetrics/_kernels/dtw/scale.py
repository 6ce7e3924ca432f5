"""Values are multiplied by a power of two, which is exact, so that their squares neither overflow nor vanish."""

import math

import numpy as np

from ..._runtime.bits import bits_of_float, float_of_bits
from ..._runtime.jit import helper, kernel

# The exponent that the largest value is brought to. It leaves room to square gaps and to add up a long path.
TOP_EXPONENT_64, TOP_EXPONENT_32 = 480, 46
_LARGEST_EXPONENT = 1000


@kernel
def largest_magnitude(values: np.ndarray) -> float:
    """Not finite if any value is not. Magnitudes are ordered as their bits are, with NaN last."""
    largest = 0
    for index in range(len(values)):
        largest = max(largest, bits_of_float(abs(values[index])))
    return float_of_bits(largest)


@helper
def scaled_terms(peak: float, penalty: float, squared: bool, top_exponent: int) -> tuple[float, float]:
    """The scale for values up to `peak`, and the penalty in its units."""
    exponent = math.frexp(max(peak, math.sqrt(penalty) if squared else penalty))[1]
    scale = math.ldexp(1.0, min(top_exponent - exponent, _LARGEST_EXPONENT))
    return scale, penalty * scale * (scale if squared else 1.0)
