"""Many pairs: into the lanes where they fit, and tile by tile over a whole matrix."""

import math
from collections.abc import Callable

import numpy as np

from .._kernels.dtw.pairs import make_align_pairs, scratch_for
from .._kernels.dtw.tiles import list_pairs
from .._runtime.progress import Progress
from .._runtime.threads import for_each, get_num_threads, spans
from .long_pair import LongPair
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


def align_in_lanes(
    problem: Problem, xs: np.ndarray, ys: np.ndarray, limits: np.ndarray = _NO_LIMITS, paths: np.ndarray = _NO_PATHS
) -> tuple[np.ndarray, float]:
    """The costs of pairs, in one kernel call, and the work done in pairs."""
    X, Y = problem.X, problem.Y
    n = X.longest if X.shortest == X.longest else int(X.lengths[xs].max())
    m = Y.longest if Y.shortest == Y.longest else int(Y.lengths[ys].max())
    variant, costs = problem.variant._replace(traced=paths is not _NO_PATHS), np.empty(len(xs))
    scratch = scratch_for(variant, problem.dtype, X.channels, n, m)
    align_pairs = make_align_pairs(variant)
    x, y = (X.values, X.offsets), (Y.values, Y.offsets)
    return costs, align_pairs(x, y, xs, ys, problem.terms, limits, m, scratch, costs, paths)


def worst_work(problem: Problem) -> int:
    """The work in the largest pair, or more."""
    X, Y = problem.X, problem.Y
    spread = max(X.longest - Y.shortest, Y.longest - X.shortest)
    widened = problem.options.cells(X.longest, Y.longest) + (spread > 0) * 2 * spread * min(X.longest, Y.longest)
    return max(problem.work(X.longest, Y.longest), min(widened, X.longest * Y.longest) * X.channels)


def measure(
    problem: Problem, xs: np.ndarray, ys: np.ndarray, within: np.ndarray | None = None
) -> tuple[np.ndarray, float]:
    """The distances of any number of pairs, and the work done in pairs. One above `within` may be infinite."""
    if within is None and problem.options.max_distance < math.inf and problem.variant.abandons:
        within = np.full(len(xs), problem.options.max_distance)
    costs, rest, done = np.empty(len(xs)), np.arange(len(xs)), 0.0
    work = worst_work(problem)
    most = _LONE_PAIR_WORK if len(xs) <= _FEW_PAIRS and problem.dtype == np.float64 else LONG_PAIR_WORK
    if work > most:
        lengths = zip(problem.X.lengths[xs].tolist(), problem.Y.lengths[ys].tolist(), strict=True)
        works = np.array([problem.work(n, m) for n, m in lengths], np.int64)
        for pair in np.flatnonzero(works > most):
            costs[pair] = LongPair(problem, xs[pair], ys[pair]).last_column()[-1]
            done += 1
        rest = np.flatnonzero(works <= most)

    def run(part: slice) -> None:
        nonlocal done
        chosen = part if len(rest) == len(xs) else rest[part]
        limits = _NO_LIMITS if within is None else problem.limits(within[chosen])
        costs[chosen], pairs_done = align_in_lanes(problem, xs[chosen], ys[chosen], limits)
        done += pairs_done

    lanes = problem.variant.lanes
    for part in spans(len(rest), max(TASK_WORK // (work * lanes), 1) * lanes):
        for_each(run, [part])
    return problem.distances(costs), done


def pairs_per_task(problem: Problem, pairs: int) -> int:
    """Enough to fill the lanes and outweigh Python, few enough to keep all threads busy."""
    work, lanes = worst_work(problem), problem.variant.lanes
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
    # Series of like length share the lanes. The parallelogram is not quite symmetric, so there i < j must hold.
    by_length = not (triangle and problem.options.slope)
    x_order, y_order = (
        np.argsort(each.lengths, kind="stable") if by_length else np.arange(len(each)) for each in (X, Y)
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
