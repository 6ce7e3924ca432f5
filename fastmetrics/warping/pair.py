"""The distance and the path of one pair."""

import functools
import math
from typing import NamedTuple

import numpy as np

from .._inputs.columns import ArrayLike
from .._inputs.series import channels_of, flat, series
from .._kernels.dtw.strips import make_measure_short, short_moves_size, short_scratch_size
from .._runtime.jit import Compiled
from .long_pair import NO_MOVES, LongPair
from .options import Options, parse_options
from .problem import Problem, alone

Array = np.ndarray

_SHORT_WORK = 1 << 22  # up to this many cells, a pair is one kernel call
_NO_PATH = np.empty((0, 2), np.int64)


class Alignment(NamedTuple):
    """The result of `dtw_path`."""

    distance: float
    path: np.ndarray


@functools.lru_cache(maxsize=64)
def _short_kernel(options: Options, channels: int, traced: bool) -> Compiled:
    return make_measure_short(options.variant(channels)._replace(traced=traced))


def _align(x: ArrayLike, y: ArrayLike, options: Options, traced: bool, progress: bool | None) -> tuple[float, Array]:
    """The distance and, if `traced`, the path backwards."""
    x, y = series(x, "x"), series(y, "y")
    n, m, channels, moves, path = len(x), len(y), channels_of(x), NO_MOVES, _NO_PATH
    moves_size = short_moves_size(n, m, options.window) if traced else 0
    if channels == channels_of(y) and max(n * m * channels, moves_size) <= _SHORT_WORK and not progress:
        scratch = np.empty(short_scratch_size((n + m) * channels, channels))
        if traced:
            moves, path = np.empty(moves_size, np.uint32), np.empty((n + m - 1, 2), np.int64)
        distance, points = _short_kernel(options, channels, traced)(
            flat(x), flat(y), channels, options.window, options.slope, options.penalty, scratch, moves, path
        )
        if not math.isnan(distance):
            return distance if distance <= options.max_distance else math.inf, path[:points]
    problem = Problem(alone(x, "x"), alone(y, "y"), options)
    costs, path = LongPair(problem).path(progress) if traced else (LongPair(problem).last_column(progress)[-1:], path)
    return float(problem.distances(costs)[0]), path


def dtw(
    x: ArrayLike,
    y: ArrayLike,
    *,
    window: int | None = None,
    itakura: float | None = None,
    cost: str = "squared",
    step: str = "symmetric1",
    penalty: float = 0.0,
    max_distance: float | None = None,
    progress: bool | None = None,
) -> float:
    """Compute the dynamic time warping distance between two series.

    Parameters
    ----------
    x, y : array-like of shape (time,) or (time, channels)
        Their lengths may differ. Channels share one path.
    window : int, optional
        A path keeps to ``|i - j| <= window``, widened on one side by the difference in length.
    itakura : float, optional
        A path keeps to the parallelogram with this largest slope, at least 1.
    cost : {"squared", "absolute"}
        The root of the summed squared differences, or the sum of Euclidean distances between points.
    step : {"symmetric1", "symmetric2"}
        With "symmetric2" a point reached by a diagonal step counts twice.
    penalty : float
        Added to the accumulated cost, before any root, for each step off the diagonal.
    max_distance : float, optional
        A greater distance is returned as infinity.
    progress : bool, optional
        Whether to show a bar. By default one appears after two seconds, on a terminal or in a notebook.

    Returns
    -------
    float

    Examples
    --------
    >>> import fastmetrics as fm
    >>> fm.dtw([0, 4, 0, 0], [0, 0, 4, 0])
    0.0
    >>> fm.dtw([0, 4, 0, 0], [0, 0, 4, 0], window=0, cost="absolute")
    8.0
    """
    return _align(x, y, parse_options(window, itakura, cost, step, penalty, max_distance), False, progress)[0]


def dtw_path(
    x: ArrayLike,
    y: ArrayLike,
    *,
    window: int | None = None,
    itakura: float | None = None,
    cost: str = "squared",
    step: str = "symmetric1",
    penalty: float = 0.0,
    max_distance: float | None = None,
    progress: bool | None = None,
) -> Alignment:
    """Find the cheapest alignment of two series, without holding the whole table of costs.

    The path is traced from its end. Where steps back cost the same it takes the diagonal one, else the one in `x`.

    Parameters
    ----------
    x, y : array-like of shape (time,) or (time, channels)
    window, itakura, cost, step, penalty, max_distance, progress
        As in `dtw`.

    Returns
    -------
    distance : float
    path : ndarray of shape (points, 2)
        Indices into `x` and `y`, from (0, 0) to their ends. It is empty beyond `max_distance`.

    Examples
    --------
    >>> import fastmetrics as fm
    >>> alignment = fm.dtw_path([0, 4, 0], [0, 0, 4, 1])
    >>> alignment.distance, alignment.path.tolist()
    (1.0, [[0, 0], [0, 1], [1, 2], [2, 3]])
    """
    options = parse_options(window, itakura, cost, step, penalty, max_distance)
    distance, backwards = _align(x, y, options, True, progress)
    return Alignment(distance, (backwards[:0] if distance > options.max_distance else backwards[::-1]).copy())
