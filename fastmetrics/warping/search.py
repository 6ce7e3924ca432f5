"""The best matches of a query in a long series."""

import math
from typing import NamedTuple

import numpy as np

from .._inputs import series as inputs
from .._inputs.checks import flag, integer
from .._inputs.columns import ArrayLike, Column
from .._runtime.threads import map_tasks, spans
from .elastic import ElasticSearch
from .options import parse_options
from .problem import SCAN_VALUES, alone, peak_of
from .sliding import SlidingSearch


class Matches(NamedTuple):
    """The result of `dtw_search`."""

    start: np.ndarray
    stop: np.ndarray
    distance: np.ndarray


def _checked_peak(series: Column) -> float:
    """Read a series that may not fit in memory, a block at a time."""
    blocks = spans(len(series), max(SCAN_VALUES // inputs.channels_of(series), 1))
    peak = max(map_tasks(lambda rows: peak_of(inputs.flat(series[rows])), blocks))
    if peak == math.inf:
        inputs.require_finite_series(series, "series")
    return peak


def dtw_search(
    query: ArrayLike,
    series: ArrayLike,
    *,
    k: int = 1,
    normalize: bool = True,
    elastic: bool = False,
    window: int | None = None,
    itakura: float | None = None,
    cost: str = "squared",
    step: str = "symmetric1",
    penalty: float = 0.0,
    max_distance: float | None = None,
    progress: bool | None = None,
) -> Matches:
    """Find the stretches of a long series that are most like a query.

    Matches are picked best first, each from what earlier ones leave free. Ties go to the one that ends first.

    Parameters
    ----------
    query : array-like of shape (time,) or (time, channels)
    series : array-like of shape (time,) or (time, channels)
        It is read a block at a time, so it may be a memory map.
    k : int
        The most matches to return. There are fewer if no more fit, or lie within `max_distance`.
    normalize : bool
        Compare z-scores: each channel of the query and of each window gets mean 0 and variance 1, or zeros if flat.
    elastic : bool
        Let a match have any length, not just the query's. This needs ``normalize=False``, and takes no `window`,
        `itakura` or `step`.
    window, itakura, cost, step, penalty, max_distance, progress
        As in `dtw`.

    Returns
    -------
    start, stop, distance : ndarray of shape (matches,)
        Match i is ``series[start[i]:stop[i]]``.

    Examples
    --------
    >>> import fastmetrics as fm
    >>> fm.dtw_search([0, 1, 0], [5, 5, 5, 9, 5, 4, 3]).start
    array([2])
    >>> fm.dtw_search([1, 2, 3], [9, 1, 2, 2, 2, 3, 9], normalize=False, elastic=True)
    Matches(start=array([1]), stop=array([6]), distance=array([0.]))
    """
    options = parse_options(window, itakura, cost, step, penalty, max_distance)
    k = integer(k, "k", 1)
    flag(normalize, "normalize")
    flag(elastic, "elastic")
    if elastic and normalize:
        raise ValueError("elastic=True needs normalize=False: a match's mean is not known before its length is.")
    if elastic and (window is not None or itakura is not None or options.doubled):
        raise ValueError("elastic=True takes no window, itakura or step: a match of any length has no diagonal.")
    pattern, long = alone(query, "query"), inputs.series(series, "series")
    inputs.require_same_channels(pattern.channels, "query", inputs.channels_of(long), "series")
    if not elastic and pattern.longest > len(long):
        raise ValueError(f"query has {pattern.longest} points, more than the {len(long)} of the series to search in.")
    options.band(pattern.longest, pattern.longest)
    peak = max(peak_of(pattern.values), _checked_peak(long))
    if elastic:
        found = ElasticSearch(pattern, long, peak, options).matches(k, progress)
    else:
        found = SlidingSearch(pattern, long, peak, options, bool(normalize)).matches(k, progress)
    distances, starts, stops = zip(*found, strict=True) if found else ((), (), ())
    return Matches(np.array(starts, np.int64), np.array(stops, np.int64), np.array(distances, np.float64))
