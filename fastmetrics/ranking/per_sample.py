"""How well each row's own labels or items are ranked."""

import math
from typing import NamedTuple

import numpy as np

from .._inputs import checks
from .._inputs.columns import ArrayLike
from .._plan import Plan, metric
from .._rows.base import Rows
from .._rows.rank_matrices import coverage_per_row, gain_per_row, gain_ranks, sample_ranks, table_per_row
from .._summaries.sums import Sums
from .._undefined import Undefined
from .areas import precision_area, ranked_pairs

Array = np.ndarray


def _mean(sums: Sums, _: Undefined) -> Array:
    return sums.means[:, 0]


def _precision_per_row(truth: Array, scores: Array, rows: Rows) -> Array:
    return np.nan_to_num(precision_area(table_per_row(truth, scores, rows)), nan=1.0)[None]


def _misordered_per_row(truth: Array, scores: Array, rows: Rows) -> Array:
    right, wrong = ranked_pairs(table_per_row(truth, scores, rows), tie_credit=0.0)
    return np.nan_to_num(wrong / (right + wrong))[None]


class _Gain(NamedTuple):
    k: int | None
    log_base: float
    share_ties: bool
    normalized: bool

    @classmethod
    def plan(cls, k: int | None, log_base: float, ignore_ties: bool, normalized: bool, *data: ArrayLike) -> Plan:
        checks.flag(ignore_ties, "ignore_ties")
        gain = cls(None if k is None else checks.integer(k, "k", 1), log_base, not ignore_ties, normalized)
        return Plan(gain_ranks, data, (gain, not normalized), _mean)

    def __call__(self, gains: Array, scores: Array, _: Rows) -> Array:
        discounts = math.log(self.log_base) / np.log(np.arange(2, gains.shape[1] + 2))
        discounts[self.k or len(discounts) :] = 0
        gained = gain_per_row(gains, scores, discounts, self.share_ties)
        if not self.normalized:
            return gained[None]
        ascending = np.sort(gains.astype(np.float64), axis=1)
        ideal = np.einsum("ij,j->i", ascending, discounts[::-1].copy())  # not BLAS, whose bits depend on its threads
        ratio = np.minimum(gained / np.where(ideal > 0, ideal, 1.0), 1.0)
        return np.where((ascending[:, 0] < 0) | (ascending[:, -1] == np.inf), np.nan, ratio)[None]


@metric("values")
def label_ranking_average_precision_score(
    y_true: ArrayLike, y_score: ArrayLike, *, sample_weight: ArrayLike | None = None
) -> Plan[float]:
    """The mean over rows of the average precision of their labels. A row with no true label scores 1.

    Parameters
    ----------
    $label_scores $sample_weight

    Returns
    -------
    float

    Examples
    --------
    >>> import fastmetrics as fm
    >>> fm.label_ranking_average_precision_score([[1, 0, 0], [0, 1, 0]], [[0.9, 0.2, 0.1], [0.7, 0.6, 0.1]])
    0.75
    """
    return Plan(sample_ranks, (y_true, y_score, sample_weight), (_precision_per_row,), _mean)


@metric("values")
def label_ranking_loss(y_true: ArrayLike, y_score: ArrayLike, *, sample_weight: ArrayLike | None = None) -> Plan[float]:
    """The mean share of pairs in which a false label scores at least as high as a true one.

    Parameters
    ----------
    $label_scores $sample_weight

    Returns
    -------
    float

    Examples
    --------
    >>> import fastmetrics as fm
    >>> fm.label_ranking_loss([[1, 0, 0], [0, 1, 0]], [[0.9, 0.2, 0.1], [0.7, 0.6, 0.1]])
    0.25
    """
    return Plan(sample_ranks, (y_true, y_score, sample_weight), (_misordered_per_row,), _mean)


@metric("values")
def coverage_error(y_true: ArrayLike, y_score: ArrayLike, *, sample_weight: ArrayLike | None = None) -> Plan[float]:
    """How far down a row's ranking one must go, on average, to pass all its true labels and their ties.

    Parameters
    ----------
    $label_scores $sample_weight

    Returns
    -------
    float

    Examples
    --------
    >>> import fastmetrics as fm
    >>> fm.coverage_error([[1, 0, 0], [0, 1, 0]], [[0.9, 0.2, 0.1], [0.7, 0.6, 0.1]])
    1.5
    """
    return Plan(sample_ranks, (y_true, y_score, sample_weight), (coverage_per_row,), _mean)


@metric("values")
def dcg_score(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    k: int | None = None,
    log_base: float = 2,
    sample_weight: ArrayLike | None = None,
    ignore_ties: bool = False,
) -> Plan[float]:
    """Discounted cumulative gain: the mean over rows of the sum of gain / log(1 + place).

    Parameters
    ----------
    $gain_scores
    log_base : float, default 2
        The base of that logarithm.
    $sample_weight $ignore_ties

    Returns
    -------
    float

    Examples
    --------
    >>> import fastmetrics as fm
    >>> fm.dcg_score([[3, 0, 2]], [[0.9, 0.5, 0.1]])
    4.0
    """
    base = checks.real(log_base, "log_base", 0, math.inf, "()")
    return _Gain.plan(k, base, ignore_ties, False, y_true, y_score, sample_weight)


@metric("values")
def ndcg_score(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    k: int | None = None,
    sample_weight: ArrayLike | None = None,
    ignore_ties: bool = False,
) -> Plan[float]:
    """Discounted cumulative gain over that of the best order. Gains must not be negative, and a row of zeros scores 0.

    Parameters
    ----------
    $gain_scores $sample_weight $ignore_ties

    Returns
    -------
    float

    Examples
    --------
    >>> import fastmetrics as fm
    >>> fm.ndcg_score([[0, 0, 1]], [[0.9, 0.5, 0.1]])
    0.5
    """
    return _Gain.plan(k, 2.0, ignore_ties, True, y_true, y_score, sample_weight)
