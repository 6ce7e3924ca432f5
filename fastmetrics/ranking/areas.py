"""Areas under the ROC and precision-recall curves."""

import functools
import itertools
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from .._inputs import checks
from .._inputs.classes import Positive
from .._inputs.columns import ArrayLike, floats, vector
from .._inputs.labels import Label, label_list
from .._kernels import curves
from .._kernels.sums import trapezoids
from .._plan import Formula, Plan, metric
from .._rows.base import CHUNK_VALUES, Rows
from .._rows.rank_matrices import MatrixOptions, any_ranks, table_per_row
from .._rows.ranks import plain_table
from .._rows.scores import or_else
from .._runtime.threads import map_tasks, spans
from .._summaries.base import Bundle
from .._summaries.sums import ScoreSums, Sums
from .._summaries.thresholds import Block, Thresholds
from .._undefined import Undefined
from ..classification.averaging import Array, weighted_mean

_AVERAGES = ("macro", "weighted", "micro", "samples", None)


def _roc_areas(max_fpr: float, tie_credit: float, block: Block) -> Array:
    areas = np.empty(block.totals.shape)
    curves.roc_areas(
        block.negatives, block.positives, block.bounds, block.above, block.totals, max_fpr, tie_credit, areas
    )
    return areas


def _precision_sums(block: Block) -> Array:
    sums = np.empty(block.totals.shape)
    curves.precision_sums(block.negatives, block.positives, block.bounds, block.above, sums)
    return sums


def ranked_pairs(table: Thresholds, max_fpr: float = 1.0, tie_credit: float = 0.5) -> tuple[Array, Array]:
    """How many pairs of a positive and a negative are in the right order and in the wrong one, in some unit."""
    areas = table.add_up(functools.partial(_roc_areas, max_fpr, tie_credit))
    return areas[:, 0], areas[:, 1]


def roc_area(table: Thresholds, max_fpr: float = 1.0) -> Array:
    right, wrong = ranked_pairs(table, max_fpr)
    height = right / (right + wrong)
    # McClish's rescaling of a partial area, after which chance is 0.5 and perfection 1.
    return height if max_fpr == 1 else (1 + (height - max_fpr / 2) / (1 - max_fpr / 2)) / 2


def precision_area(table: Thresholds) -> Array:
    sums = table.add_up(_precision_sums)
    return sums[:, 0] / sums[:, 1]


@dataclass(frozen=True)
class _Area:
    """A metric of one threshold table, NaN where it is undefined."""

    of_table: Callable[..., Array]
    arguments: tuple
    undefined_when: str
    stand_in: float

    def __call__(self, truth: Array, scores: Array, rows: Rows) -> Array:
        """For each row of two matrices: the value or 0, and whether it is undefined."""
        values = self.of_table(table_per_row(truth, scores, rows), *self.arguments)
        return np.array([np.nan_to_num(values), np.isnan(values)])

    def formula(self, average: str | None, pairwise: bool = False) -> Formula:
        def of_table(table: Thresholds, undefined: Undefined) -> Array:
            values = self.of_table(table, *self.arguments)
            return undefined.replace(values, np.isnan(values), self.undefined_when, self.stand_in)

        def formula(summary: Thresholds | Sums | Bundle, undefined: Undefined) -> Array:
            if isinstance(summary, Thresholds):
                return of_table(summary, undefined)
            if isinstance(summary, Sums):
                means, lacking = summary.means.T
                stand_ins = undefined.replace(np.zeros(len(means)), lacking > 0, self.undefined_when, self.stand_in)
                return means + stand_ins * lacking
            tables = summary.parts
            if isinstance(whole := tables[0], ScoreSums):
                if whole.losses[0].totals[:, 1].any():
                    raise ValueError("For multiclass ROC AUC, each row of y_score must be probabilities that sum to 1.")
                tables = tables[1:]
            shares = np.stack([table.totals[:, 1] for table in tables], axis=1)
            if pairwise and isinstance(whole, ScoreSums):
                shares = _shares_of_pairs(whole.class_weights, average, undefined)
            elif average != "weighted":
                shares = np.ones(shares.shape)
            heard = [Undefined() if pairwise and not own.any() else undefined for own in shares.T]
            values = np.stack([of_table(*each) for each in zip(tables, heard, strict=True)], axis=1)
            if average is None:
                return values
            stand_in = np.nan if pairwise else 0.0
            return undefined.replace(weighted_mean(values, shares), ~shares.any(axis=1), self.undefined_when, stand_in)

        return formula


def _shares_of_pairs(class_weights: Array, average: str | None, undefined: Undefined) -> Array:
    """One call leaves out the pairs with a class that does not occur."""
    first, second = np.repeat(list(itertools.combinations(range(class_weights.shape[1]), 2)), 2, axis=0).T
    first, second = class_weights[:, first], class_weights[:, second]
    return (first + second if average == "weighted" else 1.0) * (undefined.as_nan | ((first > 0) & (second > 0)))


def _multiclass_objection(average: str | None, multi_class: str, max_fpr: float) -> tuple[type[Exception], str] | None:
    if multi_class == "raise":
        return (
            ValueError,
            "y_score has a column per class. Choose multi_class='ovr' (against the rest) or 'ovo' (pairs).",
        )
    if max_fpr != 1:
        return ValueError, "max_fpr is for binary and multilabel input, not for multiclass."
    if average is None and multi_class == "ovo":
        return NotImplementedError, "multi_class='ovo' gives no value per class. Choose average='macro' or 'weighted'."
    if average == "samples" or (multi_class == "ovo" and average == "micro"):
        return ValueError, f"average={average!r} has no meaning with multi_class={multi_class!r}."
    return None


def _plan(formula: Formula, options: MatrixOptions, pos_label: Label, data: tuple) -> Plan:
    return Plan(any_ranks, data, (pos_label, options), formula, None, functools.partial(plain_table, pos_label))


@functools.lru_cache(maxsize=16)  # a small call would spend a tenth of its time here
def _roc_auc(
    average: str | None, max_fpr: float, multi_class: str, labels: tuple | None
) -> tuple[MatrixOptions, Formula]:
    area = _Area(roc_area, (max_fpr,), "ROC AUC is undefined when only one class occurs", np.nan)
    options = MatrixOptions(
        average, area, multi_class, _multiclass_objection(average, multi_class, max_fpr), True, labels
    )
    return options, area.formula(average, pairwise=multi_class == "ovo")


@metric("scores", within_classes=True)
def roc_auc_score(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    average: str | None = "macro",
    sample_weight: ArrayLike | None = None,
    max_fpr: float | None = None,
    multi_class: str = "raise",
    labels: ArrayLike | None = None,
    pos_label: Label = None,
) -> Plan[float | Array]:
    """The area under the ROC curve: the chance that a positive scores above a negative, a tie counting half.

    Parameters
    ----------
    y_true : array-like of shape (n,) or (n, labels)
        True labels, or a multilabel matrix of 0s and 1s.
    y_score : array-like of shape (n,) or (n, classes)
        Any finite scores of the positive class or of each label. For multiclass, probabilities in sorted class order.
    average : {"macro", "weighted", "micro", "samples", None}, default "macro"
        For a matrix of scores: the mean over columns, that mean weighted by their true rows, all cells pooled, the mean
        over rows, or an array with a value per column.
    $sample_weight
    max_fpr : float, optional
        Use the curve only up to this false positive rate, rescaled so that chance is 0.5 and perfection 1.
    multi_class : {"raise", "ovr", "ovo"}
        For multiclass: each class against the rest, or against each other one (Hand and Till).
    $column_labels $greater_pos_label

    Returns
    -------
    float, or ndarray with a value per column
        NaN with a warning if only one class occurs.

    Examples
    --------
    >>> import fastmetrics as fm
    >>> fm.roc_auc_score([0, 0, 1, 1], [0.1, 0.6, 0.5, 0.9])
    0.75
    >>> fm.roc_auc_score(["fraud", "legit", "legit"], [0.9, 0.2, 0.1], pos_label="fraud")
    1.0
    """
    checks.choice(average, "average", _AVERAGES)
    checks.choice(multi_class, "multi_class", ("raise", "ovr", "ovo"))
    limit = 1.0 if max_fpr is None else checks.real(max_fpr, "max_fpr", 0, 1, "(]")
    options, formula = _roc_auc(average, limit, multi_class, label_list(labels))
    return _plan(formula, options, or_else(pos_label, Positive.GREATER_OR_LONE), (y_true, y_score, sample_weight))


@functools.lru_cache(maxsize=16)
def _average_precision(average: str | None, labels: tuple | None) -> tuple[MatrixOptions, Formula]:
    area = _Area(precision_area, (), "Average precision is undefined without positives", 0.0)
    return MatrixOptions(average, area, "ovr", None, False, labels), area.formula(average)


@metric("scores")
def average_precision_score(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    average: str | None = "macro",
    pos_label: Label = 1,
    sample_weight: ArrayLike | None = None,
    labels: ArrayLike | None = None,
) -> Plan[float | Array]:
    """The mean, over the positives, of the precision at their score: the area under the stepped PR curve.

    Parameters
    ----------
    y_true : array-like of shape (n,) or (n, labels)
        True labels, or a multilabel matrix of 0s and 1s.
    y_score : array-like of shape (n,) or (n, classes)
        Any finite scores of the positive class, of each label, or of each class in sorted order.
    average : {"macro", "weighted", "micro", "samples", None}, default "macro"
        For a matrix of scores: the mean over columns, that mean weighted by their true rows, all cells pooled, the mean
        over rows, or an array with a value per column.
    pos_label : label, default 1
        The class that one score per row speaks for.
    $sample_weight $column_labels

    Returns
    -------
    float, or ndarray with a value per column
        0 with a warning if there are no positives.

    Examples
    --------
    >>> import fastmetrics as fm
    >>> fm.average_precision_score([1, 0, 0, 1], [0.9, 0.8, 0.7, 0.6])
    0.75
    """
    checks.choice(average, "average", _AVERAGES)
    options, formula = _average_precision(average, label_list(labels))
    return _plan(formula, options, pos_label, (y_true, y_score, sample_weight))


def auc(x: ArrayLike, y: ArrayLike) -> float:
    """The area under any curve, by the trapezoid rule.

    Parameters
    ----------
    x : array-like of shape (n,)
        At least two coordinates that only rise or only fall.
    y : array-like of shape (n,)
        The heights.

    Returns
    -------
    float

    Examples
    --------
    >>> import fastmetrics as fm
    >>> fm.auc([0, 0.5, 1], [0, 1, 1])
    0.75
    """
    x, y = vector(x, "x"), vector(y, "y")
    checks.require_same_length(x, "x", y, "y")
    if len(x) < 2:
        raise ValueError(f"An area needs at least two points, but x has {len(x)}.")

    def stretch(steps: slice) -> tuple[float, bool, bool]:
        points = slice(steps.start, steps.stop + 1)
        return trapezoids(floats(x[points]), floats(y[points]))

    areas, rises, falls = zip(*map_tasks(stretch, spans(len(x) - 1, CHUNK_VALUES)), strict=True)
    if not abs(area := sum(areas)) < np.inf:
        checks.require_finite(x, "x")
        checks.require_finite(y, "y")
    if any(rises) and any(falls):
        steps = np.sign(np.diff(np.asarray(x, np.float64)))
        turn = max(steps.argmax(), steps.argmin()) + 1
        raise ValueError(f"x must only rise or only fall, but it turns back at position {turn}.")
    return -area if any(falls) else area
