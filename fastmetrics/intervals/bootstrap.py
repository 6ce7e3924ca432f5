"""Percentile and BCa intervals of one model's metric, or of the difference between two."""

import math
from collections.abc import Callable
from statistics import NormalDist

import numpy as np

from .._runtime.progress import Progress
from .._runtime.threads import for_each, spans
from .._selection import Measure
from .._undefined import Undefined
from .schemes import Scheme

Array = np.ndarray
NORMAL = NormalDist()


class Bootstrap:
    def __init__(self, measure: Measure, scheme: Scheme, resamples: int, rng: object, progress: bool | None) -> None:
        self._measure, self._scheme, self.units = measure, scheme, scheme.units
        self._rng = np.random.default_rng(rng)  # type: ignore[arg-type]
        self.undefined = Undefined(as_nan=True)
        seeds = self._rng.integers(2**64, size=resamples, dtype=np.uint64)  # so it matters not which thread draws
        values = self._evaluate(lambda batch: scheme.draw(seeds[batch]), resamples, self.undefined, progress)
        self.values = np.sort(values[~np.isnan(values)])
        self.n_undefined = resamples - len(self.values)

    def _evaluate(
        self, counts_of: Callable[[slice], Array], size: int, undefined: Undefined, progress: bool | None
    ) -> Array:
        values = np.empty(size)

        def evaluate(batch: slice) -> int:
            counts = counts_of(batch)
            first, *second = (
                self._measure.numbers(resample(counts), undefined) for resample in self._scheme.resamplers
            )
            if second:  # two values that differ only by rounding are a tie
                first = np.where(np.isclose(first, second[0], rtol=1e-14, atol=0), 0.0, first - second[0])
            values[batch] = first
            return len(counts)

        with Progress(progress, size, "resamples") as bar:
            for_each(evaluate, spans(size, self._scheme.batch), bar.advance)
        return values

    def acceleration(self) -> float:
        """Efron's measure of how the standard error changes with the metric, from a jackknife in each stratum."""
        jackknife = self._scheme.jackknife(self._rng)
        if len(jackknife.copies) == 1:
            return 0.0
        values = self._evaluate(jackknife.counts, len(jackknife.copies), Undefined(as_nan=True), False)
        cubes = squares = 0.0
        for own, copies in zip(*(np.split(x, jackknife.strata[1:-1]) for x in (values, jackknife.copies)), strict=True):
            own, copies = own[np.isfinite(own)], copies[np.isfinite(own)]
            if len(own) > 1:
                influence = (np.average(own, weights=copies) - own) * (1 - 1 / copies.sum())
                cubes, squares = cubes + (copies * influence**3).sum(), squares + (copies * influence**2).sum()
        return cubes / (6 * squares**1.5) if squares**1.5 > 0 else 0.0

    def _share_below(self, value: float) -> float:
        """Values within rounding of `value` count half."""
        ties = np.isclose(self.values, value, rtol=1e-13, atol=0)
        return float(np.where(ties, 0.5, self.values < value).mean())

    def corrections(self, method: str, estimate: float) -> tuple[float, float]:
        """BCa's bias and acceleration. With both zero it is the percentile interval."""
        if method != "bca" or not len(self.values):
            return 0.0, 0.0
        margin = 0.5 / len(self.values)
        return NORMAL.inv_cdf(min(max(self._share_below(estimate), margin), 1 - margin)), self.acceleration()

    def limits(self, z: float, corrections: tuple[float, float]) -> tuple[float, float]:
        """The ends that stand for the normal quantiles -z and z."""
        bias, acceleration = corrections

        def limit(z: float) -> float:
            stretch = 1 - acceleration * (bias + z)
            share = NORMAL.cdf(bias + (bias + z) / stretch) if stretch > 0 else float(z > 0)
            if not len(self.values):
                return math.nan
            can_interpolate = np.isfinite(self.values[[0, -1]]).all()
            return float(np.quantile(self.values, share, method="linear" if can_interpolate else "nearest"))

        return limit(-z), limit(z)

    def z_of_zero(self, corrections: tuple[float, float]) -> float:
        """The z at which the `limits` reach 0. Ties with 0 count against a difference."""
        bias, acceleration = corrections
        at_most, at_least = np.count_nonzero(self.values <= 0), np.count_nonzero(self.values >= 0)
        tail = (min(at_most, at_least) + 1) / (len(self.values) + 1)
        if tail >= 0.5:
            return 0.0 if len(self.values) else math.nan
        shifted = NORMAL.inv_cdf(tail if at_most < at_least else 1 - tail) - bias
        stretch = 1 + acceleration * shifted
        return abs(shifted / stretch - bias) if stretch > 0 else math.inf
