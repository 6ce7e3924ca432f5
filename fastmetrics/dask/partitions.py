"""Dask arrays and dataframe columns as blocks of whole rows."""

import itertools
import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import dask
import dask.array as da
import numpy as np

from .._inputs import checks
from .._inputs.columns import ArrayLike, as_column, is_sparse
from .tasks import Delayed, Task


class Blocks(NamedTuple):
    blocks: list[Delayed]
    sizes: list[Any]  # an unknown one is a task that counts the rows


def _count_rows(block: Any) -> int:
    return block.shape[0]


def blocks_of(values: Any, name: str) -> Blocks:
    """Graphs are left unoptimised, so that two columns of a shuffled dataframe come from the very same shuffle."""
    if isinstance(values, da.Array):
        if values.ndim == 0:
            raise TypeError(f"{name} must be an array of rows; got a Dask scalar.")
        if math.isnan(sum(values.shape[1:])):
            values = values.copy().compute_chunk_sizes()
        if math.prod(values.numblocks[1:]) > 1:
            values = values.rechunk(dict.fromkeys(range(1, values.ndim), -1))
        blocks, sizes = list(values.to_delayed(optimize_graph=False).ravel()), values.chunks[0]
    elif hasattr(values, "npartitions") and hasattr(values, "divisions"):
        blocks, sizes = values.to_delayed(optimize_graph=False), [math.nan] * values.npartitions
    else:
        raise TypeError(f"{name} must be a Dask array, series or dataframe; got {type(values).__name__}.")
    count = Task(_count_rows)
    return Blocks(blocks, [count(b) if math.isnan(size) else size for b, size in zip(blocks, sizes, strict=True)])


def with_sizes(*columns: Blocks) -> list[Blocks]:
    """Count the rows that need it, in one pass, and drop the blocks that have none."""
    counted = dask.compute(*(column.sizes for column in columns))
    return [
        Blocks(list(itertools.compress(column.blocks, sizes)), [size for size in sizes if size])
        for column, sizes in zip(columns, counted, strict=True)
    ]


def literal(value: Any) -> Delayed:
    """Data as a part of the graph. Unlike scattered data, it outlives the worker that holds it."""
    return Task(_local_data, value)()


def _local_data(value: Any) -> Any:
    return value


def rows_of(block: Any, rows: slice) -> Any:
    return getattr(block, "iloc", block)[rows]


class Partition(NamedTuple):
    """Rows that lie within one block of every column."""

    start: int
    blocks: list[Delayed]
    rows: dict[str, slice]  # by column, within its block


def aligned(columns: Mapping[str, ArrayLike]) -> list[Partition]:
    """Rows pair up by position. Every column is cut wherever one of them is, so no blocks need joining."""
    lazy = {name: blocks_of(values, name) for name, values in columns.items() if dask.is_dask_collection(values)}
    lazy = dict(zip(lazy, with_sizes(*lazy.values()), strict=True))
    local = {name: v.tocsr() if is_sparse(v) else as_column(v, name) for name, v in columns.items() if name not in lazy}
    starts = {name: np.cumsum([0, *(lazy[name].sizes if name in lazy else local[name].shape[:1])]) for name in columns}
    first = next(iter(columns))
    for name, own in starts.items():
        checks.require_same_length(range(starts[first][-1]), first, range(own[-1]), name)
    if not starts[first][-1]:
        raise ValueError(f"{first} is empty.")

    def locate(name: str, start: int, stop: int) -> tuple[Delayed, slice]:
        if name in local:
            return literal(local[name][start:stop]), slice(0, stop - start)
        at = int(starts[name].searchsorted(start, "right")) - 1
        return lazy[name].blocks[at], slice(start - int(starts[name][at]), stop - int(starts[name][at]))

    partitions = []
    for start, stop in itertools.pairwise(np.unique(np.concatenate(list(starts.values()))).tolist()):
        blocks, rows = zip(*(locate(name, start, stop) for name in columns), strict=True)
        partitions.append(Partition(start, list(blocks), dict(zip(columns, rows, strict=True))))
    return partitions
