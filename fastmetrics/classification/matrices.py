"""The counts themselves."""

import numpy as np

from .._inputs import checks
from .._inputs.columns import ArrayLike
from .._inputs.labels import label_list, listed
from .._plan import Plan, Whole, metric
from .._rows.labels import label_counts, label_matrix, multilabel_counts
from .._summaries.base import PerRow
from .._summaries.confusion import ClassCounts, ConfusionMatrix
from .._undefined import Undefined, warn
from .averaging import Array, per_class

_NORMALIZED_AXES = {None: None, "true": 2, "pred": 1, "all": (1, 2)}


def arranged(matrix: ConfusionMatrix, labels: tuple | None, truth_name: str) -> Array:
    if labels is not None and len(matrix.cells) == 1:
        totals = matrix.totals
        at = totals.locate(labels)
        only_predicted = (totals.tp + totals.fn == 0) & (totals.fp > 0)
        if only_predicted[0, at[at >= 0]].all():
            raise ValueError(f"None of labels={listed(labels)} occurs in {truth_name}.")
    return matrix.arranged(labels)


@metric("labels")
def confusion_matrix(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    labels: ArrayLike | None = None,
    sample_weight: ArrayLike | None = None,
    normalize: str | None = None,
) -> Plan[Array]:
    """Count the rows by true class (matrix rows) and predicted class (columns).

    For the classes 0 and 1 that is ``[[tn, fp], [fn, tp]]``.

    Parameters
    ----------
    $label_pair
    labels : array-like, optional
        The classes, in the order wanted. Rows with any other label are left out. By default all, sorted.
    $sample_weight
    normalize : {None, "true", "pred", "all"}
        Divide by the sum of each row, of each column, or of all cells. An empty row or column stays 0.

    Returns
    -------
    ndarray of shape (classes, classes)

    Examples
    --------
    >>> import fastmetrics as fm
    >>> fm.confusion_matrix([0, 0, 1, 1], [0, 1, 1, 1])
    array([[1, 1],
           [0, 2]])
    """
    checks.choice(normalize, "normalize", _NORMALIZED_AXES)
    wanted = label_list(labels)

    def formula(matrix: ConfusionMatrix, _: Undefined) -> Array:
        cells = arranged(matrix, wanted, "y_true")
        if cells.shape[1] == 1 and wanted is None:
            warn(
                "Only one class occurs, so the confusion matrix is 1 × 1. Pass labels= for the full shape.", UserWarning
            )
        if normalize is None:
            return cells
        sums = cells.sum(axis=_NORMALIZED_AXES[normalize], keepdims=True)
        return cells / np.where(sums == 0, 1, sums)

    return Plan(label_matrix, (y_true, y_pred, sample_weight), (wanted,), formula)


@metric("labels")
def multilabel_confusion_matrix(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    labels: ArrayLike | None = None,
    samplewise: bool = False,
) -> Plan[Array]:
    """``[[tn, fp], [fn, tp]]`` for each class against the rest, or for each label.

    Parameters
    ----------
    $label_pair_or_matrices $sample_weight $labels
    samplewise : bool, default False
        For multilabel data, a matrix for each row instead.

    Returns
    -------
    ndarray of shape (classes, 2, 2), or (n, 2, 2)

    Examples
    --------
    >>> import fastmetrics as fm
    >>> fm.multilabel_confusion_matrix([0, 1, 2], [0, 2, 2], labels=[2])
    array([[[1, 1],
            [0, 1]]])
    """
    checks.flag(samplewise, "samplewise")
    data, wanted = (y_true, y_pred, sample_weight), label_list(labels)

    def of_rows(matrices: PerRow, _: Undefined) -> Whole:
        return Whole(np.concatenate(matrices.pieces))

    def of_classes(counts: ClassCounts, _: Undefined) -> Array:
        n = per_class(counts, wanted)
        return np.stack([n.tn, n.fp, n.fn, n.tp], axis=-1).reshape(*n.tp.shape, 2, 2)

    if samplewise:
        return Plan(multilabel_counts, data, (wanted, True), of_rows)
    return Plan(label_counts, data, (), of_classes)
