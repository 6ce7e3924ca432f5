"""A large array of floats as the lines along its last axis, which kernels read in place wherever they can."""

import math
import sys
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import as_strided

from .._inputs.columns import EVERYTHING, FLOAT32, FLOAT64, ArrayLike, Column, LazyColumn, floats, frozen, numbers
from .._kernels.widening import BFLOAT16_BITS, FLOAT16_BITS
from .base import CHUNK_VALUES, Array

_IN_PLACE_VALUES = 1 << 22  # for one kernel call; a block that must be copied is smaller, to stay in the cache
_KERNEL_TYPES: dict[np.dtype, np.dtype] = {np.dtype(np.float16): FLOAT16_BITS, FLOAT32: FLOAT32, FLOAT64: FLOAT64}


def _bfloat16_bits(values: ArrayLike) -> Array | None:
    if (torch := sys.modules.get("torch")) and isinstance(values, torch.Tensor) and values.dtype is torch.bfloat16:
        return values.detach().view(torch.int16).numpy()
    return None


def _from_bfloat16(bits: Array) -> Array:
    return (bits.astype(np.int32) << 16).view(np.float32)


class Lines:
    """Lines are numbered in C order over the other axes. `column` is the array as the input layer sees it."""

    def __init__(self, column: Column, bfloat16_bits: Array | None = None) -> None:
        self.column, self._is_bits = column, bfloat16_bits is not None
        self._stored = column if bfloat16_bits is None else bfloat16_bits
        self.count, self.length = math.prod(column.shape[:-1]), column.shape[-1]
        self._flat = self._span()
        self.block_values = CHUNK_VALUES if self._flat is None else _IN_PLACE_VALUES

    @classmethod
    def of(cls, values: ArrayLike, name: str) -> "Lines":
        return cls(numbers(values, name), _bfloat16_bits(values))

    def _span(self) -> Array | None:
        """All memory from the first value to the last, if each line is contiguous and of a type that kernels read."""
        array = self._stored
        dtype = BFLOAT16_BITS if self._is_bits else _KERNEL_TYPES.get(array.dtype)
        if dtype is None or isinstance(array, LazyColumn) or not array.flags.aligned:
            return None
        if array.flags.c_contiguous:
            return frozen(array.ravel().view(dtype))
        size = array.itemsize
        if array.strides[-1] != size or any(stride < 0 or stride % size for stride in array.strides):
            return None
        reach = sum((count - 1) * stride for count, stride in zip(array.shape, array.strides, strict=True))
        return frozen(as_strided(array, (reach // size + 1,), (size,)).view(dtype))

    def _index(self, lines: slice) -> tuple[Any, ...]:
        return np.unravel_index(np.arange(lines.start, lines.stop), self.column.shape[:-1])

    def read(self, lines: slice, part: slice = EVERYTHING) -> Array:
        """A `part` of each of these lines, as a matrix of plain numbers."""
        array = self._stored
        if array.ndim == 2:
            block = array[lines][:, part]
        elif isinstance(array, LazyColumn):
            block = flat_part(array, lines, self.length)[:, part]
        else:
            block = array[(*self._index(lines), part)]
        return _from_bfloat16(block) if self._is_bits else block

    def block(self, lines: slice, part: slice = EVERYTHING) -> tuple[Array, Array, int]:
        """For a kernel: a flat array, where in it the `part` of each line starts, and the length of that part."""
        first, last, _ = part.indices(self.length)
        array, length = self._stored, last - first
        if self._flat is None or isinstance(array, LazyColumn):
            copy = floats(self.read(lines, part)).reshape(-1)
            return copy, np.arange(0, len(copy), length), length
        if array.flags.c_contiguous:
            return (
                self._flat,
                np.arange(lines.start * self.length + first, lines.stop * self.length, self.length),
                length,
            )
        steps = (stride // array.itemsize for stride in array.strides[:-1])
        starts = sum(index * step for index, step in zip(self._index(lines), steps, strict=True))
        return self._flat, np.add(starts, first), length


def flat_part(column: Column, items: slice, *item_shape: int) -> Array:
    """``column.reshape(-1, *item_shape)[items]``, which converts or copies only the rows that hold those items."""
    if column.ndim == 1 + len(item_shape):
        return column[items]
    per_row = math.prod(column.shape[1:]) // math.prod(item_shape)
    first, skipped = divmod(items.start, per_row)
    rows = column[first : -(-items.stop // per_row)]
    return rows.reshape(-1, *item_shape)[skipped : skipped + items.stop - items.start]
