"""Whether predicted probabilities match the frequencies observed."""

import functools
from dataclasses import dataclass

import numpy as np

from ._glossary import documented
from ._inputs import checks
from ._inputs.classes import Positive
from ._inputs.columns import ArrayLike
from ._inputs.labels import Label, label_list
from ._kernels import curves, sorting
from ._plan import Plan, metric
from ._rows.base import Rows
from ._rows.confidences import confidences
from ._rows.scores import or_else
from ._summaries.thresholds import Block, Thresholds
from ._undefined import Undefined
from .intervals.closed_forms import clopper_pearson

Array = np.ndarray
_WEIGHT, _POSITIVES, _PREDICTED, _LOWEST = range(4)
_MOST_BINS = 10**5  # each block of the table holds sums for all of them


@dataclass(frozen=True)
class CalibrationTable:
    """For each bin: the mean probability, the share of positives, the rows or weight, and that share's limits."""

    predicted: Array
    observed: Array
    count: Array
    low: Array
    high: Array


def _sums_in_block(edges: Array, by_weight: bool, block: Block) -> Array:
    sums = np.empty((len(block.totals), len(edges) + 1, 4))
    scores = sorting.scores_of(block.keys, block.dtype).astype(np.float64, copy=False)
    curves.bin_sums(scores, *block[1:5], block.totals, edges, by_weight, sums)
    return sums


def _bin_sums(table: Thresholds, edges: Array, by_weight: bool) -> Array:
    blocks = np.array(table.map(functools.partial(_sums_in_block, edges, by_weight)))
    sums = blocks.sum(axis=0)
    sums[..., _LOWEST] = blocks[..., _LOWEST].min(axis=0)
    return sums


def _binning(n_bins: int, strategy: str) -> tuple[Array, bool]:
    checks.choice(strategy, "strategy", ("quantile", "uniform"))
    if checks.integer(n_bins, "n_bins", 1) > _MOST_BINS:
        raise ValueError(f"n_bins must be at most {_MOST_BINS:,}; got {n_bins}.")
    return np.arange(1, n_bins) / n_bins, strategy == "quantile"


def _trials(rows: Rows, bins: Array) -> Array:
    """How many rows of equal weight would tell as much as each bin does (Kish)."""
    weights = np.asarray(rows.weights, np.float64)
    scale = weights.max()
    squared = rows.derived(rows.columns, (weights / scale) ** 2).summarize()
    squares = _bin_sums(squared, np.nextafter(bins[1:, _LOWEST], -1), by_weight=False)[0, :, _WEIGHT]
    return (bins[:, _WEIGHT] / scale) ** 2 / squares


def table_of_bins(rows: Rows, table: Thresholds, n_bins: int, strategy: str, level: float) -> CalibrationTable:
    """From rows of probabilities and their summary."""
    bins = _bin_sums(table, *_binning(n_bins, strategy))[0]
    bins = bins[bins[:, _WEIGHT] > 0]
    count = bins[:, _WEIGHT].astype(np.int64) if rows.weights is None else bins[:, _WEIGHT]
    observed, trials = bins[:, _POSITIVES] / count, count if rows.weights is None else _trials(rows, bins)
    limits = clopper_pearson(observed * trials, trials, level)
    return CalibrationTable(bins[:, _PREDICTED] / count, observed, count, *limits)


@documented
def calibration_table(
    y_true: ArrayLike,
    y_proba: ArrayLike,
    *,
    n_bins: int = 10,
    strategy: str = "quantile",
    confidence_level: float = 0.95,
    pos_label: Label = None,
    labels: ArrayLike | None = None,
    sample_weight: ArrayLike | None = None,
) -> CalibrationTable:
    """Predicted against observed frequency, in bins of the probability.

    With a column per class, each row counts by its likeliest class: its probability, and whether it is right.

    Parameters
    ----------
    $probabilities $bins
    confidence_level : float, default 0.95
        Of the Clopper–Pearson limits, which say something also for a bin with no positives.
    $curve_pos_label $column_labels $sample_weight

    Returns
    -------
    CalibrationTable
        With the arrays `predicted`, `observed`, `count`, `low` and `high`, lowest bin first.

    Examples
    --------
    >>> import fastmetrics as fm
    >>> table = fm.calibration_table([0, 0, 0, 1], [0.1, 0.3, 0.5, 0.7], n_bins=2)
    >>> table.predicted, table.observed, table.count
    (array([0.2, 0.6]), array([0. , 0.5]), array([2, 2]))
    """
    level = checks.real(confidence_level, "confidence_level", 0, 1, "()")
    rows = confidences(y_true, y_proba, sample_weight, or_else(pos_label, Positive.BY_CONVENTION), label_list(labels))
    table = rows.summarize()
    table.require_weight()
    return table_of_bins(rows, table, n_bins, strategy, level)


@metric("scores")
def expected_calibration_error(
    y_true: ArrayLike,
    y_proba: ArrayLike,
    *,
    n_bins: int = 10,
    strategy: str = "quantile",
    pos_label: Label = None,
    labels: ArrayLike | None = None,
    sample_weight: ArrayLike | None = None,
) -> Plan[float]:
    """The mean gap between predicted and observed frequency over the bins of `calibration_table`, by their weight.

    Parameters
    ----------
    $probabilities $bins $curve_pos_label $column_labels $sample_weight

    Returns
    -------
    float

    Examples
    --------
    >>> import fastmetrics as fm
    >>> round(fm.expected_calibration_error([0, 0, 0, 1], [0.1, 0.3, 0.5, 0.7], n_bins=2), 6)
    0.15
    """
    binning = _binning(n_bins, strategy)

    def formula(table: Thresholds, _: Undefined) -> Array:
        sums = _bin_sums(table, *binning)
        return abs(sums[..., _POSITIVES] - sums[..., _PREDICTED]).sum(axis=1) / table.weight

    options = (or_else(pos_label, Positive.BY_CONVENTION), label_list(labels))
    return Plan(confidences, (y_true, y_proba, sample_weight), options, formula)
