"""Turning labels into small integers."""

import numpy as np

from .._runtime.bits import bit_length
from .._runtime.jit import kernel
from .weights import Array

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)  # 2**64 / φ: multiplying by it spreads any bits into the top ones


@kernel
def extremes(codes: Array) -> tuple[int, int]:
    low = high = codes[0]
    for i in range(len(codes)):
        low, high = min(low, codes[i]), max(high, codes[i])
    return low, high


@kernel
def first_other(codes: Array, code: int) -> int:
    """The first of `codes` that is not `code`, or `code` if there is none."""
    for start in range(0, len(codes), 256):
        stretch, differs = codes[start : start + 256], False
        for i in range(len(stretch)):
            differs |= stretch[i] != code
        if differs:
            for value in stretch:
                if value != code:
                    return np.int64(value)
    return code


@kernel
def whole_numbers(values: Array, limit: float, out: Array) -> bool:
    """Copy floats to integers. Returns whether all were whole and smaller in size than `limit`."""
    exact = True
    for i in range(len(values)):
        fits = (abs(values[i]) < limit) & (np.floor(values[i]) == values[i])
        out[i] = values[i] if fits else 0.0
        exact &= fits
    return exact


@kernel
def look_up(table: Array, codes: Array, low: int, out: Array) -> None:
    for i in range(len(codes)):
        out[i] = table[np.uint64(codes[i] - low)]


@kernel
def take(values: Array, rows: Array, out: Array) -> None:
    """The loop is so short that many cache misses overlap."""
    for i in range(len(rows)):
        out[i] = values[np.uint64(rows[i])]


@kernel
def factorize(words: Array, slots: Array, codes: Array, firsts: Array) -> int:
    """Number the distinct rows of `words` by hashing, and note where each first occurs. Returns how many there are.

    `slots` is zeroed, and its length is a power of two above the number of rows.
    """
    mask = np.uint64(len(slots) - 1)
    shift = np.uint64(64 - bit_length(mask))
    distinct = 0
    for i in range(len(words)):
        row, mixed = words[i], np.uint64(0)
        for j in range(len(row)):
            mixed = ((mixed >> np.uint64(32) | mixed << np.uint64(32)) ^ np.uint64(row[j])) * _GOLDEN
        slot = ((mixed ^ mixed >> np.uint64(32)) * _GOLDEN) >> shift
        while True:
            if slots[slot] == 0:
                firsts[distinct] = i
                distinct += 1
                slots[slot] = distinct
                break
            other, differs = words[np.uint64(firsts[np.uint64(slots[slot] - 1)])], False
            for j in range(len(row)):
                differs |= row[j] != other[j]
            if not differs:
                break
            slot = (slot + np.uint64(1)) & mask
        codes[i] = slots[slot] - 1
    return distinct


@kernel
def count_codes(codes: Array, low: int, counts: Array) -> None:
    for i in range(len(codes)):
        counts[np.uint64(codes[i] - low)] += 1


@kernel
def place_rows(codes: Array, first_row: int, cursors: Array, order: Array) -> None:
    """The second half of a counting sort: `cursors` says where in `order` each code's next row goes."""
    for i in range(len(codes)):
        code = np.uint64(codes[i])
        order[np.uint64(cursors[code])] = first_row + i
        cursors[code] += 1
