"""Curves: a point for each distinct score, taken as the threshold. A row is positive if its score reaches that."""

import functools
from collections.abc import Callable, Sequence

import numpy as np

from .._inputs import checks
from .._inputs.classes import Positive
from .._inputs.columns import ArrayLike
from .._inputs.labels import Label
from .._plan import Plan, Whole, metric
from .._rows.ranks import binary_ranks, plain_table
from .._rows.scores import or_else
from .._summaries.thresholds import Block, Columns, Thresholds
from .._undefined import Undefined

Array = np.ndarray
Curve = tuple[Array, Array, Array]
Convert = Callable[[Array, Array, Array, Array], tuple[Array, ...]]  # (scores, fp, tp, totals) to columns of points
Needed = Callable[[Array, Array], Array]  # (negatives, positives) to whether each entry but the last is worth a point


def _turns(negatives: Array, positives: Array) -> Array:
    return (negatives[:-1] != negatives[1:]) | (positives[:-1] != positives[1:])


def _changes_recall(_: Array, positives: Array) -> Array:
    found = positives != 0
    return found[:-1] | found[1:]


def _block_points(convert: Convert, needed: Needed | None, keep_first: bool, block: Block) -> tuple[Array, ...]:
    keep = None
    if needed is not None:
        keep = np.empty(len(block.keys), bool)
        keep[:-1], keep[-1] = needed(block.negatives, block.positives), True
        if keep_first and block.above.item(0) == block.above.item(1) == 0:
            keep[0] = True
    return convert(*block.running_totals(keep), block.totals[0])


def _with_outer_entries(of_block: Callable[[Block], tuple], block: Block) -> tuple | None:
    """They decide whether the point before a seam between two blocks is needed."""
    return (
        (of_block(block), np.array([block.negatives[[0, -1]], block.positives[[0, -1]]])) if len(block.keys) else None
    )


def points(
    table: Thresholds, convert: Convert, needed: Needed | None = None, start: tuple = (), keep_first: bool = True
) -> Sequence[Array]:
    """Columns of points from the highest score down, after the point `start` if one is given."""
    of_block = functools.partial(_block_points, convert, needed, keep_first)
    if table.only_block is not None:
        found = of_block(table.only_block)
        return [np.concatenate(((first,), rest)) for first, rest in zip(start, found, strict=True)] if start else found
    columns = Columns(table.most_entries + 1)
    if start:
        columns.extend([np.array([value]) for value in start])
    protected, previous = columns.filled + keep_first, np.empty((2, 0))

    def collect(found: tuple | None) -> None:
        nonlocal previous
        if found is not None:
            seam = np.concatenate([previous, found[1][:, :1]], axis=1)
            if needed is not None and columns.filled > protected and not needed(*seam).all():
                columns.filled -= 1
            columns.extend(found[0])
            previous = found[1][:, 1:]

    table.scan(functools.partial(_with_outer_entries, of_block), collect)
    return columns.finish()


def curve_plan(formula: Callable[[Thresholds, Undefined], tuple], pos_label: Label, *data: ArrayLike) -> Plan:
    positive = or_else(pos_label, Positive.BY_CONVENTION)
    shortcut = functools.partial(plain_table, positive)
    return Plan(
        binary_ranks, data, (positive, True), lambda table, undefined: Whole(formula(table, undefined)), None, shortcut
    )


def _thinning(drop_intermediate: bool, needed: Needed) -> Needed | None:
    checks.flag(drop_intermediate, "drop_intermediate")
    return needed if drop_intermediate else None


def _counts(scores: Array, fp: Array, tp: Array, totals: Array) -> tuple[Array, ...]:
    return totals[0] - fp, fp, totals[1] - tp, tp, scores


def _roc_points(scores: Array, fp: Array, tp: Array, totals: Array) -> Curve:
    return fp / (totals[0] or np.nan), tp / (totals[1] or np.nan), scores


def _precision_recall_points(scores: Array, fp: Array, tp: Array, totals: Array) -> Curve:
    return tp / (tp + fp), tp / totals[1] if totals[1] else np.ones(len(tp)), scores


def _det_points(scores: Array, fp: Array, tp: Array, totals: Array) -> Curve:
    return fp / totals[0], (totals[1] - tp) / totals[1], scores


@metric("scores")
def confusion_matrix_at_thresholds(
    y_true: ArrayLike, y_score: ArrayLike, *, pos_label: Label = None, sample_weight: ArrayLike | None = None
) -> Plan[tuple[Array, Array, Array, Array, Array]]:
    """The four counts with each distinct score as the threshold, highest first.

    Parameters
    ----------
    $binary_scores $curve_pos_label $sample_weight

    Returns
    -------
    tns, fps, fns, tps : ndarray of float64
    thresholds : ndarray

    Examples
    --------
    >>> import fastmetrics as fm
    >>> tns, fps, fns, tps, thresholds = fm.confusion_matrix_at_thresholds([0, 1, 0, 1], [0.1, 0.4, 0.5, 0.8])
    >>> tps, thresholds
    (array([1., 1., 2., 2.]), array([0.8, 0.5, 0.4, 0.1]))
    """
    return curve_plan(lambda table, _: tuple(points(table, _counts)), pos_label, y_true, y_score, sample_weight)


@metric("scores")
def roc_curve(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    pos_label: Label = None,
    sample_weight: ArrayLike | None = None,
    drop_intermediate: bool = True,
) -> Plan[Curve]:
    """The false and true positive rates as the threshold falls from infinity.

    Parameters
    ----------
    $binary_scores $curve_pos_label $sample_weight
    drop_intermediate : bool, default True
        Leave out a point if the steps to it and from it are the same, which changes neither the picture nor the area.

    Returns
    -------
    fpr, tpr, thresholds : ndarray

    Examples
    --------
    >>> import fastmetrics as fm
    >>> fpr, tpr, thresholds = fm.roc_curve([0, 1, 0, 1], [0.1, 0.4, 0.5, 0.8])
    >>> fpr, tpr
    (array([0. , 0. , 0.5, 0.5, 1. ]), array([0. , 0.5, 0.5, 1. , 1. ]))
    """
    needed = _thinning(drop_intermediate, _turns)

    def formula(table: Thresholds, undefined: Undefined) -> tuple:
        negative, positive = table.totals.item(0), table.totals.item(1)
        if not (negative and positive):
            rate, lacking = ("false", "negatives") if positive else ("true", "positives")
            undefined.note(f"The {rate} positive rate is undefined without {lacking}; it is taken as nan.")
        return tuple(
            points(table, _roc_points, needed, (0.0 if negative else np.nan, 0.0 if positive else np.nan, np.inf))
        )

    return curve_plan(formula, pos_label, y_true, y_score, sample_weight)


@metric("scores")
def precision_recall_curve(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    pos_label: Label = None,
    sample_weight: ArrayLike | None = None,
    drop_intermediate: bool = False,
) -> Plan[Curve]:
    """Precision and recall as the threshold rises.

    Parameters
    ----------
    $binary_scores $curve_pos_label $sample_weight
    drop_intermediate : bool, default False
        Leave out points that have the same recall as both of their neighbours.

    Returns
    -------
    precision, recall : ndarray
        One longer than `thresholds`: they end with a precision of 1 at a recall of 0.
    thresholds : ndarray

    Examples
    --------
    >>> import fastmetrics as fm
    >>> precision, recall, thresholds = fm.precision_recall_curve([0, 1, 0, 1], [0.1, 0.4, 0.5, 0.8])
    >>> recall, thresholds
    (array([1. , 1. , 0.5, 0.5, 0. ]), array([0.1, 0.4, 0.5, 0.8]))
    """
    needed = _thinning(drop_intermediate, _changes_recall)

    def formula(table: Thresholds, undefined: Undefined) -> tuple:
        if not table.totals[0, 1]:
            undefined.note("Recall is undefined without positives; it is taken as 1.")
        precision, recall, scores = points(table, _precision_recall_points, needed, (1.0, 0.0, table.dtype.type(0)))
        return precision[::-1], recall[::-1], scores[:0:-1]

    return curve_plan(formula, pos_label, y_true, y_score, sample_weight)


@metric("scores")
def det_curve(
    y_true: ArrayLike,
    y_score: ArrayLike,
    pos_label: Label = None,
    sample_weight: ArrayLike | None = None,
    drop_intermediate: bool = False,
) -> Plan[Curve]:
    """The two error rates as the threshold rises, over the stretch in which one is traded for the other.

    Parameters
    ----------
    $binary_scores $curve_pos_label $sample_weight
    drop_intermediate : bool, default False
        Leave out points that have the same recall as both of their neighbours.

    Returns
    -------
    fpr, fnr, thresholds : ndarray

    Examples
    --------
    >>> import fastmetrics as fm
    >>> fm.det_curve([0, 1, 0, 1], [0.1, 0.4, 0.5, 0.8])
    (array([0.5, 0.5, 0. ]), array([0. , 0.5, 0.5]), array([0.4, 0.5, 0.8]))
    """
    needed = _thinning(drop_intermediate, _changes_recall)

    def formula(table: Thresholds, _: Undefined) -> tuple:
        if 0 in table.totals.tolist()[0]:
            raise ValueError("A DET curve needs positives and negatives, but y_true has only one of the two.")
        fpr, fnr, scores = points(table, _det_points, needed, (0.0, 1.0, np.inf), keep_first=False)
        traded = slice((fpr > 0).argmax() - 1, (fnr == 0).argmax() + 1)
        return fpr[traded][::-1], fnr[traded][::-1], scores[traded][::-1]

    return curve_plan(formula, pos_label, y_true, y_score, sample_weight)
