"""DTW between collections, a block of series at a time."""

import inspect
import itertools
from collections.abc import Callable
from typing import Any

import dask
import dask.array as da
import numpy as np
from numpy.typing import DTypeLike

from .._inputs import checks
from .._inputs.columns import ArrayLike
from .._inputs.series import collection
from .._runtime.threads import spans
from ..warping import matrix, neighbors
from ..warping.neighbors import Neighbors
from ..warping.options import parse_options
from .partitions import Blocks, blocks_of, literal, rows_of, with_sizes
from .tasks import Delayed, Task, reduced

_REHEARSED_SERIES = slice(0, 64)


def _series_blocks(values: ArrayLike, name: str, size: int) -> Blocks:
    """Blocks of at most `size` series."""
    if not dask.is_dask_collection(values):
        group = collection(values, name)
        cuts = spans(len(group), size)
        if group.shortest == group.longest:
            stacked = group.values.reshape(len(group), group.longest, group.channels)
            parts: list[Any] = [stacked[cut] for cut in cuts]
        else:
            parts = [[group[i] for i in range(cut.start, cut.stop)] for cut in cuts]
        return Blocks([literal(part) for part in parts], [len(part) for part in parts])
    (whole,) = with_sizes(blocks_of(values, name))
    if not whole.sizes:
        raise ValueError(f"{name} is empty: it holds no series.")
    pieces = [(block, cut) for block, count in zip(*whole, strict=True) for cut in spans(count, size)]
    return Blocks([Task(rows_of, rows=cut)(block) for block, cut in pieces], [c.stop - c.start for _, c in pieces])


def _checked(options: dict[str, Any]) -> dict[str, Any]:
    """Refuse bad options now, not on a worker."""
    parameters = inspect.signature(matrix.dtw_matrix).parameters
    defaults = {name: parameters[name].default for name in inspect.signature(parse_options).parameters}
    if unknown := options.keys() - defaults.keys():
        raise TypeError(f"There is no option {', '.join(sorted(unknown))} here, only {', '.join(defaults)}.")
    parse_options(**defaults | options)
    return options


def _rehearse(function: Callable, *blocks: Any, **options: Any) -> None:
    """Run the kernels on one worker, so that the others find them in the disk cache instead of all compiling."""
    function(*(rows_of(block, _REHEARSED_SERIES) for block in blocks), **options, progress=False)


def _distances(starts: tuple[int, int], _: None, *blocks: Any, **options: Any) -> np.ndarray:
    return _located(starts, matrix.dtw_matrix, *blocks, **options)


def _located(starts: tuple[int, int], function: Callable, *blocks: Any, **options: Any) -> Any:
    try:
        return function(*blocks, **options, progress=False)
    except ValueError as error:
        raise ValueError(f"{error} In this block, series count from {starts[0]} and from {starts[1]}.") from error


def _starts(blocks: Blocks) -> list[int]:
    return [0, *itertools.accumulate(blocks.sizes)]


def dtw_matrix(
    X: ArrayLike, Y: ArrayLike | None = None, *, block_size: int = 1024, dtype: DTypeLike = np.float64, **options: Any
) -> Any:
    """The DTW distance from every series of `X` to every series of `Y`, as a lazy Dask array.

    Parameters
    ----------
    X : Dask array of shape (series, time) or (series, time, channels), or any collection of series
    Y : like `X`, optional
        Without it, each block is computed once and mirrored.
    block_size : int, default 1024
        The most series on each side of a block. Smaller chunks of a Dask array are kept.
    dtype : {float64, float32}
        As in `fastmetrics.dtw_matrix`.
    **options
        ``window``, ``itakura``, ``cost``, ``step``, ``penalty`` and ``max_distance``, as in `fastmetrics.dtw`.

    Returns
    -------
    dask.array.Array of shape (len(X), len(Y))

    Examples
    --------
    >>> import fastmetrics.dask
    >>> distances = fastmetrics.dask.dtw_matrix([[0, 1, 2], [0, 0, 1, 2], [0, 1, 5]], block_size=2)
    >>> distances.chunks
    ((2, 1), (2, 1))
    >>> distances[2].compute()
    array([3., 3., 0.])
    """
    options = _checked(options) | {"dtype": matrix.precision(dtype)}
    size = checks.integer(block_size, "block_size", 1)
    rows = _series_blocks(X, "X", size)
    columns = rows if Y is None else _series_blocks(Y, "Y", size)
    ready = Task(_rehearse, matrix.dtw_matrix, **options)(rows.blocks[0], columns.blocks[0])
    tops, lefts = _starts(rows), _starts(columns)
    grid: list[list[Any]] = [[None] * len(columns.sizes) for _ in rows.sizes]
    for i, j in itertools.product(range(len(rows.sizes)), range(len(columns.sizes))):
        if Y is None and j < i:
            grid[i][j] = grid[j][i].T
            continue
        sides = [rows.blocks[i]] if Y is None and i == j else [rows.blocks[i], columns.blocks[j]]
        block = Task(_distances, (tops[i], lefts[j]), **options)(ready, *sides)
        grid[i][j] = da.from_delayed(block, (rows.sizes[i], columns.sizes[j]), options["dtype"])
    return da.block(grid)


def _nearest(starts: tuple[int, int], k: int, nobody: int, _: None, *blocks: Any, **options: Any) -> Neighbors:
    count = len(blocks[1])
    distances, indices = _located(starts, neighbors.dtw_neighbors, *blocks, k=min(k, count), **options)
    return Neighbors(distances, np.where(indices == count, nobody, indices + starts[1]))


def _best(k: int, *found: Neighbors) -> Neighbors:
    distances, indices = (np.concatenate(side, axis=1) for side in zip(*found, strict=True))
    order = np.lexsort((indices, distances))[:, :k]
    return Neighbors(np.take_along_axis(distances, order, 1), np.take_along_axis(indices, order, 1))


def dtw_neighbors(
    queries: ArrayLike, candidates: ArrayLike, *, k: int = 1, block_size: int = 16_384, **options: Any
) -> Neighbors:
    """Find each query's k nearest candidates, exactly, with the candidates spread over the workers.

    Parameters
    ----------
    queries, candidates : Dask arrays or other collections of series, as in `dtw_matrix`
    k : int
    block_size : int, default 16,384
        The most queries and the most candidates in a task. Each task prunes on its own, so large ones prune best.
    **options
        ``window``, ``itakura``, ``cost``, ``step``, ``penalty`` and ``max_distance``, as in `fastmetrics.dtw`.

    Returns
    -------
    distances, indices : ndarray of shape (len(queries), k)
        As in `fastmetrics.dtw_neighbors`.

    Examples
    --------
    >>> import dask.array as da
    >>> import fastmetrics.dask
    >>> candidates = da.from_array([[3, 3, 3], [0, 2, 0], [0, 1, 0]], chunks=(2, 3))
    >>> fastmetrics.dask.dtw_neighbors([[0, 2, 2, 0]], candidates, k=2).indices
    array([[1, 2]])
    """
    options, k, size = _checked(options), checks.integer(k, "k", 1), checks.integer(block_size, "block_size", 1)
    asking, offered = _series_blocks(queries, "queries", size), _series_blocks(candidates, "candidates", size)
    *lefts, count = _starts(offered)
    if k > count:
        raise ValueError(f"k is {k}, but each query has only {count} candidates.")
    ready = Task(_rehearse, neighbors.dtw_neighbors, **options)(asking.blocks[0], offered.blocks[0])

    def search(top: int, block: Delayed) -> Delayed:
        sides = zip(lefts, offered.blocks, strict=True)
        found = [Task(_nearest, (top, left), k, count, **options)(ready, block, own) for left, own in sides]
        return reduced(Task(_best, k), found)

    found = dask.compute(*map(search, _starts(asking), asking.blocks))
    return Neighbors(*(np.concatenate(side) for side in zip(*found, strict=True)))
