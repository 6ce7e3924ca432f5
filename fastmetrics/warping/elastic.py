"""Matches of any length."""

import heapq
import math

import numpy as np

from .._inputs.columns import Column
from .._inputs.series import Collection, stacked
from .._runtime.progress import Progress
from .._runtime.threads import spans
from .long_pair import LongPair
from .options import Options
from .problem import Problem
from .sliding import Match

_BLOCK_POINTS = 1 << 16  # a whole number of panels, so that a block ends with a row of the series
_ROUNDING = 1 + 1e-12  # a cost summed backwards may differ a little


class ElasticSearch:
    def __init__(self, query: Collection, series: Column, peak: float, options: Options) -> None:
        """`peak` is the largest magnitude in the query and the series."""
        self.query, self.series, self.peak, self.options = query, series, peak, options
        self.backwards = stacked(query[0][None, ::-1], "query")

    def _problem(self, points: np.ndarray, query: Collection) -> Problem:
        return Problem(stacked(points[None], "series"), query, self.options, peak=self.peak)

    def _best_end(self, start: int, stop: int, bar: Progress | None = None) -> tuple[float, int, float, int, int]:
        """Of the best match in a stretch: its distance, stop and cost; and the stretch."""
        best, row = (math.inf, stop, math.inf), None
        for block in spans(stop - start, _BLOCK_POINTS):
            problem = self._problem(self.series[start + block.start : start + block.stop], self.query)
            pair = LongPair(problem, free_start=True)
            if row is not None:
                pair.sheet.row[:] = row
            costs, row = pair.last_column(), pair.sheet.row
            distances = problem.distances(costs)
            at = int(distances.argmin())
            best = min(best, (distances[at], start + block.start + at + 1, costs[at]))
            if bar is not None:
                bar.advance(len(costs))
        return *best, start, stop

    def _start_of(self, cost: float, stop: int, earliest: int) -> int:
        """Align backwards from a match's end, ever farther, until its cost is found."""
        length = 2 * self.query.longest
        while True:
            start = max(stop - length, earliest)
            costs = LongPair(self._problem(self.series[start:stop][::-1], self.backwards)).last_column()
            if start == earliest or costs.min() <= cost * _ROUNDING:
                return stop - 1 - int(costs.argmin())
            length *= 4

    def matches(self, k: int, progress: bool | None) -> list[Match]:
        with Progress(progress, len(self.series), "DTW") as bar:
            stretches = [self._best_end(0, len(self.series), bar)]
        matches: list[Match] = []
        while stretches and stretches[0][0] < math.inf:
            distance, stop, cost, left, right = heapq.heappop(stretches)
            start = self._start_of(cost, stop, left)
            matches.append((distance, start, stop))
            if len(matches) == k:
                break
            for stretch in ((left, start), (stop, right)):
                if stretch[0] < stretch[1]:
                    heapq.heappush(stretches, self._best_end(*stretch))
        return matches
