"""Distances between the series of collections."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from .._inputs.checks import flag
from .._inputs.columns import FLOAT32, FLOAT64, ArrayLike
from .._inputs.series import collection
from .._kernels.dtw.tiles import write_condensed, write_square
from .._runtime.limits import allocate
from .._runtime.progress import Progress
from .._runtime.threads import for_each, spans
from .batches import Pairs, for_each_tile, measure, pairs_per_task
from .options import parse_options
from .problem import Problem


def precision(dtype: DTypeLike) -> np.dtype:
    if np.dtype(dtype) not in (FLOAT32, FLOAT64):
        raise ValueError(f"dtype must be float64 or float32; got {np.dtype(dtype)}.")
    return np.dtype(dtype)


def _destination(out: Any, shape: tuple[int, ...], problem: Problem) -> np.ndarray:
    if out is None:
        way_out = "Pass a memory map as out=, or use dtw_neighbors if only the nearest series matter."
        return allocate(shape, problem.dtype, what="A distance matrix", way_out=way_out)
    if not isinstance(out, np.ndarray):
        raise TypeError(f"out must be a NumPy array or memory map; got {type(out).__name__}.")
    if out.shape != shape or out.dtype != problem.dtype:
        raise ValueError(f"out must have shape {shape} and dtype {problem.dtype}; got {out.shape} and {out.dtype}.")
    if not (out.flags.writeable and out.flags.aligned):
        raise ValueError("out must be writable and aligned.")
    if any(np.may_share_memory(out, group.values) for group in (problem.X, problem.Y)):
        raise ValueError("out must not share memory with the series.")
    return np.asarray(out)


def dtw_matrix(
    X: ArrayLike,
    Y: ArrayLike | None = None,
    *,
    condensed: bool = False,
    out: np.ndarray | None = None,
    dtype: DTypeLike = np.float64,
    window: int | None = None,
    itakura: float | None = None,
    cost: str = "squared",
    step: str = "symmetric1",
    penalty: float = 0.0,
    max_distance: float | None = None,
    progress: bool | None = None,
) -> np.ndarray:
    """Compute the DTW distance from every series of `X` to every series of `Y`.

    Parameters
    ----------
    X : array-like of shape (series, time) or (series, time, channels), or a list of series of any lengths
    Y : like `X`, optional
        Without it, each pair within `X` is computed once.
    condensed : bool
        Return only the pairs i < j within `X`, flat and in the order that scipy's ``linkage`` takes.
    out : ndarray, optional
        Where to write, such as a memory map. It must have the result's shape and `dtype`.
    dtype : {float64, float32}
        With float32 the series are rounded to it, and twice as many pairs are computed at once.
    window, itakura, cost, step, penalty, max_distance, progress
        As in `dtw`.

    Returns
    -------
    ndarray of shape (len(X), len(Y)), or (len(X) * (len(X) - 1) / 2,) if condensed

    Examples
    --------
    >>> import fastmetrics as fm
    >>> fm.dtw_matrix([[0, 1, 2], [0, 0, 1, 2], [0, 1, 5]])
    array([[0., 0., 3.],
           [0., 0., 3.],
           [3., 3., 0.]])
    """
    options = parse_options(window, itakura, cost, step, penalty, max_distance)
    flag(condensed, "condensed")
    if condensed and Y is not None:
        raise ValueError("condensed=True holds the distances within X, so Y must be left out.")
    rows = collection(X, "X")
    problem = Problem(rows, rows if Y is None else collection(Y, "Y"), options, precision(dtype))
    count = len(rows)
    result = _destination(out, (count * (count - 1) // 2,) if condensed else (count, len(problem.Y)), problem)
    problem.require_paths()

    def write(pairs: Pairs) -> None:
        xs, ys, distances = pairs
        if condensed:
            write_condensed(xs, ys, distances, count, result)
        else:
            write_square(xs, ys, distances, result)
            if Y is None:
                write_square(ys, xs, distances, result)

    for_each_tile(problem, Y is None, progress, write=write)
    if Y is None and not condensed:
        np.fill_diagonal(result, 0)
    return result if out is None else out


def dtw_paired(
    X: ArrayLike,
    Y: ArrayLike,
    *,
    dtype: DTypeLike = np.float64,
    window: int | None = None,
    itakura: float | None = None,
    cost: str = "squared",
    step: str = "symmetric1",
    penalty: float = 0.0,
    max_distance: float | None = None,
    progress: bool | None = None,
) -> np.ndarray:
    """Compute the DTW distance from each ``X[i]`` to ``Y[i]``, such as from forecasts to outcomes.

    Parameters
    ----------
    X, Y : collections with the same number of series, as in `dtw_matrix`
    dtype : {float64, float32}
        As in `dtw_matrix`.
    window, itakura, cost, step, penalty, max_distance, progress
        As in `dtw`.

    Returns
    -------
    ndarray of shape (len(X),)

    Examples
    --------
    >>> import fastmetrics as fm
    >>> fm.dtw_paired([[0, 1, 2], [5, 5]], [[0, 0, 1, 2], [5, 7]])
    array([0., 2.])
    """
    options = parse_options(window, itakura, cost, step, penalty, max_distance)
    first, second = collection(X, "X"), collection(Y, "Y")
    if len(first) != len(second):
        raise ValueError(f"X has {len(first)} series but Y has {len(second)}. They must pair up.")
    problem = Problem(first, second, options, precision(dtype))
    problem.require_paths(zip(map(int, first.lengths), map(int, second.lengths), strict=True))
    order, result = np.lexsort((-second.lengths, -first.lengths)), np.empty(len(first), problem.dtype)

    def run(part: slice) -> int:
        chosen = order[part]
        result[chosen] = measure(problem, chosen, chosen)[0]
        return len(chosen)

    with Progress(progress, len(order), "DTW") as bar:
        for_each(run, spans(len(order), pairs_per_task(problem, len(order))), bar.advance)
    return result
