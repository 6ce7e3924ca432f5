"""A whole report against one call of our own ROC AUC, which it may cost five times."""

import numpy as np

import fastmetrics as fm

from ..case import Case

ROWS = 10_000_000


def probabilities(prevalence):
    def data():
        rng = np.random.default_rng(0)
        truth = (rng.random(ROWS) < prevalence).astype(np.int64)
        return truth, 1 / (1 + np.exp(1 - rng.normal(1.5 * truth)))

    return data


def area_in_report(truth, scores):
    return fm.evaluate_classifier(truth, y_score=scores).metrics["roc_auc_score"].value


CASES = [
    Case(
        "Reports",
        f"binary report, 10M rows, {prevalence:.0%} positive",
        probabilities(prevalence),
        area_in_report,
        {"one fm.roc_auc_score": fm.roc_auc_score},
        target=1 / 5,
    )
    for prevalence in (0.01, 0.5)
]
