"""Intervals and tests that need no resampling. They assume independent rows of equal weight."""

import functools
import math
from typing import Any

import numpy as np
from scipy import special

from .._inputs.columns import frozen
from .._kernels import curves
from .._rows.ranks import RankRows
from .._summaries.thresholds import Block, Thresholds

Array = np.ndarray
Limits = tuple[Any, Any]


def z_for(level: float) -> float:
    return float(special.ndtri((1 + level) / 2))


def wilson(successes: float, trials: float, level: float) -> Limits:
    z = z_for(level)
    middle, reach = successes + z * z / 2, z * math.sqrt(successes * (trials - successes) / trials + z * z / 4)
    low, high = (middle - reach) / (trials + z * z), (middle + reach) / (trials + z * z)
    return low if successes else 0.0, high if successes < trials else 1.0


def clopper_pearson(successes: Any, trials: Any, level: float) -> Limits:
    """Covers at least at the stated level, however few the trials. Takes arrays."""
    failures, tail = trials - successes, (1 - level) / 2
    return (
        np.where(successes > 0, special.betaincinv(successes, failures + 1, tail), 0.0),
        np.where(failures > 0, special.betaincinv(successes + 1, failures, 1 - tail), 1.0),
    )


def _squares_about(area: float, block: Block, out: Array | None = None) -> Array:
    return np.array(curves.placements(block.negatives, block.positives, block.above[0], block.totals[0], area, out))


def _placements(block: Block) -> Array:
    _squares_about(0.0, block, placements := np.empty((len(block.keys), 2)))
    return placements


def _variance_of_mean(squares: Array, sizes: Array) -> float:
    return float((squares / (sizes * (sizes - 1))).sum()) if sizes.min() > 1 else math.nan


def delong_variance(table: Thresholds, area: float) -> float:
    """NaN unless each class has two rows."""
    return _variance_of_mean(table.add_up(functools.partial(_squares_about, area)), table.totals[0])


def delong_difference(first: RankRows, second: RankRows) -> tuple[float, float]:
    """The difference of two ROC areas on the same rows, and its variance."""
    placements, sums = np.empty(len(first)), np.zeros((3, 2))

    def note(block: Block, rows: Array, cells: Array) -> None:
        placements[rows] = _placements(block).take(cells)

    def subtract(block: Block, rows: Array, cells: Array) -> Array:
        gaps, own = placements.take(rows), np.zeros((3, 2))
        curves.sum_gaps(gaps, frozen(_placements(block)).reshape(-1), cells, own)
        return own

    first.scan_rows(note, lambda _: None)
    second.scan_rows(subtract, sums.__iadd__)
    sizes, totals, squares = sums
    if not sizes.all():
        return math.nan, math.nan
    return float(totals[1] / sizes[1]), _variance_of_mean(np.maximum(squares - totals**2 / sizes, 0), sizes)


def normal(estimate: float, variance: float, level: float, least: float = 0.0) -> Limits:
    reach = z_for(level) * math.sqrt(variance)
    return tuple(np.clip([estimate - reach, estimate + reach], least, 1.0))


def _beta_limits(area: float, variance: float, unseen: tuple[float, float], level: float) -> Limits:
    """Quantiles of beta distributions with the area's mean and variance, each after allowing for a row not seen.

    With few positives a sample often lacks the rare badly ranked one, and its variance is then far too small. As
    Clopper–Pearson does for a share, the lower limit supposes one more bad row and the upper one more good row.
    `unseen` says by what share of the way to 0 and to 1 such rows would move the area.
    """

    def limit(shift: float, share: float) -> float:
        mean, spread = area + shift, variance + shift * shift
        if not 0 < mean < 1:
            return mean
        size = max(mean * (1 - mean) / spread - 1, 1e-3)
        return float(special.betaincinv(mean * size, (1 - mean) * size, share))

    if math.isnan(variance):
        return math.nan, math.nan
    low, high = limit(-unseen[0] * area, (1 - level) / 2), limit(unseen[1] * (1 - area), (1 + level) / 2)
    return min(low, area), max(high, area)


def plain_roc_area(table: Thresholds, area: float, level: float) -> Limits:
    return normal(area, delong_variance(table, area), level)


def cautious_roc_area(table: Thresholds, area: float, level: float) -> Limits:
    """The unseen row loses up to half of its pairs, and less where the losses seen are spread evenly over the rows.

    The constants here and for average precision were chosen by simulation; benchmarks/coverage.py checks them.
    """
    variance, one_row = delong_variance(table, area), math.hypot(*1 / table.totals[0])
    evenness = one_row * min(area, 1 - area) ** 2 / variance if variance > 1e-30 else 0.0
    unseen = 0.5 * one_row / (1 + 3 * evenness)
    return _beta_limits(area, variance, (unseen, unseen), level)


def cautious_average_precision(table: Thresholds, area: float, level: float) -> Limits:
    """A negative on top would cost about ln(P) / P, and a positive there would gain about 1 / P."""
    positives = table.totals[0, 1]
    unseen = 0.4 * math.log1p(positives) / positives, 0.5 / positives
    return _beta_limits(area, _precision_variance(table, area), unseen, level)


def _precision_variance(table: Thresholds, area: float) -> float:
    """The summed squared influence of the rows. A row's depends on all lower scores, so blocks join from the bottom."""
    blocks = table.map(functools.partial(_influence_sums, area))
    variance, from_below = 0.0, np.zeros(2)
    for weight, first, second, passed_up in reversed(blocks):
        variance += (second + 2 * from_below * first + from_below**2 * weight).sum()
        from_below = from_below + passed_up
    return max(variance, 0.0) / table.totals[0, 1] ** 2


def _influence_sums(area: float, block: Block) -> Array:
    sums = np.zeros((4, 2))
    curves.precision_influence(block.negatives, block.positives, block.through[0], area, sums)
    return sums


def mcnemar(only_first: int, only_second: int, rows: int, level: float) -> tuple[float, float, float]:
    """From the rows that only one model gets right: Bonett and Price's limits, and the exact p-value."""
    first, second = (only_first + 1) / (rows + 2), (only_second + 1) / (rows + 2)
    limits = normal(first - second, (first + second - (first - second) ** 2) / (rows + 2), level, least=-1.0)
    fewer, more = sorted((only_first, only_second))
    return *limits, 1.0 if fewer == more else min(2 * float(special.betainc(more, fewer + 1, 0.5)), 1.0)
