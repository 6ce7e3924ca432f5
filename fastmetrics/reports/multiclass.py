"""A classifier whose classes all count alike."""

import numpy as np

from .._inputs.classes import column_classes
from .._inputs.columns import ArrayLike, Column
from .._inputs.labels import Labels, as_labels
from .._runtime.threads import map_tasks
from .._selection import Measure
from .._undefined import Undefined
from ..classification.averaging import ZeroDivision, per_class
from ..classification.matrices import confusion_matrix
from ..probability import brier_score_loss
from ..ranking.areas import average_precision_score, roc_auc_score
from .findings import AGREEMENT, OF_PROBABILITIES, RATES, Findings, by_name, chunks, score_baselines, within_unit
from .report import Confusion
from .sheet import Columns, Sheet

_MOST_IN_MATRIX = 30  # classes


def _add_scores(sheet: Sheet, scores: Column, probabilities: bool, columns: tuple | None) -> None:
    sheet.add(by_name(average_precision_score), scores, labels=columns)
    sheet.add_beside("average_precision_score", "roc_auc_score", roc_auc_score)
    if probabilities:
        sheet.add(OF_PROBABILITIES, scores, labels=columns)


def _add_labels(sheet: Sheet, y_pred: ArrayLike, zero_division: ZeroDivision = "warn") -> None:
    sheet.add(AGREEMENT | by_name(*RATES, average="macro"), y_pred, zero_division=zero_division)


def _likeliest(scores: Column, columns: tuple) -> Labels:
    known = as_labels(list(columns), "y_pred")
    codes = np.asarray(known.codes)
    pieces = map_tasks(lambda rows: codes[scores[rows].argmax(axis=1)], chunks(scores))
    return Labels("y_pred", np.concatenate(pieces), known.dtype, known.names)


def _are_distributions(truth: Labels, scores: Column, columns: tuple) -> bool:
    if not within_unit(scores):
        return False
    sums = Measure(brier_score_loss, {"labels": columns}).rows(truth, scores, None, {}).summarize()
    return not sums.losses[0].totals[0, 1]  # how many rows fail to sum to 1


def _class_table(sheet: Sheet, columns: tuple, zero_division: ZeroDivision) -> Columns:
    counts, quiet = sheet.summaries["accuracy_score"], Undefined(as_nan=True)  # the averages give the reasons
    names = tuple(sorted({*columns, *counts.classes.tolist()}))
    n, keys = per_class(counts, names), as_labels(list(names), "labels").values()
    table = {"class": keys.astype(str) if isinstance(names[0], str) else keys, "support": (n.tp + n.fn)[0]}
    for key, metric in by_name(*RATES, average=None, labels=names, zero_division=zero_division).items():
        table[key] = Measure(metric, {}).plan.finish(counts, quiet)
    if columns:
        for key, metric in by_name(roc_auc_score, average_precision_score, average=None).items():
            by_class = dict(zip(columns, Measure(metric, {}).plan.finish(sheet.summaries[key], quiet), strict=True))
            table[key] = np.array([by_class.get(name, np.nan) for name in names])
    return table


def measure(
    sheet: Sheet, prediction: Labels | None, scores: Column | None, labels: tuple | None, zero_division: ZeroDivision
) -> Findings:
    """Put on the sheet the metrics that these predictions allow."""
    truth = sheet.truth
    columns = () if scores is None else column_classes(truth, labels, scores.shape[1], "y_score")
    notes = ["Metrics of one class against the rest, such as precision, are plain means over the classes."]
    if scores is not None:
        if not (probabilities := _are_distributions(truth, scores, columns)):
            notes.append("The rows of y_score are not probabilities, so the metrics that need them are left out.")
        _add_scores(sheet, scores, probabilities, columns)
        prediction = _likeliest(scores, columns) if prediction is None else prediction
    _add_labels(sheet, prediction, zero_division)
    table = _class_table(sheet, columns, zero_division)
    names, shares = table["class"].tolist(), table["support"] / table["support"].sum()
    largest = [names[i] for i in np.sort(np.argsort(-shares, kind="stable")[:_MOST_IN_MATRIX])]
    if len(largest) < len(names):
        notes.append(f"The confusion matrix has only the {len(largest)} largest classes.")
    confusion = Confusion(largest, confusion_matrix(truth, prediction, labels=largest, sample_weight=sheet.weights))
    facts = {"classes": len(names), "largest_class": names[shares.argmax()], "prevalence": float(shares.max())}
    baselines = score_baselines(shares[np.isin(table["class"], columns)], slice(None)) if columns else {}
    shares = shares[shares > 0]
    trivial = Sheet(np.arange(len(shares)), shares)  # a row per class, weighted by its share
    _add_labels(trivial, np.full(len(shares), shares.argmax()))
    return Findings("Classifier", facts, baselines | trivial.values(), notes, confusion, table)
