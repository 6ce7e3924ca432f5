"""The average of series under DTW."""

from collections.abc import Callable
from typing import Any

import numpy as np

from .._inputs.checks import integer, require_weights
from .._inputs.columns import ArrayLike, frozen, vector
from .._inputs.series import Collection, collection, stacked
from .._kernels.dtw.average import add_along_paths
from .._runtime.progress import Progress
from .._runtime.threads import for_each, spans
from .batches import align_in_lanes
from .long_pair import LongPair
from .options import Options, parse_options
from .problem import Problem, alone, checked_peak, peak_of

_MEDOID_SAMPLE = 24
_TASK_CELLS = 1 << 22  # also the largest grid whose moves are held whole
_TASK_SERIES = 16  # or a multiple. It fills the lanes of any CPU, so sums are grouped alike on all.


def _checked_weights(weights: ArrayLike | None, count: int) -> np.ndarray:
    if weights is None:
        return frozen(np.ones(count))
    given = np.asarray(vector(weights, "weights"), np.float64)
    if len(given) != count:
        raise ValueError(f"X has {count} series but weights has {len(given)} entries. They must pair up.")
    require_weights(given, "weights")
    if not given.any():
        raise ValueError("weights must not all be zero.")
    return frozen(given / given.max())


def _for_each_path(
    problem: Problem,
    xs: np.ndarray,
    ys: np.ndarray,
    use: Callable[[slice, np.ndarray, np.ndarray], Any],
    collect: Callable,
) -> None:
    """Hand `use` the costs and backward paths of some pairs at a time, and `collect` its results in order."""
    n, m = problem.X.longest, problem.Y.longest
    cells = n * m * problem.Y.channels

    def align(part: slice) -> Any:
        if cells > _TASK_CELLS:
            costs, path = LongPair(problem, xs[part.start], ys[part.start]).path()
            return use(part, costs, path[None])
        paths = np.empty((part.stop - part.start, n + m - 1, 2), np.int64)
        return use(part, align_in_lanes(problem, xs[part], ys[part], paths=paths)[0], paths)

    size = 1 if cells > _TASK_CELLS else max(_TASK_CELLS // (max(cells, 1024) * _TASK_SERIES), 1) * _TASK_SERIES
    for_each(align, spans(len(xs), size), collect)


def _medoid(X: Collection, weights: np.ndarray, options: Options) -> np.ndarray:
    """Of evenly spaced series, the one with the least weighted sum of squared distances to the others."""
    counted = np.flatnonzero(weights)
    size = min(len(counted), _MEDOID_SAMPLE)
    chosen = counted[np.arange(size) * len(counted) // size]
    sample = collection([X[index] for index in chosen], "X")
    problem, squares = Problem(sample, sample, options), np.zeros((size, size))
    problem.require_paths()

    xs, ys = np.ascontiguousarray(np.triu_indices(size, 1))

    def write(part: slice, costs: np.ndarray, _: np.ndarray) -> None:
        squares[xs[part], ys[part]] = squares[ys[part], xs[part]] = costs

    # The paths go unused, but leaving them out would mean compiling a second kernel.
    _for_each_path(problem, xs, ys, write, lambda _: None)
    return sample[int((squares * weights[chosen]).sum(1).argmin())]


def _improved(problem: Problem, members: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Align `members` of Y to the average in X, and move each of its points to the mean of what it was matched to."""
    Y, terms = problem.Y, problem.terms
    totals = np.zeros((problem.X.longest, Y.channels + 1))

    def add_up(part: slice, _: np.ndarray, paths: np.ndarray) -> np.ndarray:
        sums = np.zeros_like(totals)
        add_along_paths(Y.values, Y.offsets, members[part], weights, paths, terms, problem.options.doubled, sums)
        return sums

    _for_each_path(problem, np.zeros_like(members), members, add_up, lambda sums: np.add(totals, sums, out=totals))
    return totals[:, :-1] / totals[:, -1:] / problem.terms.scale


def dtw_barycenter(
    X: ArrayLike,
    *,
    init: ArrayLike | None = None,
    weights: ArrayLike | None = None,
    max_iter: int = 30,
    window: int | None = None,
    itakura: float | None = None,
    step: str = "symmetric1",
    penalty: float = 0.0,
    progress: bool | None = None,
) -> np.ndarray:
    """Average series by DTW barycenter averaging (DBA), for the squared cost.

    No round raises the weighted sum of squared distances to the average. The result is a local minimum of that sum.

    Parameters
    ----------
    X : collection of series, as in `dtw_matrix`
    init : array-like of shape (time,) or (time, channels), optional
        The series to start from, which sets the length. By default the medoid of 24 evenly spaced series of `X`.
    weights : array-like of shape (len(X),), optional
    max_iter : int
        The most rounds. They end sooner if the average stops changing.
    window, itakura, step, penalty, progress
        As in `dtw`.

    Returns
    -------
    ndarray of shape (time,) for one channel, else (time, channels)

    Examples
    --------
    >>> import fastmetrics as fm
    >>> fm.dtw_barycenter([[0, 4, 0, 0], [0, 0, 6, 0]])
    array([0., 5., 0., 0.])
    """
    options = parse_options(window, itakura, "squared", step, penalty, None)
    rounds, group = integer(max_iter, "max_iter", 0), collection(X, "X")
    shares, peak = _checked_weights(weights, len(group)), checked_peak(group)
    average = _medoid(group, shares, options) if init is None else alone(init, "init")[0]
    peak = max(peak, peak_of(stacked(average[None], "init").values))
    members = np.flatnonzero(shares)
    members = members[np.argsort(group.lengths[members], kind="stable")]

    def problem() -> Problem:
        return Problem(stacked(average[None], "init"), group, options, peak=peak)

    problem().require_paths((len(average), length) for length in group.lengths[members].tolist())
    with Progress(progress, rounds, "DBA") as bar:
        for _ in range(rounds):
            previous, average = average, _improved(problem(), members, shares)
            bar.advance()
            if np.array_equal(previous, average):
                break
    return np.array(average[:, 0] if group.channels == 1 else average)
