"""The hot paths against the fastest libraries, and on the inputs where a fast path might fall off a cliff."""

from functools import partial

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa

import fastmetrics as fm

from ..case import Case, close
from ..data import MILLIONS, amounts, classified, decided, scored, weighted
from ..peers import SPECIALISTS, scikit_learn

HOT, SHAPES, COLUMNS = "Hot paths", "ROC AUC of 10M awkward scores", "Text and categorical labels"


def ours(name, **options):
    function = partial(getattr(fm, name), **options)
    return lambda y, p, w=None: function(y, p) if w is None else function(y, p, sample_weight=w)


def hot(title, name, data, target, specialists=True, **options):
    peers = {**SPECIALISTS.get(name, {}), "scikit-learn": scikit_learn(name, **options)}
    peers = peers if specialists else {"scikit-learn": peers["scikit-learn"]}
    return Case(HOT, title, data, ours(name, **options), peers, target)


def awkward(title, change=lambda scores: scores, prevalence=0.3, ordered=False):
    def data():
        y, scores = scored(MILLIONS, prevalence)
        order = scores.argsort() if ordered else slice(None)
        return y[order], change(scores[order])

    return Case(SHAPES, title, data, fm.roc_auc_score, SPECIALISTS["roc_auc_score"], agree=close(1e-6))


def text(title, hold):
    names = np.array([f"class {i}" for i in range(30)])

    def data():
        return tuple(hold(names[codes]) for codes in classified(1_000_000))

    peers = {"scikit-learn": scikit_learn("accuracy_score")}
    return Case(COLUMNS, f"accuracy, 1M, {title}", data, fm.accuracy_score, peers, 10)


SCORES, LABELS, VALUES = (partial(make, MILLIONS) for make in (scored, decided, amounts))

CASES = [
    hot("ROC AUC, 10M", "roc_auc_score", SCORES, 15),
    hot("ROC AUC, 10M, weighted", "roc_auc_score", lambda: weighted(SCORES()), 8),
    hot("ROC AUC, 1,000", "roc_auc_score", partial(scored, 1000), 1),
    hot("average precision, 10M", "average_precision_score", SCORES, 12),
    hot("ROC curve, 10M", "roc_curve", SCORES, 30),
    hot("binary F1, 10M", "f1_score", LABELS, 8),
    hot("binary confusion matrix, 10M", "confusion_matrix", LABELS, 8),
    hot("macro F1, 10M, 30 classes", "f1_score", partial(classified, MILLIONS), 50, False, average="macro"),
    hot("macro F1, 10M, 100,000 classes", "f1_score", partial(classified, MILLIONS, 10**5), 10, False, average="macro"),
    hot("log loss, 10M", "log_loss", SCORES, 20),
    hot("MSE, 10M", "mean_squared_error", VALUES, 3),
    hot("R², 10M", "r2_score", VALUES, 5),
    awkward("float32", lambda scores: scores.astype(np.float32)),
    awkward("0.1% positives", prevalence=0.001),
    awkward("100 distinct scores", lambda scores: scores.round(2)),
    awkward("all equal", np.ones_like),
    awkward("sorted", ordered=True),
    awkward("logits of both signs", lambda scores: np.log(scores / (1 - scores))),
    awkward("crowded near 0", lambda scores: scores**30),
    awkward("crowded near 1", lambda scores: 1 - (1 - scores) ** 20),
    awkward("one far outlier", lambda scores: np.append(1 + 1e-6 * scores[1:], -1e300)),
    text("NumPy unicode", np.asarray),
    text("NumPy objects", lambda labels: labels.astype(object)),
    text("pandas strings", pd.Series),
    text("pandas categorical", lambda labels: pd.Series(labels, dtype="category")),
    text("Polars strings", pl.Series),
    text("Polars categorical", lambda labels: pl.Series(labels, dtype=pl.Categorical)),
    text("Arrow strings", pa.array),
]
