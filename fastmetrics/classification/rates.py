"""Rates of one class against the rest, and their averages."""

import math
from collections.abc import Collection

import numpy as np

from .._inputs import checks
from .._inputs.columns import ArrayLike
from .._inputs.labels import Label
from .._plan import Plan, metric
from .._summaries.confusion import ClassCounts
from .._undefined import Undefined
from .averaging import AVERAGES, Array, Averaging, Outcomes, Rate, ZeroDivision

PRECISION = Rate("Precision", lambda n: (n.tp, n.tp + n.fp), "nothing predicted")
RECALL = Rate("Recall", lambda n: (n.tp, n.tp + n.fn), "nothing true")
SPECIFICITY = Rate("Specificity", lambda n: (n.tn, n.tn + n.fp), "no negatives")
FALSE_POSITIVE_RATE = Rate("The false positive rate", lambda n: (n.fp, n.tn + n.fp), "no negatives")
JACCARD = Rate("The Jaccard index", lambda n: (n.tp, n.tp + n.fp + n.fn), "nothing true or predicted")

_F_AVERAGES = (*AVERAGES, "macro_harmonic")


def _blend(beta: float) -> tuple[float, float]:
    """How much a miss and a false alarm weigh in F. The larger is 1, so that no beta overflows."""
    square = beta * beta
    return (1.0, 1 / square) if square > 1 else (square, 1.0)


def f_rate(beta: float) -> Rate:
    miss, alarm = _blend(beta)

    def fraction(n: Outcomes) -> tuple[Array, Array]:
        hits = (miss + alarm) * n.tp
        return hits, hits + miss * n.fn + alarm * n.fp

    lacking = "nothing true" if math.isinf(beta) else "nothing true or predicted" if beta else "nothing predicted"
    return Rate("F", fraction, lacking)


def _f_score(beta: float, averaging: Averaging, outcomes: Outcomes, undefined: Undefined) -> Array:
    if averaging.average != "macro_harmonic":
        return averaging.of(f_rate(beta), outcomes, undefined)
    precision, recall = averaging.of(PRECISION, outcomes, undefined), averaging.of(RECALL, outcomes, undefined)
    miss, alarm = _blend(beta)
    if not (miss and alarm):
        return recall if miss else precision
    denominator = miss * precision + alarm * recall
    return np.where(denominator == 0, 0.0, (miss + alarm) * precision * recall / denominator)


def _f_plan(beta: float, averaging: Averaging, *data: ArrayLike) -> Plan:
    def formula(counts: ClassCounts, undefined: Undefined) -> Array:
        return _f_score(beta, averaging, averaging.outcomes(counts), undefined)

    # F1 is a function of the Jaccard index, which is a plain share of rows and so has an exact interval.
    return averaging.plan(data, formula, JACCARD if beta == 1 else None, lambda index: 2 * index / (1 + index))


@metric("labels")
def precision_score(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    labels: ArrayLike | None = None,
    pos_label: Label = 1,
    average: str | None = "binary",
    sample_weight: ArrayLike | None = None,
    zero_division: ZeroDivision = "warn",
) -> Plan[float | Array]:
    """The share of predicted positives that are true: TP / (TP + FP).

    Parameters
    ----------
    $label_pair_or_matrices $labels $pos_label $average $sample_weight $zero_division

    Returns
    -------
    float, or ndarray with a value per class

    Examples
    --------
    >>> import fastmetrics as fm
    >>> fm.precision_score([1, 1, 0, 0], [1, 0, 1, 0])
    0.5
    """
    return Averaging(labels, pos_label, average, zero_division).plan_of(PRECISION, y_true, y_pred, sample_weight)


@metric("labels", within_classes=True)
def recall_score(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    labels: ArrayLike | None = None,
    pos_label: Label = 1,
    average: str | None = "binary",
    sample_weight: ArrayLike | None = None,
    zero_division: ZeroDivision = "warn",
) -> Plan[float | Array]:
    """The share of true positives that are found: TP / (TP + FN). Also called sensitivity.

    Parameters
    ----------
    $label_pair_or_matrices $labels $pos_label $average $sample_weight $zero_division

    Returns
    -------
    float, or ndarray with a value per class

    Examples
    --------
    >>> import fastmetrics as fm
    >>> fm.recall_score([1, 1, 1, 1, 0], [1, 1, 1, 0, 0])
    0.75
    """
    return Averaging(labels, pos_label, average, zero_division).plan_of(RECALL, y_true, y_pred, sample_weight)


@metric("labels", within_classes=True)
def specificity_score(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    labels: ArrayLike | None = None,
    pos_label: Label = 1,
    average: str | None = "binary",
    sample_weight: ArrayLike | None = None,
    zero_division: ZeroDivision = "warn",
) -> Plan[float | Array]:
    """The share of negatives that are left alone: TN / (TN + FP).

    Parameters
    ----------
    $label_pair_or_matrices $labels $pos_label $average $sample_weight $zero_division

    Returns
    -------
    float, or ndarray with a value per class

    Examples
    --------
    >>> import fastmetrics as fm
    >>> fm.specificity_score([0, 0, 0, 0, 1], [0, 0, 0, 1, 1])
    0.75
    """
    return Averaging(labels, pos_label, average, zero_division).plan_of(SPECIFICITY, y_true, y_pred, sample_weight)


@metric("labels", within_classes=True)
def false_positive_rate(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    labels: ArrayLike | None = None,
    pos_label: Label = 1,
    average: str | None = "binary",
    sample_weight: ArrayLike | None = None,
    zero_division: ZeroDivision = "warn",
) -> Plan[float | Array]:
    """The share of negatives that are flagged: FP / (FP + TN).

    Parameters
    ----------
    $label_pair_or_matrices $labels $pos_label $average $sample_weight $zero_division

    Returns
    -------
    float, or ndarray with a value per class

    Examples
    --------
    >>> import fastmetrics as fm
    >>> fm.false_positive_rate([0, 0, 0, 0, 1], [0, 0, 0, 1, 1])
    0.25
    """
    return Averaging(labels, pos_label, average, zero_division).plan_of(
        FALSE_POSITIVE_RATE, y_true, y_pred, sample_weight
    )


@metric("labels")
def jaccard_score(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    labels: ArrayLike | None = None,
    pos_label: Label = 1,
    average: str | None = "binary",
    sample_weight: ArrayLike | None = None,
    zero_division: ZeroDivision = "warn",
) -> Plan[float | Array]:
    """The overlap of true and predicted positives over their union: TP / (TP + FP + FN).

    Parameters
    ----------
    $label_pair_or_matrices $labels $pos_label $average $sample_weight $zero_division

    Returns
    -------
    float, or ndarray with a value per class

    Examples
    --------
    >>> import fastmetrics as fm
    >>> fm.jaccard_score([1, 1, 1, 0], [1, 0, 0, 1])
    0.25
    """
    return Averaging(labels, pos_label, average, zero_division).plan_of(JACCARD, y_true, y_pred, sample_weight)


@metric("labels")
def f1_score(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    labels: ArrayLike | None = None,
    pos_label: Label = 1,
    average: str | None = "binary",
    sample_weight: ArrayLike | None = None,
    zero_division: ZeroDivision = "warn",
) -> Plan[float | Array]:
    """The harmonic mean of precision and recall: 2 TP / (2 TP + FP + FN).

    Also takes ``average="macro_harmonic"``: F of macro precision and macro recall, rather than the mean of F.

    Parameters
    ----------
    $label_pair_or_matrices $labels $pos_label $average $sample_weight $zero_division

    Returns
    -------
    float, or ndarray with a value per class

    Examples
    --------
    >>> import fastmetrics as fm
    >>> fm.f1_score([1, 1, 1, 0], [1, 0, 0, 0])
    0.5
    >>> fm.f1_score(["cat", "dog", "dog", "eel"], ["cat", "dog", "dog", "dog"], average=None)
    array([1. , 0.8, 0. ])
    """
    return _f_plan(
        1.0, Averaging(labels, pos_label, average, zero_division, _F_AVERAGES), y_true, y_pred, sample_weight
    )


@metric("labels")
def fbeta_score(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    beta: float,
    labels: ArrayLike | None = None,
    pos_label: Label = 1,
    average: str | None = "binary",
    sample_weight: ArrayLike | None = None,
    zero_division: ZeroDivision = "warn",
) -> Plan[float | Array]:
    """A weighted harmonic mean of precision and recall. A beta above 1 favours recall.

    Also takes ``average="macro_harmonic"``: F of macro precision and macro recall, rather than the mean of F.

    Parameters
    ----------
    $label_pair_or_matrices
    beta : float
        How many times as much recall matters as precision. Some texts use the reciprocal.
    $labels $pos_label $average $sample_weight $zero_division

    Returns
    -------
    float, or ndarray with a value per class

    Examples
    --------
    >>> import fastmetrics as fm
    >>> round(fm.fbeta_score([1, 1, 1, 1, 0], [1, 0, 0, 0, 0], beta=2), 3)
    0.294
    """
    averaging = Averaging(labels, pos_label, average, zero_division, _F_AVERAGES)
    return _f_plan(checks.real(beta, "beta", 0), averaging, y_true, y_pred, sample_weight)


@metric("labels")
def precision_recall_fscore_support(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    beta: float = 1.0,
    labels: ArrayLike | None = None,
    pos_label: Label = 1,
    average: str | None = None,
    warn_for: Collection[str] = ("precision", "recall", "f-score"),
    sample_weight: ArrayLike | None = None,
    zero_division: ZeroDivision = "warn",
) -> Plan[tuple]:
    """Precision, recall, F and the number of true rows, from one count.

    Also takes ``average="macro_harmonic"``: F of macro precision and macro recall, rather than the mean of F.

    Parameters
    ----------
    $label_pair_or_matrices
    beta : float
        How many times as much recall matters as precision. Some texts use the reciprocal.
    $labels $pos_label $average
    warn_for : collection of str
        Which of the three warn when they are undefined.
    $sample_weight $zero_division

    Returns
    -------
    precision, recall, f_score : ndarray, or float if averaged
    support : ndarray, or None if averaged

    Examples
    --------
    >>> import fastmetrics as fm
    >>> fm.precision_recall_fscore_support([0, 0, 1, 1], [0, 1, 0, 1])
    (array([0.5, 0.5]), array([0.5, 0.5]), array([0.5, 0.5]), array([2, 2]))
    """
    averaging = Averaging(labels, pos_label, average, zero_division, _F_AVERAGES)
    beta = checks.real(beta, "beta", 0)

    def formula(counts: ClassCounts, undefined: Undefined) -> tuple:
        outcomes, unheard = averaging.outcomes(counts), Undefined(as_nan=undefined.as_nan)
        return (
            averaging.of(PRECISION, outcomes, undefined if "precision" in warn_for else unheard),
            averaging.of(RECALL, outcomes, undefined if "recall" in warn_for else unheard),
            _f_score(beta, averaging, outcomes, undefined if "f-score" in warn_for else unheard),
            outcomes.tp + outcomes.fn if average is None else None,
        )

    return averaging.plan((y_true, y_pred, sample_weight), formula)
