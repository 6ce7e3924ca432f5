"""A demonstration of a few seconds."""

import time
from collections.abc import Callable
from typing import Any

import numpy as np

import fastmetrics as fm

_ROWS, _SERIES, _LENGTH = 5_000_000, 300, 256


def _show(title: str, function: Callable, *data: np.ndarray, describe: Callable[[Any], str] = "{:.4f}".format) -> None:
    function(*data)  # compiles, or loads from the disk cache
    start = time.perf_counter()
    result = function(*data)
    print(f"  {title:<20}{describe(result):<44}{(time.perf_counter() - start) * 1e3:>8.1f} ms", flush=True)


def demo() -> None:
    rng = np.random.default_rng(0)
    fraud = rng.random(_ROWS) < 0.005
    risk = 1 / (1 + np.exp(8.42 - 2.5 * rng.normal(2.5 * fraud)))
    flagged = risk >= 0.2
    print(f"Running on {fm.get_num_threads()} threads. The very first run also compiles, which the times leave out.\n")
    print(f"{_ROWS:,} generated predictions, {fraud.mean():.1%} of them positive, flagged from a risk of 0.2")
    _show(
        "accuracy",
        fm.accuracy_score,
        fraud,
        flagged,
        describe=lambda x: f"{x:.4f} (never flagging: {1 - fraud.mean():.4f})",
    )
    _show("precision", fm.precision_score, fraud, flagged)
    _show("recall", fm.recall_score, fraud, flagged)
    _show("F1", fm.f1_score, fraud, flagged)
    _show("confusion matrix", fm.confusion_matrix, fraud, flagged, describe=lambda matrix: str(matrix.tolist()))
    _show("ROC AUC", fm.roc_auc_score, fraud, risk)
    _show("average precision", fm.average_precision_score, fraud, risk)
    _show("log loss", fm.log_loss, fraud, risk)

    walks = rng.normal(size=(_SERIES, _LENGTH)).cumsum(axis=1)
    print(f"\n{_SERIES} random walks of {_LENGTH} steps")
    _show(
        "DTW matrix",
        fm.dtw_matrix,
        walks,
        describe=lambda m: f"{_SERIES} x {_SERIES}, median distance {np.median(m):.2f}",
    )
