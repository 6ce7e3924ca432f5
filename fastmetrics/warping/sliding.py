"""Matches of the query's own length."""

import bisect
import math
import threading

import numpy as np

from .._inputs.columns import Column
from .._inputs.series import Collection, stacked
from .._kernels.dtw.scale import TOP_EXPONENT_64, scaled_terms
from .._kernels.dtw.windows import FACTOR, bound_windows, copy_windows, fill_scores
from .._runtime.lanes import LANES
from .._runtime.progress import Progress
from .._runtime.threads import for_each, spans
from .batches import measure
from .options import Options
from .problem import Problem, cost_limits
from .pruning import best_first, envelopes_of, excess_per_cost

_BLOCK_WINDOWS, _BLOCK_WORK = 1 << 15, 1 << 25
_FIRST_ROUND, _COPIED_VALUES = 128, 1 << 17  # windows; values in one kernel call
_SORTED_PER_NEWCOMER = 8  # a long shortlist is sorted only once it has grown by a share
_SCORE_ROUNDING = 1e-9  # per value: bounds take z-scores from running sums, distances from the window alone

Match = tuple[float, int, int]  # distance, start, stop


def _pick_apart(starts: np.ndarray, gap: int, k: int) -> list[int]:
    """The places of up to k starts, each the first that is at least `gap` from those picked before."""
    places: list[int] = []
    picked: list[int] = []
    for place, start in enumerate(starts.tolist()):
        at = bisect.bisect(picked, start - gap)
        if at == len(picked) or picked[at] >= start + gap:
            picked.insert(at, start)
            places.append(place)
            if len(places) == k:
                break
    return places


class _Shortlist:
    """All measured windows that could still be picked."""

    def __init__(self, k: int, length: int, reach: float) -> None:
        self.k, self.length, self.reach = k, length, reach
        self._distances, self._starts = [np.empty(0)], [np.empty(0, np.int64)]  # those in order, then newcomers
        self._newcomers = 0
        self._lock = threading.Lock()

    def offer(self, starts: np.ndarray, distances: np.ndarray) -> None:
        useful = np.flatnonzero((distances <= self.reach) & (distances < np.inf))
        if len(useful) == 0:
            return
        with self._lock:
            self._distances.append(distances[useful])
            self._starts.append(starts[useful])
            self._newcomers += len(useful)
            if self._newcomers * _SORTED_PER_NEWCOMER >= len(self._starts[0]):
                self._tighten()

    def _tighten(self) -> None:
        distances, starts = np.concatenate(self._distances), np.concatenate(self._starts)
        order = np.lexsort((starts, distances))
        # No pick can overlap two windows this far apart, so k of them mean k picks that are no worse.
        apart = _pick_apart(starts[order], 2 * self.length - 1, self.k)
        if len(apart) == self.k:
            order = order[: apart[-1] + 1]
            self.reach = float(distances[order[-1]])
        self._distances, self._starts, self._newcomers = [distances[order]], [starts[order]], 0

    def matches(self) -> list[Match]:
        if self._newcomers:
            self._tighten()
        distances, starts = self._distances[0], self._starts[0]
        return [
            (distances[at], starts[at], starts[at] + self.length) for at in _pick_apart(starts, self.length, self.k)
        ]


def _planes(points: np.ndarray) -> np.ndarray:
    """One row per channel, with room for the lanes to read on."""
    planes = np.zeros((points.size // len(points), len(points) + LANES))
    planes[:, : len(points)] = points.T
    return planes


def _windows(planes: np.ndarray, starts: np.ndarray, length: int, normalize: bool, name: str) -> Collection:
    windows = np.empty((len(starts), len(planes), length))
    copy_windows(planes, starts, normalize, np.empty(length), windows)
    return stacked(windows.transpose(0, 2, 1), name)


class SlidingSearch:
    def __init__(self, query: Collection, series: Column, peak: float, options: Options, normalize: bool) -> None:
        """`peak` is the largest magnitude in the query and the series."""
        self.series, self.options, self.normalize, self.length = series, options, normalize, query.longest
        self.query = _windows(_planes(query[0]), np.zeros(1, np.int64), self.length, normalize, "query")
        self.scale = scaled_terms.py_func(peak, 0.0, True, TOP_EXPONENT_64)[0]  # type: ignore[attr-defined]
        self.unit = 1.0 if normalize else self.scale  # of the bounds
        self.window_peak = math.sqrt(self.length) if normalize else peak
        envelope = envelopes_of(self.query, slice(0, 1), self.length, options.window, self.unit)
        lower, upper = envelope = envelope.reshape(2, self.length, -1)
        # Z-scores gather around 0, so most windows fail first where the envelope is far from it or narrow.
        self.order = np.argsort(-(np.maximum(lower, -upper) if normalize else lower - upper).sum(1))
        self.envelope = np.ascontiguousarray(envelope[:, self.order].transpose(0, 2, 1))

    def _limit(self, reach: float) -> float:
        if self.normalize:
            reach += _SCORE_ROUNDING * self.query.values.size * math.sqrt(self.length)
        return cost_limits(reach, self.unit, self.options.squared) * excess_per_cost(self.options, self.query.channels)

    def _bounds(self, planes: np.ndarray, count: int, reach: float) -> np.ndarray:
        """For each window, a lower bound or NaN."""
        bounds = np.zeros(-(-count // LANES) * LANES)
        if self.scale >= 1:  # else differences may overflow
            scores = np.zeros((len(planes), 3, len(bounds)))
            if self.normalize:
                for values, own in zip(planes, scores, strict=True):
                    fill_scores(values, self.length, count, self.scale, bounds, own)
            else:
                scores[:, FACTOR] = self.scale
            bound_windows(planes, scores, self.order, self.envelope, self.options.squared, self._limit(reach), bounds)
        return bounds[:count]

    def _search_block(self, block: slice, shortlist: _Shortlist) -> int:
        count = block.stop - block.start
        planes = _planes(self.series[block.start : block.stop + self.length - 1])
        bounds = self._bounds(planes, count, shortlist.reach)

        def visit(starts: np.ndarray) -> None:
            for part in spans(len(starts), max(_COPIED_VALUES // (self.query.values.size * LANES), 1) * LANES):
                chosen = np.sort(starts[part])  # neighbours are alike, so their lanes give up together
                windows = _windows(planes, chosen, self.length, self.normalize, "series")
                problem = Problem(self.query, windows, self.options, peak=self.window_peak, pruned=True)
                indices, reach = np.arange(len(chosen)), np.full(len(chosen), shortlist.reach)
                shortlist.offer(chosen + block.start, measure(problem, np.zeros_like(indices), indices, reach)[0])

        def is_hopeless(starts: np.ndarray | slice) -> np.ndarray:
            return bounds[starts] > self._limit(shortlist.reach)

        survivors = np.flatnonzero(~is_hopeless(slice(None)))
        best_first(survivors, bounds[survivors], _FIRST_ROUND, is_hopeless, visit)
        return count

    def matches(self, k: int, progress: bool | None) -> list[Match]:
        shortlist, count = _Shortlist(k, self.length, self.options.max_distance), len(self.series) - self.length + 1
        size = max(min(_BLOCK_WINDOWS, _BLOCK_WORK // self.query.values.size), LANES)
        with Progress(progress, count, "DTW") as bar:
            for_each(lambda block: self._search_block(block, shortlist), spans(count, size), bar.advance)
        return shortlist.matches()
