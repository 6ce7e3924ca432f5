"""A classifier's probabilities or decision scores, summed as a loss per row."""

from typing import NamedTuple

import numpy as np

from .._inputs import checks
from .._inputs.classes import Positive, column_classes, require_known, require_two_classes, two_classes
from .._inputs.codes import Indexer, code_block
from .._inputs.columns import ArrayLike, Column, floats, mapped, numbers, squeezed
from .._inputs.indicators import labels_or_indicators, require_indicators
from .._inputs.labels import Label, Labels, as_labels
from .._kernels import losses, rowwise
from .._runtime.jit import Compiled
from .._summaries.sums import ScoreSums, Sums
from .base import Array, Layout, Rows
from .counted import count_classes


class Scoring(NamedTuple):
    """How a metric scores a row."""

    argument: str  # the name of the scores, for messages
    of_one_score: tuple[Compiled, ...]  # from `losses`
    of_a_row: Compiled  # from `rowwise`
    probabilities: bool
    parameter: float = 0.0
    weigh_classes: bool = False


def require_probabilities(scores: Column, name: str) -> None:
    checks.require(scores, name, lambda p: (p >= 0) & (p <= 1), "must hold probabilities, from 0 to 1")


class _ScoreRows(Rows):
    has_classes = True

    def __init__(self, truth: Labels, scores: Column, weights: Column | None, scoring: Scoring) -> None:
        super().__init__((truth.codes, scores), weights)
        self.truth, self.scoring = truth, scoring

    def check_values(self) -> None:
        require = require_probabilities if self.scoring.probabilities else checks.require_finite
        require(self.columns[1], self.scoring.argument)


class OneScore(_ScoreRows):
    def __init__(
        self,
        truth: Labels,
        scores: Column,
        weights: Column | None,
        scoring: Scoring,
        pos_label: Label,
        labels: tuple | None,
    ) -> None:
        super().__init__(truth, scores, weights, scoring)
        self._classes, self._labels = two_classes(truth, pos_label, labels), labels

    def reduce(self, rows: slice, bounds: Array) -> ScoreSums:
        blocks = code_block(self.columns[0][rows])[None], floats(self.columns[1][rows])[None], self.weight_block(rows)

        def total(term: Compiled) -> Sums:
            sums, finite = Sums.of(term, self._classes.codes, *blocks, bounds)
            if not finite:
                self.suspect()
            return sums

        sums, class_weights = [total(term) for term in self.scoring.of_one_score], np.empty(0)
        if self.scoring.weigh_classes:
            class_weights = np.concatenate([total(losses.is_negative).totals, total(losses.is_positive).totals], axis=1)
        return ScoreSums(sums, class_weights, 2)

    def check_values(self) -> None:
        super().check_values()
        require_two_classes(self.truth, self._labels)

    def layout(self) -> Layout:
        return Layout("one score per row", self._classes.labels, 2)


class ScorePerClass(_ScoreRows):
    """Its one `Sums` has two terms: the loss, and whether a row of probabilities fails to sum to 1."""

    def __init__(
        self, truth: Labels, scores: Column, weights: Column | None, scoring: Scoring, labels: tuple | None
    ) -> None:
        super().__init__(truth, scores, weights, scoring)
        self.classes = column_classes(truth, labels, scores.shape[1], scoring.argument)
        self.indexer = Indexer(truth.codes_of(list(self.classes), "labels"))

    def reduce(self, rows: slice, bounds: Array) -> ScoreSums:
        truth, weights, scoring = self.indexer(self.columns[0][rows]), self.weight_block(rows), self.scoring
        values = np.empty((2, len(truth)))
        score_rows = rowwise.scoring_rows(scoring.of_a_row, scoring.probabilities)
        score_rows(truth, floats(self.columns[1][rows]), scoring.parameter, values)
        sums, finite = Sums.of_values(values, weights, bounds)
        if not finite:
            self.suspect()
        class_weights = np.zeros((len(bounds) - 1, len(self.classes) * scoring.weigh_classes))
        if scoring.weigh_classes:
            counts = count_classes(truth, truth, weights, bounds)
            class_weights[:, counts.classes] = counts.tp
        return ScoreSums([sums], class_weights, len(self.classes))

    def check_values(self) -> None:
        super().check_values()
        require_known(self.truth, self.classes)

    def layout(self) -> Layout:
        return Layout(f"{len(self.classes)} scores per row", frozenset(self.classes), len(self.classes))


def read_scores(values: ArrayLike, name: str, truth: Labels | Column) -> Column:
    """One score per row, or a matrix of them."""
    scores = numbers(values, name)
    if scores.ndim > 2:
        raise ValueError(f"{name} must have one score per row, or a column per class; its shape is {scores.shape}.")
    checks.require_same_length(truth, "y_true", scores, name)
    checks.require_rows(scores, name)
    return squeezed(scores)


def refuse_two_columns(scores: Column, name: str) -> None:
    if scores.ndim == 2 and scores.shape[1] == 2:
        raise ValueError(
            f"{name} has two columns. For two classes pass the positive one's alone, such as {name}[:, 1]."
        )


def _from_one_hot(indicators: Column) -> Labels:
    require_indicators(indicators, "y_true")
    ones = mapped(indicators, lambda block: block.sum(axis=1))
    checks.require(ones, "y_true as a one-hot matrix", lambda count: count == 1, "must have a sum of 1 in each row")
    return Labels("y_true", np.asarray(mapped(indicators, lambda block: block.argmax(axis=1))), np.dtype(np.int64))


def score_losses(
    y_true: ArrayLike,
    y_score: ArrayLike,
    sample_weight: ArrayLike,
    scoring: Scoring,
    pos_label: Label,
    labels: tuple | None,
) -> Rows:
    """For `ScoreSums`."""
    truth = labels_or_indicators(y_true, "y_true")
    scores = read_scores(y_score, scoring.argument, truth)
    weights = checks.sample_weights(sample_weight, truth)
    if not isinstance(truth, Labels):
        if not scoring.probabilities:
            raise ValueError(f"y_true must hold one label per row; its shape is {truth.shape}.")
        labels = tuple(range(truth.shape[1]))
        truth = _from_one_hot(truth)
    if scores.ndim == 1:
        return OneScore(truth, scores, weights, scoring, pos_label, labels)
    if not scoring.probabilities:
        refuse_two_columns(scores, scoring.argument)
    if scoring.weigh_classes and labels is None and len(truth) == 1:  # D² is undefined, whichever class this is
        truth, labels = as_labels([0], "y_true"), tuple(range(scores.shape[1]))
    return ScorePerClass(truth, scores, weights, scoring, labels)


def or_else(pos_label: Label, rule: Positive) -> Label:
    return rule if pos_label is None else pos_label
