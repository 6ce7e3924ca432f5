"""Drawing rows with replacement."""

import numpy as np

from .._runtime.jit import helper, kernel
from .weights import Array

_HALF, _LOW_HALF = np.uint64(32), np.uint64(2**32 - 1)


@helper
def _random_bits(seed: int, index: int) -> int:
    """Steele, Lea and Flood's SplitMix64. Taking the bits from NumPy would double the time of a draw."""
    z = seed + np.uint64(index) * np.uint64(0x9E3779B97F4A7C15)
    z = (z ^ z >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ z >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return z ^ z >> np.uint64(31)


@kernel
def count_draws(seeds: Array, strata: Array, counts: Array) -> None:
    """Count how often each row is drawn, with a seed for each resample. Each stratum keeps its size."""
    for resample in range(len(counts)):
        seed = seeds[resample]
        for stratum in range(len(strata) - 1):
            start, stop = strata[stratum], strata[stratum + 1]
            own, size = counts[resample, start:stop], np.uint64(stop - start)
            for pair in range(len(own) // 2):
                bits = _random_bits(seed, start + pair)
                own[(bits >> _HALF) * size >> _HALF] += 1
                own[(bits & _LOW_HALF) * size >> _HALF] += 1
            if len(own) % 2:
                own[(_random_bits(seed, stop - 1) >> _HALF) * size >> _HALF] += 1
