"""The distance and the path of one pair."""

import functools
import math
from typing import NamedTuple

import numpy as np

from .._inputs.columns import ArrayLike
from .._inputs.series import channels_of, flat, series
from .._kernels.dtw.strips import make_measure_short, short_scratch_size
from .._runtime.jit import Compiled
from .long_pair import LongPair
from .options import Options, parse_options
from .problem import Problem, alone

_SHORT_WORK = 1 << 22  # up to this many cells, a distance is one kernel call


class Alignment(NamedTuple):
    """The result of `dtw_path`."""

    distance: float
    path: np.ndarray


@functools.lru_cache(maxsize=64)
def _short_kernel(options: Options, channels: int) -> Compiled:
    return make_measure_short(options.variant(channels))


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
    options = parse_options(window, itakura, cost, step, penalty, max_distance)
    x, y = series(x, "x"), series(y, "y")
    n, m, channels = len(x), len(y), channels_of(x)
    if channels == channels_of(y) and n * m * channels <= _SHORT_WORK and not progress:
        scratch = np.empty(short_scratch_size((n + m) * channels, channels))
        measure_short = _short_kernel(options, channels)
        distance = measure_short(flat(x), flat(y), channels, options.window, options.slope, options.penalty, scratch)
        if not math.isnan(distance):
            return distance if distance <= options.max_distance else math.inf
    problem = Problem(alone(x, "x"), alone(y, "y"), options)
    return float(problem.distances(LongPair(problem).last_column(progress)[-1:])[0])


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
    problem = Problem(alone(x, "x"), alone(y, "y"), options)
    costs, backwards = LongPair(problem).path(progress)
    distance = float(problem.distances(costs)[0])
    return Alignment(distance, (backwards[:0] if distance > options.max_distance else backwards[::-1]).copy())
