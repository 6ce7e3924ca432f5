"""The report on a classifier: which metrics and pictures suit the predictions that were given."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from .._glossary import documented
from .._inputs import checks
from .._inputs.classes import Positive, column_classes, two_classes
from .._inputs.columns import ArrayLike, Column, column_at, width
from .._inputs.labels import Label, Labels, aligned, as_labels, label_list, listed
from .._rows.base import CHUNK_VALUES
from .._rows.scores import or_else, read_scores
from .._runtime.threads import map_tasks, spans
from .._selection import Measure
from .._undefined import Undefined
from ..calibration import expected_calibration_error, table_of_bins
from ..classification.agreement import accuracy_score, balanced_accuracy_score, matthews_corrcoef
from ..classification.averaging import ZeroDivision, per_class
from ..classification.matrices import confusion_matrix
from ..classification.rates import f1_score, precision_score, recall_score, specificity_score
from ..plot import _drawing
from ..plot._thinning import Sweep, extremes
from ..probability import brier_score_loss, log_loss
from ..ranking.areas import average_precision_score, roc_auc_score
from .report import Confusion, Report
from .sheet import Columns, Sheet

Array = np.ndarray


def _by_name(*functions: Callable, **options: Any) -> dict[str, Callable]:
    return {function.__name__: partial(function, **options) for function in functions}


_AGREEMENT = _by_name(accuracy_score, balanced_accuracy_score, matthews_corrcoef)
_RATES = (precision_score, recall_score, f1_score)
_AREAS = _by_name(roc_auc_score, average_precision_score)
_OF_PROBABILITIES = _by_name(log_loss, brier_score_loss, expected_calibration_error)
_BY_GROUP = ("roc_auc_score", "average_precision_score", "accuracy_score", *_by_name(*_RATES))
_MOST_IN_MATRIX = 30  # classes
_BINS = 10


def _step(scores: Column) -> int:
    return max(CHUNK_VALUES // width(scores), 1)


def _within_unit(scores: Column) -> bool:
    low, high = extremes(scores.__getitem__, len(scores), _step(scores))
    return low >= 0 and high <= 1


def _calibration(sheet: Sheet, level: float) -> dict[str, Any]:
    key = expected_calibration_error.__name__
    if key not in sheet.measures:
        return {}
    return {"calibration": table_of_bins(sheet.rows[key], sheet.summaries[key], _BINS, "quantile", level)}


def _binary_sheet(
    sheet: Sheet, y_pred: ArrayLike, scores: Column | None, probabilities: bool, rates: dict[str, Any], **options: Any
) -> Sheet:
    """`options` has `pos_label` and perhaps `threshold`."""
    if scores is not None:
        sheet.add(_AREAS | (_OF_PROBABILITIES if probabilities else {}), scores, pos_label=options["pos_label"])
    if y_pred is not None:
        sheet.add(_AGREEMENT | _by_name(*_RATES, specificity_score, **rates), y_pred, **options)
    return sheet


def _binary(
    sheet: Sheet, prediction: Labels | None, scores: Column | None, positive: Label, threshold: Any, rates: dict
) -> tuple[Sheet, dict[str, Any]]:
    """Fill the sheet. Returns that of the trivial model, and the parts of the report that are not metrics."""
    truth, notes = sheet.truth, []
    classes = set(two_classes(truth, positive).labels)
    probabilities = scores is not None and _within_unit(scores)
    if prediction is None and threshold is None and probabilities:
        threshold = 0.5
    if threshold is None:
        if prediction is not None and len(classes := classes | set(prediction.classes().tolist())) > 2:
            found = listed(sorted(classes, key=str))
            raise ValueError(f"A report with a positive class is for two classes, but with y_pred there are {found}.")
        _binary_sheet(sheet, prediction, scores, probabilities, rates, pos_label=positive)
    else:
        _binary_sheet(sheet, scores, scores, probabilities, rates, pos_label=positive, threshold=threshold)
    if scores is not None and not probabilities:
        notes.append("The scores do not lie in [0, 1], so the metrics that need probabilities are left out.")
    counts, table = sheet.summaries.get("accuracy_score"), sheet.summaries.get("roc_auc_score")
    names = [_shown(truth, label) for label in (*(classes - {positive} or [None]), positive)]
    parts: dict[str, Any] = {"title": "Binary classifier", "notes": notes}
    if counts is None:
        notes.append("The metrics that need a threshold are left out. Pass threshold= to get them.")
        totals = sheet.summaries["roc_auc_score"].totals[0]
    else:
        n = per_class(counts, (positive if threshold is None else 1,))
        parts["confusion"] = Confusion(names, np.array([[n.tn, n.fp], [n.fn, n.tp]]).reshape(2, 2))
        totals = parts["confusion"].counts.sum(axis=1)
    prevalence = float(totals[1] / totals.sum())
    parts["facts"] = {"positive_class": names[1], "prevalence": prevalence}
    parts["facts"] |= {} if threshold is None else {"threshold": threshold}
    if table is not None and totals.all():
        sweep = Sweep.of(table)
        parts["curves"] = sweep, threshold
    trivial = Sheet(np.arange(2), totals.astype(np.float64))
    majority = None if counts is None else np.full(2, totals.argmax())
    return _binary_sheet(trivial, majority, np.full(2, prevalence), probabilities, {}, pos_label=1), parts


def _shown(truth: Labels, label: Label) -> Label:
    """A label in the type of `y_true`, such as True for 1."""
    if label is None:
        return "(other)"
    return bool(label) if truth.dtype.kind == "b" else label


def _multiclass_sheet(
    sheet: Sheet, y_pred: ArrayLike, scores: Column | None, probabilities: bool, classes: tuple | None, rates: dict
) -> Sheet:
    if scores is not None:
        sheet.add(_by_name(average_precision_score), scores, labels=classes)
        sheet.add_beside("average_precision_score", "roc_auc_score", roc_auc_score)
        if probabilities:
            sheet.add(_OF_PROBABILITIES, scores, labels=classes)
    sheet.add(_AGREEMENT | _by_name(*_RATES, average="macro", **rates), y_pred)
    return sheet


def _likeliest(scores: Column, classes: tuple) -> Labels:
    known = as_labels(list(classes), "y_pred")
    codes = np.asarray(known.codes)
    pieces = map_tasks(lambda rows: codes[scores[rows].argmax(axis=1)], spans(len(scores), _step(scores)))
    return Labels("y_pred", np.concatenate(pieces), known.dtype, known.names)


def _are_distributions(truth: Labels, scores: Column, classes: tuple | None) -> bool:
    if not _within_unit(scores):
        return False
    sums = Measure(brier_score_loss, {"labels": classes}).rows(truth, scores, None, {}).summarize()
    return not sums.losses[0].totals[0, 1]  # how many rows fail to sum to 1


def _per_class(sheet: Sheet, classes: tuple | None, rates: dict) -> Columns:
    counts, quiet = sheet.summaries["accuracy_score"], Undefined(as_nan=True)  # the averages give the reasons
    names = counts.classes if classes is None else np.array(sorted({*classes, *counts.classes.tolist()}), object)
    n = per_class(counts, tuple(names.tolist()))
    table = {"class": names, "support": (n.tp + n.fn)[0]}
    for key, metric in _by_name(*_RATES, average=None, labels=names, **rates).items():
        table[key] = Measure(metric, {}).plan.finish(counts, quiet)
    for key, metric in _by_name(roc_auc_score, average_precision_score, average=None).items() if classes else ():
        values = Measure(metric, {}).plan.finish(sheet.summaries[key], quiet)
        by_class = dict(zip(classes or (), values, strict=True))
        table[key] = np.array([by_class.get(name, np.nan) for name in names.tolist()])
    return table


def _multiclass(
    sheet: Sheet, prediction: Labels | None, scores: Column | None, labels: tuple | None, rates: dict
) -> tuple[Sheet, dict[str, Any]]:
    """As `_binary`."""
    truth, classes, probabilities = sheet.truth, None, False
    notes = ["Metrics that are defined for one class are averaged evenly over the classes, each against the rest."]
    if scores is not None:
        classes = column_classes(truth, labels, scores.shape[1], "y_score")
        prediction = _likeliest(scores, classes) if prediction is None else prediction
        if not (probabilities := _are_distributions(truth, scores, classes)):
            notes.append("The rows of y_score are not probabilities, so the metrics that need them are left out.")
    _multiclass_sheet(sheet, prediction, scores, probabilities, classes, rates)
    table = _per_class(sheet, classes, rates)
    names, support = table["class"].tolist(), table["support"]
    largest = [names[i] for i in np.sort(np.argsort(-support, kind="stable")[:_MOST_IN_MATRIX])]
    if len(largest) < len(names):
        notes.append(f"The confusion matrix has only the {len(largest)} largest classes.")
    matrix = confusion_matrix(truth, prediction, labels=largest, sample_weight=sheet.weights)
    facts = {"classes": len(names), "largest_class": names[support.argmax()]}
    facts["prevalence"] = float(support.max() / support.sum())
    parts = {"title": "Classifier", "facts": facts, "notes": notes, "classes": table}
    # The trivial model is measured on a row per class, weighted by the class's share.
    shares = support / support.sum()
    shares = shares if classes is None else shares[[names.index(name) for name in classes]]
    trivial, codes = Sheet(np.arange(len(shares)), shares), tuple(range(len(shares)))
    constant = None if scores is None else np.tile(shares, (len(shares), 1))
    _multiclass_sheet(trivial, np.full(len(shares), shares.argmax()), constant, probabilities, codes, {})
    return trivial, parts | {"confusion": Confusion(largest, matrix)}


def _has_positive_class(truth: Labels, prediction: Labels) -> bool:
    """Whether labels alone follow a convention that tells which class is positive."""
    classes = {label for side in aligned(truth, prediction) for label in side.classes().tolist()}
    return classes <= {0, 1} or classes <= {-1, 1}


def _positive(truth: Labels, pos_label: Label, classes: tuple | None) -> Label:
    two_classes(truth, or_else(pos_label, Positive.BY_CONVENTION), classes)  # refuses to guess
    return 1 if pos_label is None else pos_label.item() if isinstance(pos_label, np.generic) else pos_label


def _charts(report: dict[str, Any], curves: tuple | None) -> dict[str, Callable]:
    charts: dict[str, Callable] = {}
    if curves:
        (sweep, threshold), metrics = curves, report["metrics"]
        charts["ROC curve"] = partial(_drawing.roc, sweep=sweep, area=metrics["roc_auc_score"].value)
        area = metrics["average_precision_score"].value
        charts["Precision and recall"] = partial(_drawing.precision_recall, sweep=sweep, area=area)
        charts["Metrics by threshold"] = partial(_drawing.thresholds, sweep=sweep, chosen=threshold)
    if table := report.get("calibration"):
        title = "Calibration of the likeliest class" if "classes" in report else "Calibration"
        charts[title] = partial(_drawing.calibration, table=table)
    if matrix := report.get("confusion"):
        charts["Confusion matrix"] = partial(_drawing.confusion_matrix, cells=matrix.counts, classes=matrix.labels)
    return charts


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
        Scores or probabilities of the positive class, or of each class in sorted order.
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
    level, rates = checks.real(confidence_level, "confidence_level", 0, 1, "()"), {"zero_division": zero_division}
    if y_pred is None and y_score is None:
        raise TypeError("Pass predicted labels as y_pred, scores as y_score, or both.")
    if threshold is not None and y_pred is not None:
        raise ValueError("Pass either y_pred or threshold, which makes the predictions from y_score, not both.")
    truth, classes = as_labels(y_true, "y_true"), label_list(labels)
    prediction = None if y_pred is None else as_labels(y_pred, "y_pred")
    scores = None if y_score is None else read_scores(y_score, "y_score", truth)
    if classes is not None and (scores is None or scores.ndim == 1):
        raise ValueError("labels names the columns of y_score, so it needs a column of scores per class.")
    if scores is not None and scores.ndim == 2 and scores.shape[1] == 2:
        checks.require_finite(scores, "y_score")
        classes = column_classes(truth, classes, 2, "y_score")
        scores = column_at(scores, classes.index(_positive(truth, pos_label, classes)))
    sheet = Sheet(truth, checks.sample_weights(sample_weight, truth))
    if scores is None:
        is_binary = pos_label is not None or (prediction is not None and _has_positive_class(truth, prediction))
    else:
        is_binary = scores.ndim == 1
    if is_binary:
        trivial, parts = _binary(sheet, prediction, scores, _positive(truth, pos_label, None), threshold, rates)
    elif pos_label is not None or threshold is not None:
        raise ValueError("pos_label and threshold are for two classes, but y_score has more columns than that.")
    else:
        trivial, parts = _multiclass(sheet, prediction, scores, classes, rates)
    curves = parts.pop("curves", None)
    parts |= _calibration(sheet, level) | {"metrics": sheet.lines(trivial, level)}
    parts |= {"charts": _charts(parts, curves), "groups": sheet.by_group(groups, _BY_GROUP, progress)}
    parts["facts"] = {"rows": len(truth)} | parts["facts"]
    notes = ["The baseline ignores the input: it predicts the largest class, and each class's share as its score."]
    if sample_weight is not None:
        notes.append("Rows are weighted, so intervals need resampling: see confidence_interval.")
    parts["notes"] = [*notes, *parts["notes"], *sheet.conclude()]
    return Report(**parts, confidence_level=level)
