"""Plots of a classifier's scores and labels."""

from collections.abc import Callable

from .._glossary import documented
from .._inputs import checks
from .._inputs.classes import Positive
from .._inputs.columns import ArrayLike
from .._inputs.labels import Label, as_labels, label_list
from .._rows.ranks import binary_ranks
from .._rows.scores import or_else
from .._selection import Measure
from .._summaries.thresholds import Thresholds
from .._undefined import Undefined
from ..calibration import calibration_table
from ..classification import matrices
from ..ranking.areas import average_precision_score, roc_auc_score
from . import _drawing
from ._canvas import Axes, Models, Name, axes, named
from ._thinning import Sweep


def _table(y_true: ArrayLike, y_score: ArrayLike, sample_weight: ArrayLike, pos_label: Label) -> Thresholds:
    table = binary_ranks(y_true, y_score, sample_weight, or_else(pos_label, Positive.BY_CONVENTION)).summarize()
    table.require_weight()
    return table


def _curves(
    draw: Callable[..., Axes],
    area: Callable,
    y_true: ArrayLike,
    models: list[tuple[Name, ArrayLike]],
    sample_weight: ArrayLike,
    pos_label: Label,
    ax: Axes | None,
) -> Axes:
    truth, undefined, curves = as_labels(y_true, "y_true"), Undefined(as_nan=True), []
    for name, scores in models:
        table = _table(truth, scores, sample_weight, pos_label)
        curves.append((Sweep.of(table), float(Measure(area, {}).numbers(table, undefined)[0]), name))
    undefined.warn()
    ax = axes(ax)  # only now, so that bad input leaves no empty figure behind
    for curve in curves:
        draw(ax, *curve)
    return ax


@documented
def roc(
    y_true: ArrayLike,
    y_score: Models,
    *,
    pos_label: Label = None,
    sample_weight: ArrayLike | None = None,
    label: Name = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw the ROC curve, with its area in the legend.

    Parameters
    ----------
    $scores_of_models $curve_pos_label $sample_weight $plot_label $ax

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> import fastmetrics as fm
    >>> ax = fm.plot.roc([0, 0, 1, 1], {"old": [0.1, 0.6, 0.5, 0.9], "new": [0.1, 0.2, 0.5, 0.9]})
    >>> [text.get_text() for text in ax.get_legend().get_texts()]
    ['old (AUC 0.750)', 'new (AUC 1.000)', 'Chance']
    """
    return _curves(_drawing.roc, roc_auc_score, y_true, named(y_score, label), sample_weight, pos_label, ax)


@documented
def precision_recall(
    y_true: ArrayLike,
    y_score: Models,
    *,
    pos_label: Label = None,
    sample_weight: ArrayLike | None = None,
    label: Name = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw precision against recall, with average precision in the legend and the prevalence as the level of chance.

    Parameters
    ----------
    $scores_of_models $curve_pos_label $sample_weight $plot_label $ax

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> import fastmetrics as fm
    >>> ax = fm.plot.precision_recall([1, 0, 0, 1], [0.9, 0.8, 0.7, 0.6])
    >>> ax.lines[0].get_label()
    'AP 0.750'
    """
    models = named(y_score, label)
    return _curves(_drawing.precision_recall, average_precision_score, y_true, models, sample_weight, pos_label, ax)


@documented
def thresholds(
    y_true: ArrayLike,
    y_score: Models,
    *,
    threshold: float | None = None,
    pos_label: Label = None,
    sample_weight: ArrayLike | None = None,
    label: Name = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw precision, recall and F1 against the threshold.

    Parameters
    ----------
    $scores_of_models
    threshold : float, optional
        A threshold to mark, such as the one from `best_threshold`.
    $curve_pos_label $sample_weight $plot_label $ax

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> import fastmetrics as fm
    >>> ax = fm.plot.thresholds([0, 1, 0, 1], [0.1, 0.4, 0.5, 0.8], threshold=0.4)
    >>> [text.get_text() for text in ax.get_legend().get_texts()]
    ['Precision', 'Recall', 'F1']
    """
    chosen, truth = None if threshold is None else checks.real(threshold, "threshold"), as_labels(y_true, "y_true")
    sweeps = [(name, Sweep.of(_table(truth, each, sample_weight, pos_label))) for name, each in named(y_score, label)]
    ax = axes(ax)
    for name, sweep in sweeps:
        _drawing.thresholds(ax, sweep, chosen, name)
    return ax


@documented
def calibration(
    y_true: ArrayLike,
    y_proba: Models,
    *,
    n_bins: int = 10,
    strategy: str = "quantile",
    confidence_level: float = 0.95,
    log: bool | None = None,
    pos_label: Label = None,
    labels: ArrayLike | None = None,
    sample_weight: ArrayLike | None = None,
    label: Name = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw observed against predicted frequency in the bins of `calibration_table`, each with its interval.

    Parameters
    ----------
    y_true : array-like of shape (n,)
        True labels.
    y_proba : array-like of shape (n,) or (n, classes), or a dict of them by model name
        The probability of the positive class, or of each class in sorted order.
    $bins
    confidence_level : float, default 0.95
        Of the intervals.
    log : bool, optional
        Use logarithmic axes, which turn linear near 0. By default they are used if most bins lie below 0.05.
    $curve_pos_label $column_labels $sample_weight $plot_label $ax

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> import fastmetrics as fm
    >>> ax = fm.plot.calibration([0, 0, 0, 1], [0.1, 0.3, 0.5, 0.7], n_bins=2)
    >>> ax.lines[0].get_ydata()
    array([0. , 0.5])
    """
    if log is not None:
        checks.flag(log, "log")
    truth = as_labels(y_true, "y_true")
    tables = {
        name: calibration_table(
            truth,
            probabilities,
            n_bins=n_bins,
            strategy=strategy,
            confidence_level=confidence_level,
            pos_label=pos_label,
            labels=labels,
            sample_weight=sample_weight,
        )
        for name, probabilities in named(y_proba, label)
    }
    ax = axes(ax)
    for name, table in tables.items():
        _drawing.calibration(ax, table, log, name)
    return ax


@documented
def confusion_matrix(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    labels: ArrayLike | None = None,
    normalize: str | None = None,
    sample_weight: ArrayLike | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw the confusion matrix of one model. Counts are shaded by their share of the true class.

    Up to 12 classes the cells hold their numbers. Beyond that there is a colour bar.

    Parameters
    ----------
    $label_pair $labels
    normalize : {None, "true", "pred", "all"}
        Show shares of each row, of each column, or of all cells.
    $sample_weight $ax

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> import fastmetrics as fm
    >>> ax = fm.plot.confusion_matrix(["cat", "cat", "dog"], ["cat", "dog", "dog"])
    >>> [text.get_text() for text in ax.texts]
    ['1', '1', '0', '1']
    """
    measure = Measure(matrices.confusion_matrix, {"labels": labels, "normalize": normalize})
    matrix = measure.rows(y_true, y_pred, sample_weight, {}).summarize()
    matrix.require_weight()
    cells, classes = measure.plan.finish(matrix, Undefined()), label_list(labels) or matrix.classes.tolist()
    return _drawing.confusion_matrix(axes(ax), cells, classes, normalize is not None)
