"""The report on a classifier."""

from functools import partial

from .._glossary import documented
from .._inputs import checks
from .._inputs.classes import Positive, column_classes, two_classes
from .._inputs.columns import ArrayLike, Column, column_at, mapped
from .._inputs.labels import Label, Labels, as_labels, label_list
from .._rows.scores import or_else, read_scores
from ..calibration import table_of_bins
from ..classification.averaging import ZeroDivision
from ..plot import _drawing
from . import binary, multiclass
from .findings import RATES, Findings, by_name
from .report import Report
from .sheet import Sheet

_BY_GROUP = ("roc_auc_score", "average_precision_score", "accuracy_score", *by_name(*RATES))
_BASELINE = "The baseline always predicts the largest class, and gives each class its share as the score."
_BINS = 10


def _follow_convention(*columns: Labels | None) -> bool:
    """Whether the labels alone tell which class is positive."""
    classes = {label for column in columns if column is not None for label in column.classes().tolist()}
    return classes <= {0, 1} or classes <= {-1, 1}


def _positive(truth: Labels, pos_label: Label, columns: tuple | None = None) -> Label:
    two_classes(truth, or_else(pos_label, Positive.BY_CONVENTION), columns)  # refuses to guess
    return 1 if pos_label is None else pos_label


def _require_complementary(scores: Column) -> None:
    """Of two logits, one alone says nothing, so only probabilities may be cut down to the positive column."""
    sums = mapped(scores, lambda block: block.sum(axis=1, dtype=float))
    rule = "must have a sum of 1 in each row (pass other scores as one per row, such as the difference of two logits)"
    checks.require(sums, "y_score with two columns", lambda total: abs(total - 1) < 0.01, rule)


def _report(sheet: Sheet, found: Findings, level: float, groups: ArrayLike | None, progress: bool | None) -> Report:
    charts, calibration = dict(found.charts), None
    if (key := "expected_calibration_error") in sheet.measures:
        calibration = table_of_bins(sheet.rows[key], sheet.summaries[key], _BINS, "quantile", level)
        title = "Calibration of the likeliest class" if found.classes else "Calibration"
        charts[title] = partial(_drawing.calibration, table=calibration)
    if matrix := found.confusion:
        charts["Confusion matrix"] = partial(_drawing.confusion_matrix, cells=matrix.counts, classes=matrix.labels)
    weighted = [] if sheet.weights is None else ["With weights, intervals need resampling: see confidence_interval."]
    return Report(
        title=found.title,
        facts={"rows": len(sheet.truth), **found.facts},
        metrics=sheet.lines(found.baselines, level if sheet.weights is None else None),
        confusion=found.confusion,
        calibration=calibration,
        classes=found.classes,
        groups=sheet.by_group(groups, _BY_GROUP, progress),
        confidence_level=level,
        charts=charts,
        notes=[_BASELINE, *found.notes, *weighted, *sheet.conclude()],
    )


@documented
def evaluate_classifier(
    y_true: ArrayLike,
    y_pred: ArrayLike | None = None,
    *,
    y_score: ArrayLike | None = None,
    threshold: float | None = None,
    groups: ArrayLike | None = None,
    pos_label: Label = None,
    labels: ArrayLike | None = None,
    sample_weight: ArrayLike | None = None,
    zero_division: ZeroDivision = "warn",
    confidence_level: float = 0.95,
    progress: bool | None = None,
) -> Report:
    """Measure a classifier in all the usual ways, beside the trivial model and with the intervals that are cheap.

    An undefined metric is NaN, the report's notes say why, and the call warns once.

    Parameters
    ----------
    y_true : array-like of shape (n,)
        True labels.
    y_pred : array-like of shape (n,), optional
        Predicted labels. By default they come from `y_score`: by the threshold, or as the highest column.
    y_score : array-like of shape (n,) or (n, classes), optional
        Scores or probabilities of the positive class, or of each class in sorted order. Two columns must be
        probabilities.
    threshold : float, optional
        Rows whose score reaches it are predicted positive. Without `y_pred` it defaults to 0.5 if the scores lie
        in [0, 1]. For other scores, the metrics that need a threshold are then left out.
    $report_groups
    pos_label : label, optional
        The positive one of two classes. Scores need it unless the labels are 0 and 1, or -1 and 1. Other labels
        with no scores and no `pos_label` are reported class by class.
    labels : array-like, optional
        The class of each column of `y_score`, sorted. Needed when some class does not occur in `y_true`.
    $sample_weight
    zero_division : {"warn", 0, 1, nan}, default "warn"
        The value of a rate that is 0/0. "warn" makes it NaN, and its average over the classes too.
    confidence_level : float, default 0.95
        Of the intervals. With `sample_weight` the metrics have none: use `confidence_interval`.
    $progress

    Returns
    -------
    Report

    Examples
    --------
    >>> import fastmetrics as fm
    >>> report = fm.evaluate_classifier([0, 0, 0, 1, 1], y_score=[0.1, 0.2, 0.6, 0.7, 0.9])
    >>> accuracy = report.metrics["accuracy_score"]
    >>> accuracy.value, accuracy.baseline
    (0.8, 0.6)
    """
    level = checks.real(confidence_level, "confidence_level", 0, 1, "()")
    if y_pred is None and y_score is None:
        raise TypeError("Pass predicted labels as y_pred, scores as y_score, or both.")
    if threshold is not None and y_pred is not None:
        raise ValueError("Pass y_pred, or else y_score and a threshold that turns it into labels, but not both.")
    truth, columns = as_labels(y_true, "y_true"), label_list(labels)
    prediction = None if y_pred is None else as_labels(y_pred, "y_pred")
    scores = None if y_score is None else read_scores(y_score, "y_score", truth)
    if columns is not None and (scores is None or scores.ndim == 1):
        raise ValueError("labels names the columns of y_score, so it needs a column of scores per class.")
    if scores is not None and scores.shape[1:] == (2,):
        columns = column_classes(truth, columns, 2, "y_score")
        _require_complementary(scores)
        scores = column_at(scores, columns.index(_positive(truth, pos_label, columns)))
    sheet = Sheet(truth, checks.sample_weights(sample_weight, truth))
    if scores.ndim == 1 if scores is not None else pos_label is not None or _follow_convention(truth, prediction):
        found = binary.measure(sheet, prediction, scores, _positive(truth, pos_label), threshold, zero_division)
    elif pos_label is not None or threshold is not None:
        raise ValueError("pos_label and threshold are for two classes, but y_score has more columns than that.")
    else:
        found = multiclass.measure(sheet, prediction, scores, columns, zero_division)
    return _report(sheet, found, level, groups, progress)
