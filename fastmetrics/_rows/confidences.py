"""Probabilities in order, for calibration."""

import numpy as np

from .._inputs import checks
from .._inputs.columns import ArrayLike, Column
from .._inputs.labels import Label, Labels, as_labels
from .._kernels import rowwise
from .._kernels.codes import extremes
from .._runtime.threads import map_tasks, spans
from .._summaries.buckets import Allocate, Keyed, fresh
from .._summaries.thresholds import keys_of
from .base import CHUNK_VALUES, Array, Rows
from .ranks import BinaryRanks
from .scores import ScorePerClass, Scoring, read_scores, require_probabilities


class ProbabilityRanks(BinaryRanks):
    needs_scores = True

    def __init__(self, truth: Labels, probabilities: Column, weights: Column | None, pos_label: Label) -> None:
        super().__init__(truth, probabilities, weights, pos_label, strict=True)
        self.strictness = 2
        self._key_range = keys_of(np.array([1, 0], self.dtype))

    def keyed(self, rows: slice | Array, allocate: Allocate = fresh) -> Keyed:
        keyed = super().keyed(rows, allocate)
        low, high = extremes(keyed.keys)
        if low < self._key_range[0] or high > self._key_range[1]:
            self.suspect()
        return keyed

    def check_values(self) -> None:
        require_probabilities(self.columns[1], "y_proba")
        super().check_values()


def _top_label(whole: ScorePerClass) -> tuple[Labels, Array]:
    """Whether each row's likeliest class is the true one, and the probability given to it."""
    whole.summarize()  # for its checks

    def of_chunk(rows: slice) -> tuple[Array, Array]:
        block = whole.columns[1][rows]
        likeliest = block.argmax(axis=1)
        return likeliest == whole.indexer(whole.columns[0][rows]), block[np.arange(len(block)), likeliest]

    chunks = map_tasks(of_chunk, spans(len(whole), max(CHUNK_VALUES // whole.row_cost, 1)))
    right, confidence = map(np.concatenate, zip(*chunks, strict=True))
    return as_labels(right, "y_true"), confidence


def confidences(
    y_true: ArrayLike, y_proba: ArrayLike, sample_weight: ArrayLike, pos_label: Label, labels: tuple | None
) -> Rows:
    """For `Thresholds` whose scores are probabilities."""
    truth = as_labels(y_true, "y_true")
    probabilities, weights = read_scores(y_proba, "y_proba", truth), checks.sample_weights(sample_weight, truth)
    if probabilities.ndim == 1:
        return ProbabilityRanks(truth, probabilities, weights, pos_label)
    whole = ScorePerClass(truth, probabilities, None, Scoring("y_proba", (), rowwise.nothing, True), labels)
    rows = ProbabilityRanks(*_top_label(whole), weights, 1)
    rows.kind = None
    return rows
