"""Many pairs: into the lanes where they fit, and tile by tile over a whole matrix."""

import math
from collections.abc import Callable

import numpy as np

from .._inputs.series import Collection
from .._kernels.dtw.pairs import make_align_pairs, scratch_for
from .._kernels.dtw.tiles import list_pairs
from .._runtime.progress import Progress
from .._runtime.threads import for_each, get_num_threads, spans
from .long_pair import LongPair, in_turn
from .problem import Problem

TASK_WORK = 1 << 26  # cells in one kernel call, at most
LEAST_TASK_WORK = 1 << 21  # less is not worth a thread
LONG_PAIR_WORK = 1 << 24  # a pair with more has the lanes to itself, or one set of lanes would take too long
_LONE_PAIR_WORK = 1 << 18  # so has one with this much, if there are too few pairs to fill the lanes
_FEW_PAIRS = 4
_TASKS_PER_THREAD = 6
_MOST_PAIRS = 1 << 16  # in a task, so that its lists stay in the cache
_NO_LIMITS, _NO_PATHS = np.empty(0), np.empty((0, 0, 2), np.int64)

Pairs = tuple[np.ndarray, np.ndarray, np.ndarray]  # indices into X, indices into Y, distances


def _length_range(group: Collection, chosen: np.ndarray) -> tuple[int, int]:
    if group.shortest == group.longest:
        return group.shortest, group.longest
    lengths = group.lengths[chosen]
    return int(lengths.min()), int(lengths.max())


def _shared_work(problem: Problem, xs: np.ndarray, ys: np.ndarray) -> int:
    """The most that any of these pairs can cost if they share lanes, which all visit each other's bands."""
    (least_n, n), (least_m, m) = _length_range(problem.X, xs), _length_range(problem.Y, ys)
    return problem.work(n, m, n - least_n + m - least_m)


def typical_work(problem: Problem) -> int:
    n, m = (int(group.offsets[-1]) // len(group) for group in (problem.X, problem.Y))
    return problem.work(n, m, (n - problem.X.shortest + m - problem.Y.shortest) // 4)


def align_in_lanes(
    problem: Problem, xs: np.ndarray, ys: np.ndarray, limits: np.ndarray = _NO_LIMITS, paths: np.ndarray = _NO_PATHS
) -> tuple[np.ndarray, float]:
    """The costs of pairs, in one kernel call, and the work done in pairs."""
    X, Y = problem.X, problem.Y
    n, m = _length_range(X, xs)[1], _length_range(Y, ys)[1]
    variant, costs = problem.variant._replace(traced=paths is not _NO_PATHS), np.empty(len(xs))
    scratch = scratch_for(variant, problem.dtype, X.channels, n, m)
    x, y = (X.values, X.offsets), (Y.values, Y.offsets)
    return costs, make_align_pairs(variant)(x, y, xs, ys, problem.terms, limits, m, scratch, costs, paths)


def measure(
    problem: Problem, xs: np.ndarray, ys: np.ndarray, within: np.ndarray | None = None
) -> tuple[np.ndarray, float]:
    """The distances of any number of pairs, and the work done in pairs. One above `within` may be infinite."""
    if len(xs) == 0:
        return np.empty(0, problem.dtype), 0.0
    is_lone = len(xs) <= _FEW_PAIRS and within is None and problem.dtype == np.float64
    most, lanes = _LONE_PAIR_WORK if is_lone else LONG_PAIR_WORK, problem.variant.lanes
    if within is None and problem.options.max_distance < math.inf and problem.variant.abandons:
        within = np.full(len(xs), problem.options.max_distance)
    costs, work, done = np.empty(len(xs)), _shared_work(problem, xs, ys), []

    def run(part: slice) -> None:
        if work <= most or _shared_work(problem, xs[part], ys[part]) <= most:
            limits = _NO_LIMITS if within is None else problem.limits(within[part])
            costs[part], pairs = align_in_lanes(problem, xs[part], ys[part], limits)
            done.append(pairs)
        elif part.stop - part.start > 1:
            in_turn(run, [slice(pair, pair + 1) for pair in range(part.start, part.stop)])
        else:
            costs[part] = LongPair(problem, xs[part.start], ys[part.start]).last_column()[-1]
            done.append(1)

    in_turn(run, spans(len(xs), max(TASK_WORK // (work * lanes), 1) * lanes))
    return problem.distances(costs), sum(done)


def pairs_per_task(problem: Problem, pairs: int) -> int:
    """Enough to fill the lanes and outweigh Python, few enough to keep all threads busy."""
    work, lanes = typical_work(problem), problem.variant.lanes
    if problem.work(problem.X.shortest, problem.Y.shortest) > LONG_PAIR_WORK:
        return 1
    share = pairs * work
    if share > LEAST_TASK_WORK:
        share //= _TASKS_PER_THREAD * get_num_threads()
    wanted = min(min(max(share, LEAST_TASK_WORK), TASK_WORK) // work, _MOST_PAIRS)
    return max(wanted // lanes, 1) * lanes


def for_each_tile(problem: Problem, triangle: bool, progress: bool | None, write: Callable[[Pairs], None]) -> None:
    """Measure all pairs, or each pair of X once, and hand each tile to `write` on the thread that measured it."""
    X, Y, lanes = problem.X, problem.Y, problem.variant.lanes
    total = len(X) * (len(X) - 1) // 2 if triangle else len(X) * len(Y)
    # Series of like length share the lanes, longest first. The parallelogram is not quite symmetric: there i < j.
    by_length = not (triangle and problem.options.slope)
    x_order, y_order = (
        np.argsort(-each.lengths, kind="stable") if by_length else np.arange(len(each)) for each in (X, Y)
    )
    size = pairs_per_task(problem, total)
    columns = min(max(max(math.isqrt(size), size // len(X)) // lanes * lanes, lanes), size, len(Y))
    rows = min(size // columns, len(X))
    across = -(-len(Y) // columns)

    def run(tile: int) -> int:
        top, left = tile // across * rows, tile % across * columns
        above = left - top if triangle else rows
        if above + columns <= 1:
            return 0
        xs, ys = np.empty((2, rows * columns), np.int64)
        count = list_pairs(x_order[top : top + rows], y_order[left : left + columns], above, lanes, xs, ys)
        write((xs[:count], ys[:count], measure(problem, xs[:count], ys[:count])[0]))
        return count

    with Progress(progress, total, "DTW") as bar:
        for_each(run, range(-(-len(X) // rows) * across), bar.advance)
