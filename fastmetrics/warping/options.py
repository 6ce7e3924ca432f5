"""The options that all DTW functions share."""

import functools
import math
import numbers
from typing import Any, NamedTuple

import numpy as np

from .._inputs.checks import choice, integer, real
from .._kernels.dtw.band import NO_WINDOW, describe_band
from .._kernels.dtw.cell import UNROLLED_CHANNELS, Variant


class Options(NamedTuple):
    window: int
    slope: float | None
    squared: bool
    doubled: bool
    penalty: float
    max_distance: float

    def variant(self, channels: int) -> Variant:
        penalised = self.doubled or self.penalty > 0
        return Variant(self.squared, self.doubled, penalised, channels if channels <= UNROLLED_CHANNELS else 0)

    def cells(self, n: int, m: int) -> int:
        """At least as many cells as the band holds."""
        return min(n * m, min(n, m) * (2 * self.window + 1 + abs(n - m)))

    def band(self, n: int, m: int) -> tuple[np.ndarray, np.ndarray]:
        """The first column of each row and the one after its last."""
        starts, stops = np.empty((2, n), np.int64)
        if not describe_band(n, m, self.window, self.slope, starts, stops):
            raise ValueError(
                f"itakura={self.slope:g} leaves no admissible path between series of lengths {n} and {m}. "
                "Allow a steeper slope."
            )
        return starts, stops


def parse_options(window: Any, itakura: Any, cost: Any, step: Any, penalty: Any, max_distance: Any) -> Options:
    try:
        return _remembered(window, itakura, cost, step, penalty, max_distance)
    except TypeError:  # perhaps only that an option cannot be hashed
        pass
    return _parse(window, itakura, cost, step, penalty, max_distance)


def _parse(window: Any, itakura: Any, cost: Any, step: Any, penalty: Any, max_distance: Any) -> Options:
    if isinstance(window, numbers.Real) and not isinstance(window, numbers.Integral):
        raise TypeError(
            f"window must be an integer radius, counted in points; got {window!r}. "
            "Libraries round a fraction of the length in different ways, so round it yourself."
        )
    choice(cost, "cost", ("squared", "absolute"))
    choice(step, "step", ("symmetric1", "symmetric2"))
    return Options(
        window=NO_WINDOW if window is None else min(integer(window, "window", 0), NO_WINDOW),
        slope=None if itakura is None else real(itakura, "itakura", 1, math.inf, "[)"),
        squared=cost == "squared",
        doubled=step == "symmetric2",
        penalty=real(penalty, "penalty", 0, math.inf, "[)"),
        max_distance=math.inf if max_distance is None else real(max_distance, "max_distance", 0),
    )


_remembered = functools.lru_cache(maxsize=64, typed=True)(_parse)  # checking would be half of a small call
