"""Integer codes: brought into a small range, looked up and numbered, a block at a time and without sorting rows."""

import functools

import numpy as np

from .._kernels import codes as kernels
from .._runtime.threads import for_each, map_tasks, spans
from .columns import Column, frozen, mapped

BLOCK_ROWS = 1 << 18
_SMALL_SPAN = 256
_WIDENED = {"i2": np.int32, "u2": np.int32, "u4": np.int64}


def code_block(block: np.ndarray) -> np.ndarray:
    """`frozen` as one of the few types that kernels are compiled for. Bools stay bools: a true byte need not be 1."""
    dtype = block.dtype
    if dtype.isnative and (dtype.itemsize == 1 or (dtype.itemsize > 2 and dtype.kind == "i")):
        return frozen(block)
    return frozen(block, _WIDENED.get(dtype.str[1:], np.int64))


def look_up(table: np.ndarray, codes: np.ndarray, low: int = 0) -> np.ndarray:
    """``table[codes - low]``, for codes known to be in range."""
    out = np.empty(len(codes), table.dtype)
    kernels.look_up(frozen(table), code_block(codes), low, out)
    return out


def recoded(codes: Column, table: np.ndarray) -> Column:
    if not np.count_nonzero(table != np.arange(len(table))):
        return codes
    narrow = table.astype(np.int32) if abs(table).max() < 2**31 else table
    return mapped(codes, lambda block: look_up(narrow, block))


def _hash_block(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    size = values.dtype.itemsize
    words = frozen(values).view(np.uint8 if size % 4 else np.uint32 if size % 8 else np.uint64).reshape(len(values), -1)
    codes, firsts = np.empty((2, len(values)), np.int32)
    distinct = kernels.factorize(words, np.zeros(2 << len(values).bit_length(), np.int32), codes, firsts)
    return codes, values[firsts[:distinct]]


def factorize(values: Column) -> tuple[np.ndarray, np.ndarray]:
    """Codes and the sorted distinct values, for any fixed-width dtype in which equal values have equal bytes."""
    codes, blocks = np.empty(len(values), np.int32), spans(len(values), BLOCK_ROWS // 4)

    def number(rows: slice) -> np.ndarray:
        codes[rows], found = _hash_block(values[rows])
        return found

    found = map_tasks(number, blocks)
    joined, distinct = _hash_block(np.concatenate(found)) if len(found) > 1 else (np.arange(len(found[0])), found[0])
    order = np.argsort(distinct)
    ranks = np.empty(len(order), np.int32)
    ranks[order] = np.arange(len(order))
    table, offsets = ranks[joined], np.cumsum([0] + [len(some) for some in found])

    def renumber(block: int) -> None:
        codes[blocks[block]] = look_up(table[offsets[block] :], codes[blocks[block]])

    for_each(renumber, range(len(blocks)))
    return codes, distinct[order]


def compact(blocks: list[np.ndarray], segments: int = 1) -> tuple[list[np.ndarray], int, np.ndarray]:
    """Bring one or two code blocks into a range that a table can cover: (blocks, low, classes), where a new code c
    stands for the old code ``classes[c - low]``. A class need not occur."""
    ends = kernels.extremes(blocks[0]) + (kernels.extremes(blocks[1]) if len(blocks) > 1 else ())
    low, high = int(min(ends)), max(ends)
    if high - low < max(_SMALL_SPAN, 2 * len(blocks[0])) // segments or high - low < 2:
        return blocks, low, low + np.arange(high - low + 1)
    codes, classes = factorize(np.concatenate(blocks, dtype=np.int64))
    return [frozen(block) for block in codes.reshape(len(blocks), -1)], 0, classes


def sorted_union(arrays: list[np.ndarray]) -> np.ndarray:
    """Of sorted arrays. A stable sort merges such runs in linear time, where `numpy.unique` would start afresh."""
    values = np.sort(np.concatenate(arrays), kind="stable")
    return values[np.concatenate([[True], values[1:] != values[:-1]])]


def narrowed(codes: Column) -> np.ndarray:
    """As bytes if they fit. Reading rows at random then mostly hits the cache."""
    if codes.dtype.itemsize == 1 or len(codes) <= BLOCK_ROWS:
        return np.asarray(codes)
    narrow = np.empty(len(codes), np.int8)

    def convert(rows: slice) -> bool:
        low, high = kernels.extremes(block := code_block(codes[rows]))
        narrow[rows] = block
        return low >= -128 and high < 128

    return narrow if all(map_tasks(convert, spans(len(codes), BLOCK_ROWS))) else np.asarray(codes)


def distinct_codes(codes: Column) -> np.ndarray:
    def in_block(rows: slice) -> np.ndarray:
        (block,), low, classes = compact([code_block(codes[rows])])
        counts = np.zeros(len(classes), np.int64)
        kernels.count_codes(block, low, counts)
        return classes[counts > 0]

    found = map_tasks(in_block, spans(len(codes), BLOCK_ROWS))
    return found[0] if len(found) == 1 else sorted_union(found)


def positions_in(known: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """Where each wanted value stands in the sorted array `known`, or -1."""
    if not len(known):
        return np.full(len(wanted), -1)
    at = np.minimum(np.searchsorted(known, wanted), len(known) - 1)
    return np.where(known[at] == wanted, at, -1)


class Indexer:
    """Turns codes into positions among `classes`, or -1. A class that no row can have is given as None."""

    def __init__(self, classes: list[int | None]) -> None:
        self._classes, self._identity = classes, classes == list(range(len(classes)))

    @functools.cached_property
    def _sorted(self) -> tuple[np.ndarray, np.ndarray]:
        coded = sorted((code, at) for at, code in enumerate(self._classes) if code is not None)
        return np.array([code for code, _ in coded], np.int64), np.array([at for _, at in coded] + [-1], np.int32)

    def __call__(self, codes: np.ndarray) -> np.ndarray:
        codes = code_block(codes)
        if self._identity and (ends := kernels.extremes(codes))[0] >= 0 and ends[1] < len(self._classes):
            return frozen(codes, np.uint8) if codes.dtype.kind == "b" else codes
        (block,), low, classes = compact([codes])
        known, positions = self._sorted
        return frozen(look_up(positions[positions_in(known, classes)], block, low))
