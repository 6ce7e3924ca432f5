"""Sorting scores, highest first, with each row's class and an optional payload.

A score becomes an int64 *key* that rises as the score falls. Rows are dealt into *buckets*, ranges of keys that
never straddle zero. A bucket thus implies the sign bit, and that makes room for the class in the lowest bit of
a *tagged* key. Each bucket is then sorted within the cache.
"""

from typing import Any

import numpy as np

from .._runtime.bits import bit_length, bits_of_float, move_values
from .._runtime.jit import helper, kernel
from .weights import Array, Weights, add_to, part

SIGN, MAGNITUDE = -(2**63), 2**63 - 1
REACH = 7  # a row is finally placed by comparing it with this many neighbours on each side
PLACES = 512  # rows that are placed together, in the L1 cache
EXTRA_ROOM = PLACES + 2 * REACH
_STRETCH = 2048  # rows whose buckets are looked up together, in the L1 cache


@helper
def key_of(score: Any) -> int:
    if isinstance(score, (np.float32, np.float64)):
        bits = bits_of_float(np.float64(score) + 0.0)  # the addition turns -0.0 into 0.0
        return ~(bits ^ (MAGNITUDE if bits < 0 else 0))
    if isinstance(score, np.uint64):
        return ~(np.int64(score) ^ SIGN)
    return ~np.int64(score)


_FLIPS = {"f": (MAGNITUDE, 0), "i": (0, 0), "u": (SIGN, SIGN)}  # the bits that `key_of` flips below zero, and above


@kernel
def _unkey(keys: Array, below_zero: int, otherwise: int, out: Array) -> None:
    for i in range(len(keys)):
        out[i] = ~keys[i] ^ (below_zero if keys[i] >= 0 else otherwise)


def scores_of(keys: Array, dtype: np.dtype) -> Array:
    """The inverse of `key_of`, for float64, int64 or uint64."""
    bits = np.empty(len(keys), np.int64)
    _unkey(keys, *_FLIPS[dtype.kind], bits)
    return bits.view(dtype)


@helper
def _tag(key: int, positive: int) -> int:
    return (key << 1 | positive) ^ SIGN


@helper
def untag(tagged: int, sign: int) -> int:
    return np.int64(np.uint64(tagged ^ SIGN) >> np.uint64(1)) | sign


@helper
def _copy(source: Weights, start: int, stop: int, target: Weights, at: int) -> None:
    if source is None or start == stop:
        return
    target[at + stop - start - 1] = source[stop - 1]  # type: ignore[index]  # where bounds checks can see it
    move_values(source, start, target, at, stop - start)


@kernel
def make_keys(
    scores: Array, labels: Array, negative: int, positive: int, weights: Weights, keys: Array, is_positive: Array
) -> tuple[bool, bool]:
    """Returns whether all scores and weights are valid, and whether all labels are one of the two."""
    valid = binary = True
    for i in range(len(scores)):
        keys[i] = key_of(scores[i])
        is_positive[i] = labels[i] == positive
        valid &= abs(scores[i]) < np.inf
        binary &= (labels[i] == positive) | (labels[i] == negative)
        if weights is not None:
            valid &= (weights[i] >= 0) & (weights[i] < np.inf)
    return valid, binary


@kernel
def deal_by_sign(
    keys: Array, is_positive: Array, payload: Weights, bounds: Array, tagged: Array, moved: Weights, starts: Array
) -> None:
    """Make two buckets of each segment, keeping the order of the rows within each."""
    starts[0] = 0
    for segment in range(len(bounds) - 1):
        start, stop = bounds[segment], bounds[segment + 1]
        own_keys, own_classes, own_payload = keys[start:stop], is_positive[start:stop], part(payload, start, stop)
        below_zero = 0
        for i in range(len(own_keys)):
            below_zero += own_keys[i] < 0
        first, second = start, start + below_zero
        starts[2 * segment + 1], starts[2 * segment + 2] = second, stop
        if below_zero == 0 or below_zero == len(own_keys):  # as for probabilities; this loop vectorises
            own_tagged = tagged[start:stop]
            for i in range(len(own_keys)):
                own_tagged[i] = _tag(own_keys[i], own_classes[i])
            _copy(payload, start, stop, moved, start)
            continue
        for i in range(len(own_keys)):
            mask = own_keys[i] >> 63
            at = np.uint64(first & mask | second & ~mask)
            first -= mask
            second += 1 + mask
            tagged[at] = _tag(own_keys[i], own_classes[i])
            if payload is not None:
                moved[at] = own_payload[i]  # type: ignore[index]


@kernel
def find_buckets(
    keys: Array, splitters: Array, guide: Array, grid: tuple[int, int, int, int], steps: int, out: Array
) -> None:
    """Count the `splitters` below each key, and one more for a key that is not negative.

    `guide` gives that count for the start of each cell of an even grid, and `steps` of a binary search do the rest.
    The `grid` starts at `low`, and skips the keys from `gap` to `resume`, where there are next to no rows.
    One step at a time over many keys has no branch to mispredict and no chain of loads to wait for.
    """
    (low, gap, resume, shift), last_cell = grid, np.uint64(len(guide) - 1)
    for start in range(0, len(keys), _STRETCH):
        some, buckets = keys[start : start + _STRETCH], out[start : start + _STRETCH]
        for i in range(len(some)):
            along = max(some[i], low) - low
            if gap < resume:
                along -= min(max(some[i], gap), resume) - gap
            buckets[i] = min(np.uint64(along) >> np.uint64(shift), last_cell)
        for i in range(len(some)):  # apart, so that the loop above vectorises
            buckets[i] = guide[buckets[i]]
        for step in range(steps - 1, -1, -1):
            ahead = splitters[(1 << step) - 1 :]
            for i in range(len(some)):
                buckets[i] += np.int64(some[i] > ahead[buckets[i]]) << step
        for i in range(len(some)):
            buckets[i] += some[i] >= 0


@kernel
def deal(
    keys: Array,
    is_positive: Array,
    payload: Weights,
    buckets: Array,
    counts: Array,
    tagged: Array,
    moved: Weights,
    starts: Array,
) -> None:
    """Order one chunk by bucket. Fills `counts`, (buckets, 2), by class, and `starts` with each bucket's offset."""
    for i in range(len(keys)):
        counts[buckets[i], is_positive[i]] += 1
    cursors, filled = starts[1:], 0  # each ends up at the start of the next bucket
    starts[0] = 0
    for bucket in range(len(counts)):
        cursors[bucket] = filled
        filled += counts[bucket, 0] + counts[bucket, 1]
    for i in range(len(keys)):
        at = cursors[buckets[i]]
        cursors[buckets[i]] = at + 1
        tagged[at] = _tag(keys[i], is_positive[i])
        if payload is not None:
            moved[at] = payload[i]  # type: ignore[index]


@kernel
def weigh_buckets(buckets: Array, is_positive: Array, weights: Array, out: Array) -> None:
    for i in range(len(buckets)):
        add_to(out[buckets[i], is_positive[i]], weights, i)


@kernel
def gather(
    tagged: Array, payload: Weights, starts: Array, chunk: int, first: int, keys: Array, moved: Weights, bounds: Array
) -> None:
    """Join the pieces that each chunk holds of the buckets from `first` on."""
    filled = bounds[0] = 0
    for bucket in range(first, first + len(bounds) - 1):
        for piece in range(len(starts)):
            start, stop = piece * chunk + starts[piece, bucket], piece * chunk + starts[piece, bucket + 1]
            _copy(tagged, start, stop, keys, filled)
            _copy(payload, start, stop, moved, filled)
            filled += stop - start
        bounds[bucket - first + 1] = filled


@kernel
def sort_buckets(keys: Array, payload: Weights, bounds: Array, room: Array, spare: Weights, work: Array) -> None:
    """Sort each bucket of tagged keys in place, stably and ignoring the tag.

    The keys are spread over about as many bins as there are rows, by their place between the least and the greatest;
    a crowded bin is spread again. Every row is then within REACH of its place, which vector comparisons find.
    Unlike NumPy's sort this carries a payload, and takes any number of buckets in one call.

    For buckets of up to n rows, `room` holds n + EXTRA_ROOM values, `spare` n, and `work` 3n + 8.
    """
    places, padded = room[:PLACES], room[PLACES:]
    binned = padded[REACH:]
    for bucket in range(len(bounds) - 1):
        own, own_payload = keys[bounds[bucket] : bounds[bucket + 1]], part(payload, bounds[bucket], bounds[bucket + 1])
        size = len(own)
        if size < 2:
            continue
        crowded, cursors = work[: size + 2], work[size + 2 :]
        crowded[0], crowded[1], waiting = 0, size, 2
        while waiting:
            waiting -= 2
            start, stop = np.int64(crowded[waiting]), np.int64(crowded[waiting + 1])
            if stop - start < size:
                _copy(binned, start, stop, own, start)
                _copy(spare, start, stop, own_payload, start)
            some, some_payload = own[start:stop], part(own_payload, start, stop)
            low = high = some[0]
            for i in range(len(some)):
                low, high = min(low, some[i]), max(high, some[i])
            low &= ~1
            if low == high & ~1 or size <= REACH + 1:
                _copy(own, start, stop, binned, start)
                _copy(own_payload, start, stop, spare, start)
                continue
            shift = np.uint64(max(bit_length(np.uint64(high - low)) - bit_length(np.uint64(len(some))), 1))
            bins = cursors[: np.int64(np.uint64(high - low) >> shift) + 1]
            for i in range(len(bins)):
                bins[i] = 0
            for i in range(len(some)):
                bins[np.uint64(some[i] - low) >> shift] += 1
            filled = start
            for i in range(len(bins)):
                count, bins[i] = np.int64(bins[i]), filled
                if count > REACH + 1:
                    crowded[waiting], crowded[waiting + 1] = filled, filled + count
                    waiting += 2
                filled += count
            for i in range(len(some)):
                at_bin = np.uint64(some[i] - low) >> shift
                at = bins[at_bin]
                bins[at_bin] = at + 1
                binned[at] = some[i]
                if payload is not None:
                    spare[at] = some_payload[i]  # type: ignore[index]
        for i in range(REACH):
            padded[i], binned[size + i] = SIGN, MAGNITUDE
        for first in range(0, size, PLACES):
            near, some_spare = padded[first : min(first + PLACES, size) + 2 * REACH], part(spare, first, size)
            for i in range(len(near) - 2 * REACH):
                key, place = near[i + REACH], first + i
                for j in range(REACH):
                    place += np.int64(near[i + REACH + 1 + j] < key & ~1) - np.int64(near[i + j] > key | 1)
                places[i] = place
            for i in range(len(near) - 2 * REACH):
                own[np.uint64(places[i])] = near[i + REACH]
                if payload is not None:
                    own_payload[np.uint64(places[i])] = some_spare[i]
