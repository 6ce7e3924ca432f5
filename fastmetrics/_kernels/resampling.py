"""Drawing rows with replacement."""

import numpy as np

from .._runtime.jit import kernel
from .weights import Array


@kernel
def count_draws(random: Array, strata: Array, counts: Array) -> None:
    """Turn (resamples, rows) of 32 random bits into how often each row is drawn. Each stratum keeps its size."""
    for resample in range(len(counts)):
        for stratum in range(len(strata) - 1):
            start, stop = strata[stratum], strata[stratum + 1]
            bits, own, size = random[resample, start:stop], counts[resample, start:stop], np.uint64(stop - start)
            for i in range(len(bits)):
                own[np.uint64(bits[i]) * size >> np.uint64(32)] += 1
