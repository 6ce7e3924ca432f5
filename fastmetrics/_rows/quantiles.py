"""Regression targets or their errors, put in order for medians and quantiles."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from .._inputs.columns import FLOAT64, ArrayLike, Column, column_at, floats, frozen, pick, width
from .._kernels import losses, sums
from .._runtime.jit import Compiled
from .._runtime.threads import map_tasks, spans
from .._summaries.base import Bundle
from .._summaries.buckets import IN_ONE_GO, sample_rows
from .._summaries.ordered import OrderedValues, Quantiles, quantile_marks, shares_from_top
from .._summaries.sums import Sums
from .base import CHUNK_VALUES, Array, Layout, Origin, PartedRows, Resampler, Rows
from .ranks import RankRows, plain_pair
from .targets import ANY_VALUES, Statistic, Targets, targets


class _Values(RankRows):
    """The targets of one output in order, or with `errors` the absolute errors."""

    has_classes, needs_scores = False, True

    def __init__(self, columns: tuple[Column, ...], weights: Column | None, errors: bool) -> None:
        super().__init__(columns, weights, (0, 1), strict=False)
        self.errors, self.dtype = errors, FLOAT64

    def _blocks(self, rows: slice | Array) -> tuple[Array, Array]:
        values = pick(self.columns[0], rows)
        if self.errors:
            with np.errstate(all="ignore"):
                values = np.subtract(values, pick(self.columns[1], rows), dtype=np.float64, casting="unsafe")
            np.abs(values, out=values)
        return frozen(np.zeros(len(values), np.uint8)), floats(values)

    def reduce(self, rows: slice, bounds: Array) -> OrderedValues:
        return OrderedValues(super().reduce(rows, bounds))

    def in_order(self) -> OrderedValues:
        return OrderedValues(super().summarize())

    def summarize(self) -> Quantiles:
        return self.in_order() if len(self) <= IN_ONE_GO else _UnorderedValues(self)

    def resampler(self) -> Resampler:
        resample = super().resampler()
        return lambda counts: OrderedValues(resample(counts))  # type: ignore[arg-type]


class _UnorderedValues(Quantiles):
    """Many values, left where they are. A sample brackets the quantile, and only what lies inside is sorted."""

    _SAMPLE = 1 << 15
    _MARGIN = 0.0115  # over four standard errors of a sample's median

    def __init__(self, rows: _Values) -> None:
        self._rows = rows
        self._weight = (
            np.array([len(rows)], float) if rows.weights is None else self._total(losses.given, 0.0, 0.0).weight
        )

    def _total(self, term: Compiled, parameter: float, constant: float) -> Sums:
        truth = self._rows.columns[0]
        columns = (truth, np.broadcast_to(constant, len(truth)))
        rows = Targets(columns, self._rows.weights, (Statistic(Sums, term, parameter),), ANY_VALUES)
        rows.source = self._rows.source
        return rows.summarize()

    @property
    def weight(self) -> Array:
        return self._weight

    def quantile(self, share: float) -> Array:
        rows = self._rows
        index = sample_rows(len(rows), self._SAMPLE)
        sample = rows.take(index).in_order()
        low = sample.quantile(share - self._MARGIN)[0] if share > self._MARGIN else -np.inf
        high = sample.quantile(share + self._MARGIN)[0] if share < 1 - self._MARGIN else np.inf
        bracket = sums.bracketing(losses.absolute_error if rows.errors else losses.given)

        def inside(chunk: slice) -> tuple[Array, Array, float]:
            weights, kept = rows.weight_block(chunk), np.empty((2, chunk.stop - chunk.start))
            blocks = (floats(column[chunk]) for column in rows.columns)
            count, above, finite = bracket(*blocks, weights, low, high, kept[0], None if weights is None else kept[1])
            if not finite:
                rows.suspect()
            return kept[0, :count].copy(), kept[1, : 0 if weights is None else count].copy(), above

        values, weights, above = zip(*map_tasks(inside, spans(len(rows), CHUNK_VALUES)), strict=True)
        kept = np.concatenate(values)
        middle = _Values((kept, kept), None if rows.weights is None else np.concatenate(weights), errors=False)
        middle.source = rows.source
        ordered, marks = middle.in_order(), quantile_marks(self.weight, share) - sum(above)
        if marks[0, 0] >= 0 and marks[0, 1] < ordered.weight[0]:
            return ordered.between_marks(marks)
        return rows.in_order().quantile(share)  # the sample misled, as it can when a few rows hold most of the weight

    def pinball_total(self, constants: Array, alpha: float) -> Array:
        return self._total(losses.pinball, alpha, constants[0]).totals[:, 0]

    def settled(self) -> OrderedValues:
        return self._rows.in_order().settled()

    def merge(self, other: Quantiles) -> OrderedValues:
        return self.settled().merge(other)


class _FewErrors(NamedTuple):
    """As much of `Quantiles` as a median needs, by selection."""

    errors: Array

    def quantile(self, share: float) -> Array:
        last = len(self.errors) - 1
        upper, lower = (last - int(mark * len(self.errors)) for mark in shares_from_top(share))
        self.errors.partition(upper)
        below = self.errors[upper] if lower == upper else self.errors[:upper].max()
        return np.array([below / 2 + self.errors[upper] / 2])


def plain_errors(y_true: ArrayLike, y_pred: ArrayLike, sample_weight: ArrayLike) -> Bundle | None:
    """A `Plan.shortcut` to the absolute errors of two short columns of floats."""
    if sample_weight is not None or (pair := plain_pair(y_true, "f", y_pred, "y_pred")) is None:
        return None
    errors = np.empty(len(pair[0]))
    bracket = sums.bracketing(losses.absolute_error)
    finite = bracket(*map(floats, pair), None, 0.0, np.inf, errors, None)[2]
    return Bundle([_FewErrors(errors)]) if finite else None


class OrderedTargets(PartedRows):
    """`Quantiles` for each output: of the absolute errors, or else of the targets, after the sums of `whole`."""

    def __init__(self, whole: Targets) -> None:
        super().__init__(whole.columns, whole.weights)
        self._whole = whole

    def parts(self) -> Iterator[tuple[Rows, Origin]]:
        errors = not self._whole.statistics
        if not errors:
            yield self._whole.derived(self.columns, self.weights), None
        for output in range(width(self.columns[0])):
            columns = tuple(column if column.ndim == 1 else column_at(column, output) for column in self.columns)
            yield _Values(columns, self.weights, errors), None

    def check_values(self) -> None:
        self._whole.check_values()

    def layout(self) -> Layout:
        return self._whole.layout()


def ordered_targets(
    y_true: ArrayLike, y_pred: ArrayLike, sample_weight: ArrayLike, statistics: tuple[Statistic, ...]
) -> Rows:
    return OrderedTargets(targets(y_true, y_pred, sample_weight, statistics))
