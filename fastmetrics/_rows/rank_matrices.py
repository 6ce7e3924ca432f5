"""A matrix of scores, ranked down each column (per class or label) or along each row (per sample)."""

import itertools
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from .._inputs import checks
from .._inputs.classes import Positive
from .._inputs.columns import (
    EVERYTHING,
    ArrayLike,
    Column,
    LazyColumn,
    column_at,
    frozen,
    is_sparse,
    mapped,
    numbers,
    pick,
)
from .._inputs.indicators import indicator_block, labels_or_indicators, require_indicators
from .._inputs.labels import Label, Labels
from .._kernels import rowwise, sorting
from .._summaries.buckets import Keyed, sort_segments
from .._summaries.sums import Sums
from .._summaries.thresholds import Thresholds
from .base import Array, Layout, Origin, PartedRows, Rows
from .ranks import BinaryRanks, RankRows, score_block
from .scores import ScorePerClass, Scoring, read_scores, refuse_two_columns

_ZERO_ONE = (0, 1)


def _flattened(matrix: Column) -> Column:
    """The rows of a matrix end to end."""
    if isinstance(matrix, np.ndarray) and matrix.flags.c_contiguous:
        return matrix.reshape(-1)
    size, columns = matrix.shape

    def read(cells: slice) -> Array:
        start, stop, _ = cells.indices(size * columns)
        return matrix[start // columns : -(-stop // columns)].reshape(-1)[start % columns :][: stop - start]

    return LazyColumn((size * columns,), read)


def _pooled(indicators: Column, scores: Column, weights: Column | None) -> tuple[Rows, Origin]:
    """Every cell as a row of its own, for the micro average."""
    size, columns = scores.shape
    if weights is not None:
        weights = _flattened(mapped(weights, lambda block: np.repeat(block[:, None], columns, axis=1)))
    rows = RankRows((_flattened(indicators), _flattened(scores)), weights, _ZERO_ONE, strict=True)
    return rows, lambda: np.repeat(np.arange(size), columns)


class _IndicatorScores(Rows):
    def check_values(self) -> None:
        require_indicators(self.columns[0], "y_true")
        checks.require_finite(self.columns[1], "y_score")

    def layout(self) -> Layout:
        return Layout(f"{self.columns[1].shape[1]} label columns")


class LabelRanks(_IndicatorScores, PartedRows):
    """Multilabel: a table per label, or one `pooled` table."""

    def __init__(self, truth: Column, scores: Column, weights: Column | None, pooled: bool) -> None:
        super().__init__((truth, scores), weights)
        self._pooled = pooled

    def parts(self) -> Iterator[tuple[Rows, Origin]]:
        # Lazy matrices are laid out once, rather than once per column. A byte per indicator is less than its key.
        truth, scores = self.columns
        if not isinstance(truth, np.ndarray) or truth.dtype.kind == "f":
            truth = _laid_out(mapped(truth, lambda block: np.clip(indicator_block(block), -1, 2).astype(np.int8)))
        if self._pooled:
            yield _pooled(truth, scores, self.weights)
            return
        scores = np.asarray(scores)
        for label in range(scores.shape[1]):
            yield RankRows((column_at(truth, label), scores[:, label]), self.weights, _ZERO_ONE, strict=True), None


def _laid_out(matrix: Column) -> Array:
    step = max((1 << 18) // matrix.shape[1], 1)
    return np.concatenate([matrix[start : start + step] for start in range(0, len(matrix), step)])


class ClassRanks(PartedRows):
    """Multiclass. The first part is `ScoreSums`, with the class weights. Then comes a table per class against the
    rest ("ovr"), one table of all cells ("pooled"), or two tables per pair of classes ("ovo")."""

    has_classes = True

    def __init__(self, whole: ScorePerClass, strategy: str) -> None:
        super().__init__(whole.columns, whole.weights)
        self._whole, self._strategy = whole, strategy

    def parts(self) -> Iterator[tuple[Rows, Origin]]:
        yield self._whole.derived(self.columns, self.weights), None
        truth, scores = self._whole.indexer(self.columns[0][EVERYTHING]), np.asarray(self.columns[1])
        classes = range(scores.shape[1])
        if self._strategy == "pooled":
            yield _pooled(mapped(truth, lambda block: block[:, None] == np.arange(len(classes))), scores, self.weights)
        elif self._strategy == "ovr":
            for positive in classes:
                yield RankRows((truth, scores[:, positive]), self.weights, (-1, positive), strict=False), None
        else:
            yield from self._pairs(truth, scores)

    def _pairs(self, truth: Array, scores: Array) -> Iterator[tuple[Rows, Origin]]:
        members = [np.flatnonzero(truth == code) for code in range(scores.shape[1])]
        for pair in itertools.combinations(range(len(members)), 2):
            index = np.sort(np.concatenate([members[code] for code in pair]), kind="stable")
            codes, weights = truth[index], None if self.weights is None else pick(self.weights, index)
            for negative, positive in (pair[::-1], pair):
                yield RankRows((codes, scores[:, positive][index]), weights, (negative, positive), False), index.view

    def check_values(self) -> None:
        self._whole.check_values()

    def layout(self) -> Layout:
        return self._whole.layout()


RowFormula = Callable[[Array, Array, Rows], Array]  # from blocks of truth and scores to (terms, rows)


class SampleRanks(_IndicatorScores):
    """Sums of a formula of each row. A formula that finds a bad value calls `suspect` on the rows or returns NaN."""

    def __init__(self, truth: Column, scores: Column, weights: Column | None, formula: RowFormula) -> None:
        super().__init__((truth, scores), weights)
        self._formula = formula

    @property
    def row_cost(self) -> int:
        return 8 * super().row_cost  # sorting takes several arrays, which should stay in the cache

    def reduce(self, rows: slice, bounds: Array) -> Sums:
        with np.errstate(all="ignore"):
            values = self._formula(self.columns[0][rows], self.columns[1][rows], self)
        sums, finite = Sums.of_values(values, self.weight_block(rows), bounds)
        if not finite:
            self.suspect()
        return sums


class GainRanks(SampleRanks):
    """The truth holds gains, not indicators."""

    def __init__(
        self, truth: Column, scores: Column, weights: Column | None, formula: RowFormula, signed: bool
    ) -> None:
        super().__init__(truth, scores, weights, formula)
        self._signed = signed

    def check_values(self) -> None:
        checks.require_finite(self.columns[0], "y_true")
        checks.require_finite(self.columns[1], "y_score")
        if not self._signed:
            checks.require(self.columns[0], "y_true", lambda gains: gains >= 0, "must not be negative")


def _row_bounds(matrix: Array) -> Array:
    return np.arange(len(matrix) + 1) * matrix.shape[1]


def table_per_row(truth: Array, scores: Array, owner: Rows) -> Thresholds:
    """A threshold table with a segment for each row."""
    cells = RankRows((indicator_block(truth).reshape(-1), scores.reshape(-1)), None, _ZERO_ONE, strict=True)
    cells.source = owner
    return cells.reduce(EVERYTHING, _row_bounds(scores))


def coverage_per_row(truth: Array, scores: Array, _: Rows) -> Array:
    out = np.empty(len(scores))
    rowwise.coverage(indicator_block(truth), score_block(scores), out)
    return out[None]


def gain_per_row(gains: Array, scores: Array, discounts: Array, share_ties: bool) -> Array:
    """Discounted cumulative gain, or NaN if a score is not finite."""
    keyed = Keyed(
        np.empty(scores.size, np.int64), np.empty(scores.size, np.uint8), frozen(gains, np.float64).reshape(-1)
    )
    nobody = frozen(np.zeros(scores.size, np.uint8))
    valid, _ = sorting.make_keys(score_block(scores).reshape(-1), nobody, 0, 1, None, keyed.keys, keyed.is_positive)
    out = np.full(len(scores), np.nan)
    if valid:
        rowwise.discounted_gains(*sort_segments(keyed, _row_bounds(scores))[:3], discounts, share_ties, out)
    return out


def _two_matrices(
    truth: Labels | Column, y_score: ArrayLike, sample_weight: ArrayLike, least: int = 2
) -> tuple[Column, Column, Column | None]:
    scores = numbers(y_score, "y_score")
    if isinstance(truth, Labels) or truth.ndim != 2 or truth.shape[1] < least:
        raise ValueError("y_true must be a matrix with a row per sample and a column for each of several labels.")
    checks.require_rows(truth, "y_true")
    checks.require_same_shape(truth, "y_true", scores, "y_score")
    return truth, scores, checks.sample_weights(sample_weight, truth)


def sample_ranks(y_true: ArrayLike, y_score: ArrayLike, sample_weight: ArrayLike, formula: RowFormula) -> Rows:
    """For `Sums` over multilabel rows."""
    truth = (labels_or_indicators if is_sparse(y_true) else numbers)(y_true, "y_true")
    return SampleRanks(*_two_matrices(truth, y_score, sample_weight, least=1), formula)


def gain_ranks(
    y_true: ArrayLike, y_score: ArrayLike, sample_weight: ArrayLike, formula: RowFormula, signed: bool
) -> Rows:
    """For `Sums` over rows of gains."""
    return GainRanks(*_two_matrices(numbers(y_true, "y_true"), y_score, sample_weight), formula, signed)


class MatrixOptions(NamedTuple):
    """What a ranking metric wants done if the scores turn out to be a matrix."""

    average: str | None
    per_sample: RowFormula
    strategy: str  # for multiclass input: "ovr" or "ovo"
    objection: tuple[type[Exception], str] | None  # why the options do not suit multiclass input
    probabilities: bool
    labels: tuple[Label, ...] | None


def any_ranks(
    y_true: ArrayLike, y_score: ArrayLike, sample_weight: ArrayLike, pos_label: Label, options: MatrixOptions
) -> Rows:
    """For `Thresholds` of binary input, `Sums` of the per-sample average, and otherwise a `Bundle` of tables."""
    truth = labels_or_indicators(y_true, "y_true")
    scores = read_scores(y_score, "y_score", truth)
    if isinstance(truth, Labels) and scores.ndim == 1:
        return BinaryRanks(truth, scores, checks.sample_weights(sample_weight, truth), pos_label, strict=True)
    if not isinstance(pos_label, Positive) and pos_label != 1:
        raise ValueError(
            f"pos_label={pos_label!r} is for one score per row. With a matrix, each column has its own class."
        )
    if not isinstance(truth, Labels):
        matrices = _two_matrices(truth, scores, sample_weight)
        if options.average == "samples":
            return SampleRanks(*matrices, options.per_sample)
        return LabelRanks(*matrices, pooled=options.average == "micro")
    refuse_two_columns(scores, "y_score")
    if options.objection:
        raise options.objection[0](options.objection[1])
    scoring = Scoring("y_score", (), rowwise.nothing, False, weigh_classes=True)
    weights = checks.sample_weights(sample_weight, truth)
    whole = ScorePerClass(truth, scores, weights, scoring._replace(probabilities=options.probabilities), options.labels)
    if options.average == "samples":
        whole.check_values()
        one_hot = mapped(truth.codes, lambda block: whole.indexer(block)[:, None] == np.arange(scores.shape[1]))
        return SampleRanks(one_hot, scores, weights, options.per_sample)
    return ClassRanks(whole, "pooled" if options.average == "micro" else options.strategy)
