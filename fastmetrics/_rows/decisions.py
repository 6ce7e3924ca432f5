"""Scores cut at a threshold, for the metrics of labels."""

from collections.abc import Callable
from typing import Any

import numpy as np

from .._inputs import checks
from .._inputs.classes import require_two_classes, two_classes
from .._inputs.columns import ArrayLike, mapped
from .._inputs.indicators import labels_or_indicators
from .._inputs.labels import Label, Labels
from .base import Array, Rows
from .labels import LabelPairs
from .scores import read_scores


def decisions(
    y_true: ArrayLike,
    y_score: ArrayLike,
    sample_weight: ArrayLike,
    threshold: float,
    pos_label: Label,
    prepare: Callable[..., Rows],
    *options: Any,
) -> Rows:
    """`prepare` of 0s and 1s: whether the truth is `pos_label`, and whether the score reaches the threshold."""
    truth = labels_or_indicators(y_true, "y_true")
    scores = read_scores(y_score, "y_pred", truth)
    # A Python float would be rounded to the scores' dtype, and an integer score beyond 2**53 to a float.
    cut = np.ceil(threshold) if scores.dtype.kind != "f" and isinstance(threshold, float) else threshold
    limit = int(cut) if scores.dtype.kind in "iu" and abs(cut) < np.inf else np.float64(cut)

    def flagged(block: Array) -> Array:
        if block.dtype.kind == "f" and not np.isfinite(block).all():
            checks.require_finite(scores, "y_pred")
        return (block >= limit).view(np.uint8)

    if not isinstance(truth, Labels):
        return prepare(truth, mapped(scores, flagged), sample_weight, *options)
    if scores.ndim != 1:
        raise ValueError(f"threshold= needs one score per row, but y_pred has shape {scores.shape}.")
    labels, classes = truth, two_classes(truth, pos_label)

    def positive(block: Array) -> Array:
        matches = block == classes.codes[1]
        if np.count_nonzero(matches | (block == classes.codes[0])) < len(block):
            require_two_classes(labels)
        return matches.view(np.uint8)

    rows = prepare(mapped(labels.codes, positive), mapped(scores, flagged), sample_weight, *options)
    if isinstance(rows, LabelPairs):
        rows.stands_for = classes.labels
    return rows
