"""Two checked collections and the options, in the units that kernels work in."""

import itertools
import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from .._inputs.columns import FLOAT64, ArrayLike
from .._inputs.series import Collection, require_finite_series, require_same_channels, series, stacked
from .._kernels.dtw.cell import Terms
from .._kernels.dtw.scale import TOP_EXPONENT_32, TOP_EXPONENT_64, largest_magnitude, scaled_terms
from .._runtime.lanes import LANE_BYTES
from .._runtime.threads import map_tasks, spans
from .options import Options

SCAN_VALUES = 1 << 20
_ROUNDING_SLACK = 1 + 1e-6  # a lower bound is summed in another order than the cost, and may round above it


def peak_of(values: np.ndarray) -> float:
    """The largest magnitude, or infinity if a value is not finite."""
    if len(values) <= SCAN_VALUES:
        return peak if (peak := largest_magnitude(values)) < math.inf else math.inf
    return max(map_tasks(lambda part: peak_of(values[part]), spans(len(values), SCAN_VALUES)))


def checked_peak(group: Collection) -> float:
    peak = peak_of(group.values)
    if peak == math.inf:
        index = np.searchsorted(group.offsets, np.isfinite(group.values).argmin() // group.channels, "right") - 1
        one = group[int(index)]
        require_finite_series(one[:, 0] if group.channels == 1 else one, f"{group.name}[{index}]")
    return peak


def alone(values: ArrayLike, name: str) -> Collection:
    """One checked series as a collection."""
    one = np.asarray(series(values, name))
    group = stacked(one[None], name)
    if peak_of(group.values) == math.inf:
        require_finite_series(one, name)
    return group


def require_squarable(group: Collection, scale: float, dtype: np.dtype = FLOAT64) -> None:
    """Refuse values so far below the largest that scaling down would wipe out their squared differences."""
    if scale >= 1:
        return
    precision = np.finfo(dtype)
    smallest = float(np.abs(group.values).min(where=group.values != 0, initial=np.inf))
    if smallest * scale * float(precision.eps) < math.sqrt(precision.tiny):
        raise ValueError(
            f"{group.name} has a value as small as {smallest:g}, and the input or the penalty is elsewhere so large "
            f"that {dtype} cannot hold the squares of both. Is a huge value a marker for missing data?"
        )


@np.errstate(over="ignore", under="ignore")
def cost_limits(distances: Any, scale: float, squared: bool) -> Any:
    scaled = (distances + math.ulp(0.0)) * scale
    return (scaled * scaled if squared else scaled) * _ROUNDING_SLACK


class Problem:
    def __init__(
        self,
        X: Collection,
        Y: Collection,
        options: Options,
        dtype: np.dtype = FLOAT64,
        *,
        peak: float | None = None,
        pruned: bool = False,
    ) -> None:
        """`peak` is the largest magnitude in either collection or more, if that is known."""
        require_same_channels(X.channels, X.name, Y.channels, Y.name)
        self.X, self.Y, self.options, self.dtype = X, Y, options, dtype
        groups = [X] if X is Y else [X, Y]
        top_exponent = TOP_EXPONENT_64 if dtype == FLOAT64 else TOP_EXPONENT_32
        peak = max(map(checked_peak, groups)) if peak is None else peak
        scale, penalty = scaled_terms.py_func(peak, options.penalty, options.squared, top_exponent)  # type: ignore[attr-defined]
        for group in groups:
            require_squarable(group, scale, dtype)
        self.terms = Terms(options.window, options.slope, penalty, scale, X.channels)
        abandons = (pruned or options.max_distance < math.inf) and dtype == FLOAT64  # float32 rounds too coarsely
        self.variant = options.variant(X.channels)._replace(lanes=LANE_BYTES // dtype.itemsize, abandons=abandons)

    def require_paths(self, lengths: Iterable[tuple[int, int]] | None = None) -> None:
        """Check that the band admits a path for these pairs of lengths; by default for every pair."""
        if self.options.slope:
            if lengths is None:
                lengths = itertools.product(np.unique(self.X.lengths).tolist(), np.unique(self.Y.lengths).tolist())
            for n, m in set(lengths):
                self.options.band(n, m)

    def work(self, n: int, m: int, widening: int = 0) -> int:
        """About what a pair costs, in cells of one channel. A row costs a few even if the band is narrow."""
        cells = min(self.options.cells(n, m) + widening * n, n * m)
        return (cells + 4 * (n + m)) * self.X.channels

    @np.errstate(over="ignore", under="ignore")
    def distances(self, costs: np.ndarray) -> np.ndarray:
        """What users see of accumulated costs."""
        distances = np.sqrt(costs) if self.options.squared else costs.copy()
        distances *= 1 / self.terms.scale
        distances = distances.astype(self.dtype, copy=False)
        if self.options.max_distance < math.inf:
            distances[distances > np.float64(self.options.max_distance)] = np.inf
        return distances

    def limits(self, distances: np.ndarray) -> np.ndarray:
        """Costs beyond which a pair is surely farther apart than `distances`."""
        return cost_limits(distances, self.terms.scale, self.options.squared)
