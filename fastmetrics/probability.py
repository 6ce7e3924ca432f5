"""Metrics of a classifier's probabilities or decision scores: sums of a loss per row."""

from collections.abc import Callable

import numpy as np

from ._inputs import checks
from ._inputs.classes import Positive
from ._inputs.columns import ArrayLike
from ._inputs.labels import Label, label_list
from ._kernels import losses, rowwise
from ._plan import Plan, Proportion, metric
from ._rows.scores import Scoring, or_else, score_losses
from ._summaries.sums import ScoreSums
from ._undefined import Undefined, warn
from .regression.outputs import require_two_rows

Array = np.ndarray

_LOG_LOSS = Scoring("y_proba", (losses.binary_log_loss,), rowwise.log_loss, probabilities=True)
_BRIER = Scoring("y_proba", (losses.binary_brier,), rowwise.brier, probabilities=True)
_HINGE = Scoring("pred_decision", (losses.binary_hinge,), rowwise.crammer_singer_hinge, probabilities=False)
_HITS = (losses.hit_as_probability, losses.hit_as_margin, losses.no_probability)


def _loss(sums: ScoreSums, normalize: bool = True) -> Array:
    totals = sums.losses[0].totals
    if totals.shape[1] > 1 and totals[:, 1].any():
        warn("Some rows of y_proba do not sum to 1. They are used as they are.", UserWarning)
    return totals[:, 0] / sums.weight if normalize else totals[:, 0]


def trivial_log_loss(shares: Array) -> Array:
    """When every row is given each class's share of the rows as its probability."""
    return -(shares * np.log(np.clip(shares, losses.EPSILON, 1 - losses.EPSILON))).sum(axis=-1)


def trivial_brier(shares: Array) -> Array:
    """As `trivial_log_loss`, and summed over the classes."""
    return (shares * (1 - shares)).sum(axis=-1)


def _d2_plan(
    scoring: Scoring, baseline: Callable[[Array], Array], pos_label: Label, labels: ArrayLike, *data: ArrayLike
) -> Plan:
    def formula(sums: ScoreSums, undefined: Undefined) -> Array:
        shares = sums.class_weights / sums.class_weights.sum(axis=1, keepdims=True)
        scores = 1 - _loss(sums) / baseline(shares)
        scores[abs(scores) < 4 * losses.EPSILON] = 0  # the baseline itself, but for how the two losses were rounded
        lone = (np.count_nonzero(shares, axis=1) == 1) & (sums.losses[0].rows > 1)
        scores = undefined.replace(scores, lone, "D² is undefined when only one class occurs")
        return require_two_rows(scores, sums.losses[0].rows, undefined)

    return Plan(score_losses, data, (scoring._replace(weigh_classes=True), pos_label, label_list(labels)), formula)


@metric("scores")
def log_loss(
    y_true: ArrayLike,
    y_proba: ArrayLike,
    *,
    normalize: bool = True,
    sample_weight: ArrayLike | None = None,
    labels: ArrayLike | None = None,
    pos_label: Label = None,
) -> Plan[float]:
    """The mean of −ln of the probability given to the true class. Also called cross-entropy.

    Probabilities are kept at least float64's epsilon away from 0 and 1, whatever their dtype.

    Parameters
    ----------
    $probabilities $normalize $sample_weight $column_labels $greater_pos_label

    Returns
    -------
    float

    Examples
    --------
    >>> import fastmetrics as fm
    >>> round(fm.log_loss([1, 0], [0.8, 0.1]), 4)
    0.1643
    """
    checks.flag(normalize, "normalize")
    options = (_LOG_LOSS, or_else(pos_label, Positive.GREATER), label_list(labels))
    return Plan(score_losses, (y_true, y_proba, sample_weight), options, lambda sums, _: _loss(sums, normalize))


@metric("scores")
def brier_score_loss(
    y_true: ArrayLike,
    y_proba: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    pos_label: Label = None,
    labels: ArrayLike | None = None,
    scale_by_half: bool | str = "auto",
) -> Plan[float]:
    """The mean squared difference between the probabilities and the outcome, summed over the classes.

    Parameters
    ----------
    $probabilities $sample_weight
    pos_label : label, optional
        The class that one score per row speaks for. By default the greater of two numbers; strings need it.
    $column_labels
    scale_by_half : bool or "auto", default "auto"
        Halve the result, so that it lies between 0 and 1. "auto" does so for two classes.

    Returns
    -------
    float

    Examples
    --------
    >>> import fastmetrics as fm
    >>> fm.brier_score_loss([1, 0], [0.5, 0.0])
    0.125
    """
    if not isinstance(scale_by_half, bool | np.bool_):
        checks.choice(scale_by_half, "scale_by_half", (True, False, "auto"))

    def formula(sums: ScoreSums, _: Undefined) -> Array:
        halve = sums.n_classes == 2 if scale_by_half == "auto" else scale_by_half
        return _loss(sums) / (2 if halve else 1)

    options = (_BRIER, or_else(pos_label, Positive.CONVENTION_OR_GREATER), label_list(labels))
    return Plan(score_losses, (y_true, y_proba, sample_weight), options, formula)


@metric("scores")
def d2_log_loss_score(
    y_true: ArrayLike,
    y_proba: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    labels: ArrayLike | None = None,
    pos_label: Label = None,
) -> Plan[float]:
    """The share of log loss saved against always predicting the classes' frequencies (McFadden's R²).

    Parameters
    ----------
    $probabilities $sample_weight $column_labels $greater_pos_label

    Returns
    -------
    float

    Examples
    --------
    >>> import fastmetrics as fm
    >>> round(fm.d2_log_loss_score([1, 0], [0.8, 0.1]), 3)
    0.763
    """
    positive = or_else(pos_label, Positive.GREATER_OR_LONE)
    return _d2_plan(_LOG_LOSS, trivial_log_loss, positive, labels, y_true, y_proba, sample_weight)


@metric("scores")
def d2_brier_score(
    y_true: ArrayLike,
    y_proba: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    pos_label: Label = None,
    labels: ArrayLike | None = None,
) -> Plan[float]:
    """The share of the Brier score saved against always predicting the classes' frequencies (the skill score).

    Parameters
    ----------
    $probabilities $sample_weight
    pos_label : label, optional
        The class that one score per row speaks for. By default the greater of two numbers; strings need it.
    $column_labels

    Returns
    -------
    float

    Examples
    --------
    >>> import fastmetrics as fm
    >>> fm.d2_brier_score([1, 0], [0.75, 0.25])
    0.75
    """
    positive = or_else(pos_label, Positive.CONVENTION_OR_GREATER)
    return _d2_plan(_BRIER, trivial_brier, positive, labels, y_true, y_proba, sample_weight)


@metric("scores")
def hinge_loss(
    y_true: ArrayLike,
    pred_decision: ArrayLike,
    *,
    labels: ArrayLike | None = None,
    sample_weight: ArrayLike | None = None,
    pos_label: Label = None,
) -> Plan[float]:
    """The mean of max(0, 1 − margin). With many classes the margin is the true one's lead over the best other.

    Parameters
    ----------
    y_true : array-like of shape (n,)
        True labels.
    pred_decision : array-like of shape (n,) or (n, classes)
        The decision score of the positive class, or of each class in sorted order.
    $column_labels $sample_weight $greater_pos_label

    Returns
    -------
    float

    Examples
    --------
    >>> import fastmetrics as fm
    >>> fm.hinge_loss([-1, 1], [-2.0, 0.5])
    0.25
    """
    options = (_HINGE, or_else(pos_label, Positive.GREATER_OR_CONVENTION), label_list(labels))
    return Plan(score_losses, (y_true, pred_decision, sample_weight), options, lambda sums, _: _loss(sums))


@metric("scores")
def top_k_accuracy_score(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    k: int = 2,
    normalize: bool = True,
    sample_weight: ArrayLike | None = None,
    labels: ArrayLike | None = None,
    pos_label: Label = None,
) -> Plan[float]:
    """The share of rows whose true class is among the k highest scores. Of tied classes the later ranks higher.

    Parameters
    ----------
    y_true : array-like of shape (n,)
        True labels.
    y_score : array-like of shape (n,) or (n, classes)
        A score for each class in sorted order. One score per row is cut at 0.5 if all lie from 0 to 1, and else at 0.
    k : int, default 2
        How many guesses are allowed.
    $normalize $sample_weight $column_labels $greater_pos_label

    Returns
    -------
    float

    Examples
    --------
    >>> import fastmetrics as fm
    >>> fm.top_k_accuracy_score([0, 1], [[0.5, 0.3, 0.2], [0.5, 0.1, 0.4]], labels=[0, 1, 2])
    0.5
    """
    checks.flag(normalize, "normalize")
    scoring = Scoring("y_score", _HITS, rowwise.in_top, False, float(checks.integer(k, "k", 1)))

    def hits(sums: ScoreSums) -> Array:
        if k >= sums.n_classes:
            return sums.weight
        if len(sums.losses) == 1:
            return sums.losses[0].totals[:, 0]
        as_probabilities, as_margins, outside = (each.totals[:, 0] for each in sums.losses)
        return np.where(outside > 0, as_margins, as_probabilities)

    def formula(sums: ScoreSums, undefined: Undefined) -> Array:
        if k >= sums.n_classes:
            undefined.note(f"With k={k} and {sums.n_classes} classes every row is a hit, so the score says nothing.")
        return hits(sums) / sums.weight if normalize else hits(sums)

    options = (scoring, or_else(pos_label, Positive.GREATER), label_list(labels))
    return Plan(
        score_losses,
        (y_true, y_score, sample_weight),
        options,
        formula,
        lambda sums: Proportion(hits(sums), sums.weight) if normalize else None,
    )
