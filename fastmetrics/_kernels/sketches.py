"""Small stand-ins for many scores: a sample that counts the distinct ones, and bins that follow the data."""

import numpy as np

from .._runtime.jit import kernel
from .weights import Array

SAMPLE_BITS = 10
_GOLDEN, _MIXER = 0x9E3779B97F4A7C15, 0xD6E8FEB86659FD93


@kernel
def sample_by_hash(keys: Array, out: Array) -> int:
    """Pick one in 2**SAMPLE_BITS of all possible keys, each whenever it occurs. Returns how many were picked."""
    picked = 0
    for i in range(len(keys)):
        mixed = np.uint64(keys[i]) * np.uint64(_GOLDEN)
        if ((mixed ^ mixed >> np.uint64(32)) * np.uint64(_MIXER)) >> np.uint64(64 - SAMPLE_BITS) == 0:
            out[picked] = keys[i]
            picked += 1
    return picked


@kernel
def find_bins(keys: Array, negatives: Array, positives: Array, worth: Array, marks: Array, starts: Array) -> int:
    """Fill `starts` with the first entry of each bin, and return their number.

    A unit of each class's weight earns `worth` cuts, and passing a mark earns one. `marks` are sorted keys, and then
    one that is never passed. Each cut falls where two neighbouring keys differ in the highest bit, so later batches
    and other tables choose the same places, and binning twice loses little more than binning once. An entry that
    earns several cuts gets a bin to itself.
    """
    bins, earned, widest, roundest = 1, 0.0, np.uint64(0), 0
    starts[0], previous, passed, per_negative, per_positive = 0, keys[0], np.uint64(0), worth[0], worth[1]
    for i in range(len(keys)):
        gap, previous = np.uint64(keys[i] ^ previous), keys[i]
        roundest, widest = i if gap > widest else roundest, max(gap, widest)
        marked = keys[i] > marks[passed]
        passed += np.uint64(marked)
        earned += negatives[i] * per_negative + positives[i] * per_positive + marked
        if earned >= 1:
            for cut in (roundest, i, i + 1):
                if earned >= 1 and starts[bins - 1] < cut < len(keys) and bins < len(starts):
                    starts[bins] = cut
                    bins, earned = bins + 1, earned - 1
            earned, widest = earned - np.floor(earned), np.uint64(0)
    return bins
