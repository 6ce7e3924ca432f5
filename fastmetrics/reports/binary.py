"""A classifier with a positive class."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from .._inputs.classes import two_classes
from .._inputs.columns import ArrayLike, Column
from .._inputs.labels import Label, Labels, listed
from ..classification.averaging import ZeroDivision, per_class
from ..classification.rates import specificity_score
from ..plot import _drawing
from ..plot._thinning import Sweep
from ..ranking.areas import average_precision_score, roc_auc_score
from .findings import AGREEMENT, OF_PROBABILITIES, RATES, Findings, by_name, score_baselines, within_unit
from .report import Confusion
from .sheet import Sheet


def _add_labels(sheet: Sheet, y_pred: ArrayLike, **options: Any) -> None:
    sheet.add(AGREEMENT | by_name(*RATES, specificity_score), y_pred, **options)


def _class_names(truth: Labels, prediction: Labels | None, positive: Label) -> list[Label]:
    """The negative class, if it occurs, and the positive one."""
    classes = set(two_classes(truth, positive).labels)
    if prediction is not None and len(classes := classes.union(truth.classes(), prediction.classes())) > 2:
        found = listed(sorted(map(_python, classes), key=str))
        raise ValueError(f"pos_label and one score per row are for two classes, but y_true and y_pred have {found}.")
    names = [bool(label) if truth.dtype.kind == "b" else _python(label) for label in (*classes - {positive}, positive)]
    return names if len(names) == 2 else ["(other)", *names]


def _python(label: Label) -> Label:
    return label.item() if isinstance(label, np.generic) else label


def _curves(sheet: Sheet, threshold: float | None) -> dict[str, Callable]:
    sweep = Sweep.of(sheet.summaries["roc_auc_score"])
    roc_area, precision_area = sheet.value("roc_auc_score"), sheet.value("average_precision_score")
    return {
        "ROC curve": partial(_drawing.roc, sweep=sweep, area=roc_area),
        "Precision and recall": partial(_drawing.precision_recall, sweep=sweep, area=precision_area),
        "Metrics by threshold": partial(_drawing.thresholds, sweep=sweep, chosen=threshold),
    }


def measure(
    sheet: Sheet,
    prediction: Labels | None,
    scores: Column | None,
    positive: Label,
    threshold: float | None,
    zero_division: ZeroDivision,
) -> Findings:
    """Put on the sheet the metrics that these predictions allow."""
    names, notes = _class_names(sheet.truth, prediction, positive), []
    if scores is not None:
        if not (probabilities := within_unit(scores)):
            notes.append("The scores do not lie in [0, 1], so the metrics that need probabilities are left out.")
        elif prediction is None and threshold is None:
            threshold = 0.5
        areas = by_name(roc_auc_score, average_precision_score)
        sheet.add(areas | OF_PROBABILITIES if probabilities else areas, scores, pos_label=positive)
    if prediction is None and threshold is None:
        notes.append("The metrics that need a threshold are left out. Pass threshold= to get them.")
        confusion, totals = None, sheet.summaries["roc_auc_score"].totals[0]
    else:
        y_pred = scores if prediction is None else prediction
        _add_labels(sheet, y_pred, pos_label=positive, threshold=threshold, zero_division=zero_division)
        n = per_class(sheet.summaries["accuracy_score"], (positive if threshold is None else 1,))
        confusion = Confusion(names, np.array([n.tn, n.fp, n.fn, n.tp]).reshape(2, 2))
        totals = confusion.counts.sum(axis=1)
    shares = totals / totals.sum()
    trivial = Sheet(np.arange(2), shares)  # a row per class, weighted by its share
    _add_labels(trivial, np.full(2, shares.argmax()))
    facts = {"positive_class": names[1], "prevalence": float(shares[1])}
    facts |= {} if threshold is None else {"threshold": _python(threshold)}
    charts = _curves(sheet, threshold) if scores is not None and totals.all() else {}
    return Findings(
        "Binary classifier", facts, trivial.values() | score_baselines(shares, 1), notes, confusion, charts=charts
    )
