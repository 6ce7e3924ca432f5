"""True and predicted labels, counted."""

from typing import Any, Self

import numpy as np

from .._inputs import checks
from .._inputs.codes import Indexer, code_block, distinct_codes
from .._inputs.columns import ArrayLike, Column
from .._inputs.indicators import labels_or_indicators
from .._inputs.labels import Label, Labels, aligned
from .._kernels import counting
from .._runtime.threads import for_each, spans
from .._summaries.confusion import ClassCounts, ConfusionMatrix, new_matrix
from .base import CHUNK_VALUES, Array, Layout, Rows
from .counted import CountedRows, count_classes, empty_cells, filled
from .indicators import IndicatorPairs, IndicatorRows

_SMALL_MATRIX = 1 << 16  # cells; up to here each thread fills a matrix of its own


class LabelPairs(CountedRows):
    has_classes = True
    stands_for: frozenset[Label] = frozenset()  # the user's two classes, if they were turned into 0 and 1
    _all_classes: Array | None = None  # codes that count as present in every segment

    def __init__(self, truth: Labels, prediction: Labels, weights: Column | None) -> None:
        super().__init__((truth.codes, prediction.codes), weights)
        self.labels = truth

    def reduce(self, rows: slice, bounds: Array) -> ClassCounts:
        truth, prediction = self.columns
        weights = self.weight_block(rows)
        counts = count_classes(code_block(truth[rows]), code_block(prediction[rows]), weights, bounds)
        return counts if weights is None else ClassCounts(counts.classes, self.checked(counts.cells), counts.present)

    def _pruned(self, counts: ClassCounts) -> ClassCounts:
        if (everywhere := self._all_classes) is not None:
            shape = (len(counts.present), len(everywhere))
            counts = counts.merge(ClassCounts(everywhere, np.zeros((3, *shape), np.int64), np.ones(shape, bool)))
        if np.count_nonzero(counts.present) == counts.present.size:
            return counts
        used = counts.present.any(axis=0)
        return ClassCounts(counts.classes[used], counts.cells[..., used], counts.present[:, used])

    def _labelled(self, counts: ClassCounts, bounds: Array | None) -> Any:
        """Chunks are merged by their codes, which is quicker; labels come in at the end."""
        return ClassCounts(self.labels.decode(counts.classes), counts.cells, counts.present)

    def summarize(self) -> Any:
        return self._labelled(self._pruned(super().summarize()), None)

    def summarize_segments(self, bounds: Array) -> Any:
        if len(bounds) == 2:
            return self.summarize()
        return self._labelled(self._pruned(self.reduce(slice(0, len(self)), bounds)), bounds)

    def for_groups(self) -> Self:
        rows = self.for_random_access()
        rows._all_classes = np.union1d(*map(distinct_codes, rows.columns))
        return rows

    @property
    def segment_cost(self) -> int:
        return 8 * (1 if self._all_classes is None else len(self._all_classes))

    def check_values(self) -> None:
        pass  # any integer is a label

    def layout(self) -> Layout:
        return Layout("one label per row", self.stands_for, 2)


class LabelGrid(LabelPairs):
    """Counts the full matrix of the `wanted` labels, or of all, once a first pass has found the classes."""

    def __init__(self, truth: Labels, prediction: Labels, weights: Column | None, wanted: tuple | None) -> None:
        super().__init__(truth, prediction, weights)
        self._wanted = None if wanted is None else [c for c in truth.codes_of(list(wanted), "labels") if c is not None]

    @property
    def segment_cost(self) -> int:
        return super().segment_cost ** 2

    def _labelled(self, counts: ClassCounts, bounds: Array | None) -> ConfusionMatrix:
        totals = super()._labelled(counts, bounds)
        if len(counts.classes) <= 2:
            return ConfusionMatrix.of_two_classes(totals)
        codes = counts.classes if self._wanted is None else counts.classes[np.isin(counts.classes, self._wanted)]
        indexer, shape = Indexer(codes.tolist()), (len(counts.present), len(codes), len(codes))

        def count(rows: slice, cells: Array | None = None) -> Array:
            cells = empty_cells(shape, self.weights) if cells is None else cells
            own_bounds = np.array((0, rows.stop - rows.start)) if bounds is None else bounds
            truth, prediction = (indexer(column[rows]) for column in self.columns)
            counting.count_pairs(truth, prediction, self.weight_block(rows), own_bounds, cells)
            return cells

        cells = empty_cells(shape, self.weights, new_matrix)
        chunks = spans(len(self), CHUNK_VALUES if bounds is None else len(self))
        if len(chunks) > 1 and cells.size <= _SMALL_MATRIX:
            for_each(count, chunks, cells.__iadd__)
        else:
            for rows in chunks:
                count(rows, cells)
        return ConfusionMatrix(self.labels.decode(codes), self.checked(filled(cells)), totals)


def _read(y_true: ArrayLike, y_pred: ArrayLike, sample_weight: ArrayLike, names: tuple[str, str]) -> tuple:
    truth, prediction = labels_or_indicators(y_true, names[0]), labels_or_indicators(y_pred, names[1])
    checks.require_same_length(truth, names[0], prediction, names[1])
    if isinstance(truth, Labels) and isinstance(prediction, Labels):
        truth, prediction = aligned(truth, prediction)
    elif isinstance(truth, Labels) or isinstance(prediction, Labels):
        single, matrix = names if isinstance(truth, Labels) else names[::-1]
        raise ValueError(
            f"{single} has one label per row, but {matrix} is a matrix. If that holds scores or one-hot rows, "
            "turn it into labels with argmax(axis=1)."
        )
    else:
        checks.require_same_shape(truth, names[0], prediction, names[1])
    return truth, prediction, checks.sample_weights(sample_weight, truth, names[0])


NAMES = ("y_true", "y_pred")


def counts_of_labels(y_true: ArrayLike, y_pred: ArrayLike, sample_weight: ArrayLike, labels: tuple | None) -> Rows:
    """For `ClassCounts` of all classes or, if the input is multilabel, `LabelCounts` of these `labels`."""
    truth, prediction, weights = _read(y_true, y_pred, sample_weight, NAMES)
    if isinstance(truth, Labels):
        return LabelPairs(truth, prediction, weights)
    return IndicatorPairs(truth, prediction, weights, labels)


def label_counts(y_true: ArrayLike, y_pred: ArrayLike, sample_weight: ArrayLike) -> Rows:
    return counts_of_labels(y_true, y_pred, sample_weight, None)


def two_labellings(y1: ArrayLike, y2: ArrayLike, sample_weight: ArrayLike) -> Rows:
    first, second, weights = _read(y1, y2, sample_weight, ("y1", "y2"))
    require_single_label(not isinstance(first, Labels))
    return LabelPairs(first, second, weights)


def multilabel_counts(
    y_true: ArrayLike, y_pred: ArrayLike, sample_weight: ArrayLike, labels: tuple[Label, ...] | None, per_row: bool
) -> Rows:
    """For `LabelCounts` of some labels only, or for `PerRow` matrices."""
    truth, prediction, weights = _read(y_true, y_pred, sample_weight, NAMES)
    if isinstance(truth, Labels):
        asked = "samplewise=True" if per_row else "average='samples'"
        raise ValueError(f"{asked} is for multilabel input, a matrix with a column per label.")
    return (IndicatorRows if per_row else IndicatorPairs)(truth, prediction, weights, labels)


def label_matrix(
    y_true: ArrayLike, y_pred: ArrayLike, sample_weight: ArrayLike, labels: tuple | None, names: tuple[str, str] = NAMES
) -> Rows:
    """For a `ConfusionMatrix`."""
    truth, prediction, weights = _read(y_true, y_pred, sample_weight, names)
    require_single_label(not isinstance(truth, Labels))
    return LabelGrid(truth, prediction, weights, labels)


def require_single_label(is_multilabel: bool) -> None:
    if is_multilabel:
        raise ValueError("This metric needs one label per row. For multilabel input see multilabel_confusion_matrix.")
