"""What the reports on two classes and on many have in common."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from .._inputs.columns import Column, width
from .._rows.base import CHUNK_VALUES
from .._runtime.threads import spans
from ..calibration import expected_calibration_error
from ..classification.agreement import accuracy_score, balanced_accuracy_score, matthews_corrcoef
from ..classification.rates import f1_score, precision_score, recall_score
from ..plot._thinning import extremes
from ..probability import brier_score_loss, log_loss, trivial_brier, trivial_log_loss
from .report import Confusion
from .sheet import Columns


def by_name(*metrics: Callable, **options: Any) -> dict[str, Callable]:
    return {metric.__name__: partial(metric, **options) for metric in metrics}


RATES = (precision_score, recall_score, f1_score)
AGREEMENT = by_name(accuracy_score, balanced_accuracy_score, matthews_corrcoef)
OF_PROBABILITIES = by_name(log_loss, brier_score_loss, expected_calibration_error)


@dataclass
class Findings:
    """All but the metrics."""

    title: str
    facts: dict[str, Any]
    baselines: dict[str, float]
    notes: list[str]
    confusion: Confusion | None = None
    classes: Columns | None = None
    charts: dict[str, Callable] = field(default_factory=dict)


def score_baselines(shares: np.ndarray, positive: int | slice) -> dict[str, float]:
    """The metrics of giving each class its share as the score. `positive` picks those ranked against the rest."""
    ranked = np.where(shares > 0, shares, np.nan)[positive]  # a class without rows has no areas
    return {
        "roc_auc_score": float(np.mean(np.where(ranked < 1, 0.5, np.nan))),
        "average_precision_score": float(np.mean(ranked)),
        "log_loss": float(trivial_log_loss(shares)),
        "brier_score_loss": float(trivial_brier(shares)) / (2 if len(shares) == 2 else 1),
        "expected_calibration_error": 0.0,
    }


def chunks(scores: Column) -> list[slice]:
    return spans(len(scores), max(CHUNK_VALUES // width(scores), 1))


def within_unit(scores: Column) -> bool:
    low, high = extremes(scores.__getitem__, chunks(scores))
    return low >= 0 and high <= 1
