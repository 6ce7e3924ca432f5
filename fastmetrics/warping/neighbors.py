"""The nearest candidates of each query, without the matrix."""

import math
import threading
from typing import NamedTuple

import numpy as np

from .._inputs.checks import integer
from .._inputs.columns import ArrayLike
from .._inputs.series import Collection, collection, stacked
from .._kernels.dtw.envelope import bound_by_sketches, fill_sketches, list_survivors
from .._kernels.dtw.nearest import offer
from .._kernels.dtw.scale import TOP_EXPONENT_64
from .._runtime.lanes import LANES
from .._runtime.limits import allocate
from .._runtime.progress import Progress
from .._runtime.threads import for_each, get_num_threads, spans
from .batches import LEAST_TASK_WORK, TASK_WORK, Pairs, for_each_tile, measure, typical_work
from .options import parse_options
from .problem import Problem
from .pruning import best_first, envelopes_of, excess_per_cost

_SEGMENTS, _SHORTEST_SEGMENT = 30, 4  # of a sketch
_BLOCK_PAIRS, _BLOCK_CANDIDATES, _BLOCK_VALUES = 1 << 17, 1 << 14, 1 << 20
_SPARE_SEEDS = 7  # candidates beyond k that are measured before any is ruled out
_LEAST_PRUNED_WORK = 1 << 21  # cells in all; fewer are quicker to compute than to rule out
# A trial shows whether pruning pays. It takes a share of the matrix's time, and is no use with very few candidates.
_TRIAL_SHARE, _MOST_TRIAL_QUERIES, _TRIAL_CANDIDATES_PER_SEED = 0.04, 4, 16
# What pruning costs, in cells: for each pair, for each pair measured, and for each cell of those.
_BOUND_WORK, _SURVIVOR_WORK, _ABANDONING_FACTOR = 100, 600, 1.25


class Neighbors(NamedTuple):
    """The result of `dtw_neighbors`."""

    distances: np.ndarray
    indices: np.ndarray


class _Nearest:
    """The best k so far. Threads share it, and what it holds in the end does not depend on their order."""

    def __init__(self, problem: Problem, k: int) -> None:
        shape, way_out = (len(problem.X), k), "Ask for fewer neighbours, or pass fewer queries at a time."
        self.distances = allocate(shape, np.float64, what="A table of neighbours", way_out=way_out)
        self.indices = allocate(shape, np.int64, what="A table of neighbours", way_out=way_out)
        self.k, self._problem, self._lock = k, problem, threading.Lock()
        self.clear()

    def clear(self) -> None:
        self.distances[:], self.indices[:] = np.inf, len(self._problem.Y)

    def offer(self, queries: np.ndarray, candidates: np.ndarray, distances: np.ndarray) -> None:
        with self._lock:
            offer(queries, candidates, distances, self.distances, self.indices)

    def reach(self, queries: np.ndarray | slice) -> np.ndarray:
        """The distance beyond which a candidate is of no use."""
        return np.minimum(self.distances[queries, 0], self._problem.options.max_distance)

    def in_order(self) -> Neighbors:
        for rows in spans(len(self.indices), max(_BLOCK_PAIRS // self.k, 1)):
            order = np.lexsort((self.indices[rows], self.distances[rows]))
            for table in (self.distances, self.indices):
                table[rows] = np.take_along_axis(table[rows], order, 1)
        return Neighbors(self.distances, self.indices)


class _Sieve:
    """Rules pairs out by sketches, then by envelopes, then by abandoning them halfway."""

    def __init__(self, problem: Problem, nearest: _Nearest) -> None:
        self.problem, self.nearest = problem, nearest
        Y = problem.Y
        self.ends = min(Y.shortest, 2)
        self.segments = min((Y.shortest - self.ends) // _SHORTEST_SEGMENT, _SEGMENTS)
        self.span = (Y.shortest - self.ends) // max(self.segments, 1)
        self.sketches = self._blank_sketches(len(Y))

    def sketch_candidates(self, columns: slice) -> None:
        Y, scale = self.problem.Y, self.problem.terms.scale
        blocks = spans(columns.stop, max(_BLOCK_VALUES // (Y.longest * Y.channels), 1), start=columns.start)
        for_each(lambda some: self._sketch(Y, some, scale, self.sketches[some]), blocks)

    def _blank_sketches(self, count: int) -> np.ndarray:
        return np.zeros((count, -(-(self.ends + self.segments) * self.problem.Y.channels // LANES) * LANES))

    def _sketch(self, group: Collection, rows: slice, scale: float, out: np.ndarray) -> None:
        weight = 1 / math.sqrt(max(self.span, 1)) if self.problem.options.squared else 1.0
        offsets = group.offsets[rows.start : rows.stop + 1]
        fill_sketches(group.values, offsets, group.channels, self.ends, self.segments, self.span, weight, scale, out)

    def _envelopes(self, rows: slice) -> tuple[np.ndarray, np.ndarray]:
        """Of some queries, wide enough for a candidate of any length; and their sketches."""
        X, Y, terms = self.problem.X, self.problem.Y, self.problem.terms
        envelopes = envelopes_of(X, rows, Y.longest, terms.window + Y.longest - Y.shortest, terms.scale)
        both = stacked(envelopes.reshape(-1, Y.longest, Y.channels), "envelopes")
        sketches = self._blank_sketches(len(both))
        self._sketch(both, slice(0, len(both)), 1.0, sketches)
        rounding = math.ldexp(self.span**2, TOP_EXPONENT_64 - 50)  # of the sums, which matters at large offsets
        return envelopes, sketches.reshape(2, envelopes.shape[1], -1) + np.reshape([-rounding, rounding], (2, 1, 1))

    def sift(self, rows: slice, columns: slice) -> tuple[int, float]:
        """Offer what matters in a block. Returns how many pairs were begun, and the work done in pairs."""
        problem, nearest, Y, squared = self.problem, self.nearest, self.problem.Y, self.problem.options.squared
        height, width = rows.stop - rows.start, columns.stop - columns.start
        envelopes, envelope_sketches = self._envelopes(rows)
        bounds = np.empty((height, width))
        bound_by_sketches(self.sketches[columns], envelope_sketches, squared, bounds)
        flat_bounds, begun, work = bounds.ravel(), 0, 0.0

        def limits() -> np.ndarray:
            return problem.limits(nearest.reach(rows)) * excess_per_cost(problem.options, Y.channels)

        def is_hopeless(places: np.ndarray) -> np.ndarray:
            return flat_bounds[places] > limits()[places // width]

        def visit(places: np.ndarray) -> None:
            nonlocal begun, work
            queries, candidates = places // width + rows.start, places % width + columns.start
            order = np.lexsort((queries, Y.lengths[candidates]))  # lanes like equal lengths, and the same query
            if problem.X is Y:
                order = order[queries[order] != candidates[order]]
            queries, candidates = queries[order], candidates[order]
            distances, done = measure(problem, queries, candidates, nearest.reach(queries))
            nearest.offer(queries, candidates, distances)
            begun, work = begun + len(order), work + done

        # The lowest bounds give first limits. One of them may be the query itself.
        count = min(max(nearest.k + _SPARE_SEEDS, 2 * LANES // height), width)
        seeds = (bounds.argpartition(count - 1)[:, :count] + width * np.arange(height)[:, None]).ravel()
        visit(seeds[~is_hopeless(seeds)])
        flat_bounds[seeds] = np.nan  # within no limit
        places, offsets, first_limits = np.empty(bounds.size, np.int64), Y.offsets[columns.start :], limits()
        count = list_survivors(
            Y.values, offsets, Y.channels, problem.terms.scale, envelopes, squared, first_limits, bounds, places
        )
        places = places[:count]
        with np.errstate(all="ignore"):
            promise = flat_bounds[places] / first_limits[places // width]
        best_first(places, promise, height * LANES, is_hopeless, visit)
        return begun, work

    def blocks(self, rows: slice, columns: slice) -> list[tuple[slice, slice]]:
        """Cut some queries against some candidates into blocks, at least one for each thread."""
        count, candidates, threads = rows.stop - rows.start, columns.stop - columns.start, get_num_threads()
        if count == 0 or candidates == 0:
            return []
        values = self.problem.Y.longest * self.problem.Y.channels
        least = LEAST_TASK_WORK // typical_work(self.problem) + 1
        share = max(-(-candidates // -(-threads // count)), least)
        width = min(_BLOCK_CANDIDATES, max(TASK_WORK // values, 1), share, candidates)
        most = min(min(_BLOCK_PAIRS, TASK_WORK // values) // width, _BLOCK_VALUES // values)
        height = max(min(most, max(count // (2 * threads), least // width)), 1)
        down, across = spans(rows.stop, height, start=rows.start), spans(columns.stop, width, start=columns.start)
        return [(some, others) for others in across for some in down]


def _trial_size(candidates: int, k: int, matrix_work: float, work: int) -> tuple[int, int]:
    """How many of the first queries and candidates. It takes all candidates if it can: more make pruning easier."""
    pairs = int(_TRIAL_SHARE * matrix_work / (_BOUND_WORK + _SURVIVOR_WORK + work * _ABANDONING_FACTOR))
    fewest = min(_TRIAL_CANDIDATES_PER_SEED * (k + _SPARE_SEEDS), candidates)
    if 2 * pairs < fewest:
        return 0, 0
    return min(max(pairs // candidates, 1), _MOST_TRIAL_QUERIES), min(max(pairs, fewest), candidates)


def _prune(problem: Problem, nearest: _Nearest, matrix_share: float, progress: bool | None) -> bool:
    """Find the neighbours, or give up if a trial shows that `matrix_share` of all pairs would be quicker."""
    count, candidates, work = len(problem.X), len(problem.Y), typical_work(problem)
    if count * candidates * work < _LEAST_PRUNED_WORK:
        return False
    sieve, spent = _Sieve(problem, nearest), 0.0
    height, width = _trial_size(candidates, nearest.k, matrix_share * count * candidates * work, work)

    def sift(block: tuple[slice, slice]) -> tuple[int, int, float]:
        return math.prod(part.stop - part.start for part in block), *sieve.sift(*block)

    def count_work(counts: tuple[int, int, float]) -> None:
        nonlocal spent
        pairs, begun, done = counts
        spent += pairs * _BOUND_WORK + begun * _SURVIVOR_WORK + done * work * _ABANDONING_FACTOR
        bar.advance(pairs)

    with Progress(progress, count * candidates, "DTW") as bar:
        sieve.sketch_candidates(slice(0, width))
        for_each(sift, sieve.blocks(slice(0, height), slice(0, width)), count_work)
        if spent > matrix_share * height * width * work:
            nearest.clear()
            return False
        sieve.sketch_candidates(slice(width, candidates))
        rest = sieve.blocks(slice(0, height), slice(width, candidates))
        for_each(sift, rest + sieve.blocks(slice(height, count), slice(0, candidates)), count_work)
    return True


def _measure_all(problem: Problem, nearest: _Nearest, triangle: bool, progress: bool | None) -> None:
    def keep(pairs: Pairs) -> None:
        queries, candidates, distances = pairs
        if triangle:
            nearest.offer(candidates, queries, distances)
        elif problem.X is problem.Y:
            distances[queries == candidates] = np.inf
        nearest.offer(queries, candidates, distances)

    for_each_tile(problem, triangle, progress, keep)


def dtw_neighbors(
    queries: ArrayLike,
    candidates: ArrayLike | None = None,
    *,
    k: int = 1,
    window: int | None = None,
    itakura: float | None = None,
    cost: str = "squared",
    step: str = "symmetric1",
    penalty: float = 0.0,
    max_distance: float | None = None,
    progress: bool | None = None,
) -> Neighbors:
    """Find each query's k nearest candidates, exactly, and skip the pairs that lower bounds rule out.

    Parameters
    ----------
    queries : collection of series, as in `dtw_matrix`
    candidates : collection of series, optional
        Without it, each query's neighbours are sought among the other queries.
    k : int
    window, itakura, cost, step, penalty, max_distance, progress
        As in `dtw`.

    Returns
    -------
    distances, indices : ndarray of shape (len(queries), k)
        Nearest first; ties go to the lower index. A neighbour beyond `max_distance` has an infinite distance and
        the index ``len(candidates)``.

    Examples
    --------
    >>> import fastmetrics as fm
    >>> distances, indices = fm.dtw_neighbors([[0, 2, 0]], [[3, 3, 3], [0, 0, 2, 0], [0, 1, 0]], k=2)
    >>> distances, indices
    (array([[0., 1.]]), array([[1, 2]]))
    """
    options = parse_options(window, itakura, cost, step, penalty, max_distance)
    X = collection(queries, "queries")
    Y = X if candidates is None else collection(candidates, "candidates")
    k, available = integer(k, "k", 1), len(Y) - (X is Y)
    if k > available:
        raise ValueError(f"k is {k}, but each query has only {available} candidates.")
    problem = Problem(X, Y, options, pruned=True)
    problem.require_paths()
    nearest = _Nearest(problem, k)
    triangle = X is Y and not options.slope  # the parallelogram is not quite symmetric
    if not _prune(problem, nearest, 0.5 if triangle else 1.0, progress):
        _measure_all(problem, nearest, triangle, progress)
    return nearest.in_order()
