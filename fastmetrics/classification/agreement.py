"""One number for how well two labellings agree over all classes."""

from collections.abc import Mapping

import numpy as np

from .._inputs import checks
from .._inputs.columns import ArrayLike
from .._inputs.labels import label_list, listed
from .._plan import Plan, Proportion, metric
from .._rows.labels import label_counts, label_matrix, require_single_label, two_labellings
from .._summaries.confusion import ClassCounts, ConfusionMatrix, LabelCounts
from .._undefined import Undefined
from .averaging import Array, per_class, weighted_mean
from .matrices import arranged


def _share_of_rows(which: str, normalize: bool, *data: ArrayLike) -> Plan:
    checks.flag(normalize, "normalize")

    def proportion(counts: ClassCounts) -> Proportion | None:
        return Proportion(getattr(counts, which), counts.weight) if normalize else None

    def formula(counts: ClassCounts, _: Undefined) -> Array:
        return getattr(counts, which) / (counts.weight if normalize else 1)

    return Plan(label_counts, data, (), formula, proportion)


def _as_shares(counts: ClassCounts) -> tuple[Array, ...]:
    """TP, FP, FN and TN over the total weight, so that their products neither overflow nor vanish."""
    require_single_label(isinstance(counts, LabelCounts))
    weight = counts.weight[:, None]
    return counts.tp / weight, counts.fp / weight, counts.fn / weight, counts.tn / weight


@metric("labels")
def accuracy_score(
    y_true: ArrayLike, y_pred: ArrayLike, *, normalize: bool = True, sample_weight: ArrayLike | None = None
) -> Plan[float]:
    """The share of rows that are predicted right; for multilabel data, right in every label.

    Parameters
    ----------
    $label_pair_or_matrices $normalize $sample_weight

    Returns
    -------
    float

    Examples
    --------
    >>> import fastmetrics as fm
    >>> fm.accuracy_score([0, 1, 2, 2], [0, 1, 2, 0])
    0.75
    """
    return _share_of_rows("right", normalize, y_true, y_pred, sample_weight)


@metric("labels")
def zero_one_loss(
    y_true: ArrayLike, y_pred: ArrayLike, *, normalize: bool = True, sample_weight: ArrayLike | None = None
) -> Plan[float]:
    """The share of rows that are predicted wrong; for multilabel data, wrong in any label.

    Parameters
    ----------
    $label_pair_or_matrices $normalize $sample_weight

    Returns
    -------
    float

    Examples
    --------
    >>> import fastmetrics as fm
    >>> fm.zero_one_loss([0, 1, 2, 2], [0, 1, 2, 0])
    0.25
    """
    return _share_of_rows("wrong", normalize, y_true, y_pred, sample_weight)


@metric("labels")
def hamming_loss(y_true: ArrayLike, y_pred: ArrayLike, *, sample_weight: ArrayLike | None = None) -> Plan[float]:
    """The share of labels that are predicted wrong.

    Parameters
    ----------
    $label_pair_or_matrices $sample_weight

    Returns
    -------
    float

    Examples
    --------
    >>> import fastmetrics as fm
    >>> fm.hamming_loss([[1, 0], [1, 1]], [[1, 0], [0, 1]])
    0.25
    """

    def proportion(counts: ClassCounts) -> Proportion | None:
        return None if isinstance(counts, LabelCounts) else Proportion(counts.wrong, counts.weight)

    def formula(counts: ClassCounts, _: Undefined) -> Array:
        wrong = (counts.fp + counts.fn).mean(axis=1) if isinstance(counts, LabelCounts) else counts.wrong
        return wrong / counts.weight

    return Plan(label_counts, (y_true, y_pred, sample_weight), (), formula, proportion)


@metric("labels", within_classes=True)
def balanced_accuracy_score(
    y_true: ArrayLike, y_pred: ArrayLike, *, sample_weight: ArrayLike | None = None, adjusted: bool = False
) -> Plan[float]:
    """The mean recall of the classes, which a large class cannot dominate.

    Parameters
    ----------
    $label_pair $sample_weight
    adjusted : bool, default False
        Rescale so that chance scores 0.

    Returns
    -------
    float

    Examples
    --------
    >>> import fastmetrics as fm
    >>> fm.balanced_accuracy_score([0, 0, 0, 1], [0, 0, 0, 0])
    0.5
    """
    checks.flag(adjusted, "adjusted")

    def formula(counts: ClassCounts, undefined: Undefined) -> Array:
        require_single_label(isinstance(counts, LabelCounts))
        support = counts.tp + counts.fn
        if (counts.present & (support == 0)).any():
            undefined.note("Recall is undefined for a class with nothing true, so balanced accuracy lacks that class.")
        counted = counts.present if undefined.as_nan else support > 0
        score = weighted_mean(counts.tp / support, counted)
        if not adjusted:
            return score
        chance = 1 / counted.sum(axis=1)
        return undefined.replace((score - chance) / (1 - chance), chance == 1, "Chance is undefined for one class")

    return Plan(label_counts, (y_true, y_pred, sample_weight), (), formula)


@metric("labels")
def matthews_corrcoef(y_true: ArrayLike, y_pred: ArrayLike, *, sample_weight: ArrayLike | None = None) -> Plan[float]:
    """The correlation of true and predicted classes (MCC): 1 is perfect and 0 is chance.

    Parameters
    ----------
    $label_pair $sample_weight

    Returns
    -------
    float

    Examples
    --------
    >>> import fastmetrics as fm
    >>> fm.matthews_corrcoef([1, 1, 1, 1, 0, 0, 0, 0], [1, 1, 1, 0, 0, 0, 0, 1])
    0.5
    """

    def formula(counts: ClassCounts, undefined: Undefined) -> Array:
        tp, fp, fn, tn = _as_shares(counts)
        covariance = (tp * tn - fp * fn).sum(axis=1)
        variances = ((tp + fn) * (tn + fp)).sum(axis=1) * ((tp + fp) * (tn + fn)).sum(axis=1)
        reason = "MCC is undefined when y_true or y_pred has only one class"
        return undefined.replace(covariance / np.sqrt(variances), variances == 0, reason, 0.0)

    return Plan(label_counts, (y_true, y_pred, sample_weight), (), formula)


def _disagreements_of_classes(counts: ClassCounts) -> tuple[Array, Array]:
    tp, _, fn, tn = _as_shares(counts)
    return fn.sum(axis=1), ((tp + fn) * (tn + fn)).sum(axis=1)


def _disagreements_of_cells(matrix: ConfusionMatrix, labels: tuple | None, weights: str | None) -> tuple[Array, Array]:
    cells = arranged(matrix, labels, "y1")
    shares = cells / cells.sum(axis=(1, 2), keepdims=True)
    ranks = matrix.totals.present.cumsum(axis=1) if labels is None else np.arange(len(labels))[None]
    gaps = abs(ranks[:, :, None] - ranks[:, None, :])
    costs = gaps > 0 if weights is None else gaps if weights == "linear" else gaps**2
    by_chance = shares.sum(axis=2, keepdims=True) * shares.sum(axis=1, keepdims=True)
    return (costs * shares).sum(axis=(1, 2)), (costs * by_chance).sum(axis=(1, 2))


@metric("labels")
def cohen_kappa_score(
    y1: ArrayLike,
    y2: ArrayLike,
    *,
    labels: ArrayLike | None = None,
    weights: str | None = None,
    sample_weight: ArrayLike | None = None,
    replace_undefined_by: float = np.nan,
) -> Plan[float]:
    """Agreement beyond chance: 1 − the observed disagreement over that of independent raters.

    Parameters
    ----------
    y1, y2 : array-like of shape (n,)
        The labels that two raters gave.
    labels : array-like, optional
        The classes, in their order. Rows with any other label are left out.
    weights : {None, "linear", "quadratic"}
        Weigh a disagreement by how far apart the two classes stand in that order, or by the square.
    $sample_weight
    replace_undefined_by : float, default NaN
        The result when chance alone would give no disagreement.

    Returns
    -------
    float

    Examples
    --------
    >>> import fastmetrics as fm
    >>> fm.cohen_kappa_score([0, 0, 1, 1], [0, 1, 1, 1])
    0.5
    """
    checks.choice(weights, "weights", (None, "linear", "quadratic"))
    stand_in, wanted = _stand_in(replace_undefined_by, -1, 1), label_list(labels)

    def formula(summary: ClassCounts | ConfusionMatrix, undefined: Undefined) -> Array:
        observed, by_chance = (
            _disagreements_of_classes(summary)
            if isinstance(summary, ClassCounts)
            else _disagreements_of_cells(summary, wanted, weights)
        )
        reason = "Kappa is undefined when the raters use no more than one and the same class"
        return undefined.replace(1 - observed / by_chance, ~(by_chance > 0), reason, stand_in)

    if wanted is None and weights is None:  # needs no square matrix
        return Plan(two_labellings, (y1, y2, sample_weight), (), formula)
    return Plan(label_matrix, (y1, y2, sample_weight), (wanted, ("y1", "y2")), formula)


def _stand_in(value: float, low: float, high: float) -> float:
    return np.nan if value != value else checks.real(value, "replace_undefined_by", low, high)


@metric("labels", within_classes=True)
def class_likelihood_ratios(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    labels: ArrayLike | None = None,
    sample_weight: ArrayLike | None = None,
    replace_undefined_by: float | Mapping[str, float] = np.nan,
) -> Plan[tuple[float, float]]:
    """By how much a positive and a negative prediction multiply the odds of the positive class.

    Parameters
    ----------
    $label_pair
    labels : array-like, optional
        The negative and the positive class. By default the two classes, sorted.
    $sample_weight
    replace_undefined_by : NaN, 1.0 or dict, default NaN
        The result of a division by zero, or one for each of "LR+" and "LR-".

    Returns
    -------
    positive_ratio : float
        Recall over the false positive rate.
    negative_ratio : float
        The miss rate over specificity.

    Examples
    --------
    >>> import fastmetrics as fm
    >>> fm.class_likelihood_ratios([1, 1, 0, 0, 0, 0], [1, 0, 1, 0, 0, 0])
    (2.0, 0.666...)
    """
    given = (
        replace_undefined_by
        if isinstance(replace_undefined_by, Mapping)
        else dict.fromkeys(("LR+", "LR-"), replace_undefined_by)
    )
    if set(given) != {"LR+", "LR-"}:
        raise ValueError(f"replace_undefined_by must have the keys 'LR+' and 'LR-'; got {listed(given)}.")
    try:
        stand_ins, wanted = (_stand_in(given["LR+"], 1, np.inf), _stand_in(given["LR-"], 0, 1)), label_list(labels)
    except TypeError as error:
        raise ValueError(error) from None

    def formula(counts: ClassCounts, undefined: Undefined) -> tuple[Array, Array]:
        require_single_label(isinstance(counts, LabelCounts))
        classes = counts.classes.tolist()
        pair = wanted or (classes if len(classes) > 1 else [0, 1] if classes[0] in (0, 1) else classes)
        if len(pair) != 2 or not set(classes) <= set(pair):
            raise ValueError(f"Likelihood ratios need two classes, and labels= to name both; found {listed(classes)}.")
        n = per_class(counts, (pair[1],))
        tp, fp, fn, tn = n.tp[:, 0], n.fp[:, 0], n.fn[:, 0], n.tn[:, 0]
        odds, no_positives = (tn + fp) / (tp + fn), tp + fn == 0
        return (
            undefined.replace(
                tp / fp * odds, (fp == 0) | no_positives, "LR+ needs positives and false positives", stand_ins[0]
            ),
            undefined.replace(
                fn / tn * odds, (tn == 0) | no_positives, "LR- needs positives and true negatives", stand_ins[1]
            ),
        )

    return Plan(label_counts, (y_true, y_pred, sample_weight), (), formula)
