"""Sums, maxima and moments of a per-row term.

Each `of` takes (outputs, rows) blocks and also returns whether the kernel saw only finite values.
"""

from typing import Any

import numpy as np

from .._inputs.columns import frozen
from .._kernels import losses, sums
from .._runtime.jit import Compiled
from .base import Summary

Array = np.ndarray
SMALLEST_SPREAD = 1e-290  # below it, a sum of squares may have lost digits


class Sums(Summary):
    __slots__ = ("_table",)

    def __init__(self, table: Array) -> None:
        self._table = table

    @classmethod
    def of(
        cls, term: Compiled, parameter: Any, truth: Array, prediction: Array, weights: Array | None, bounds: Array
    ) -> tuple["Sums", bool]:
        table = np.empty((len(bounds) - 1, sums.FIRST_TOTAL + len(truth)))
        return cls(table), sums.summing(term)(truth, prediction, weights, bounds, parameter, table)

    @classmethod
    def of_values(cls, values: Array, weights: Array | None, bounds: Array) -> tuple["Sums", bool]:
        """Sum terms that are already computed, as (terms, rows)."""
        values = frozen(values, np.float64)
        return cls.of(losses.given, 0.0, values, values, weights, bounds)

    @property
    def rows(self) -> Array:
        return self._table[:, sums.ROWS]

    @property
    def weight(self) -> Array:
        return self._table[:, sums.WEIGHT]

    @property
    def totals(self) -> Array:
        """(segments, terms)"""
        return self._table[:, sums.FIRST_TOTAL :]

    @property
    def means(self) -> Array:
        return self.totals / self._table[:, sums.WEIGHT : sums.WEIGHT + 1]

    def merge(self, other: "Sums") -> "Sums":
        return Sums(self._table + other._table)


class Squares(Summary):
    """Sums of squares whose roots are wanted, which may lie in float64's range where the squares do not.

    Such sums are taken again with the term scaled up or down by its parameter, and kept apart from the others.
    """

    __slots__ = ("_plain", "_scaled")
    _SCALES = (2.0**600, 2.0**-600)
    _LARGEST = 1e280  # leaves room for merging and for the weights

    def __init__(self, plain: Sums, scaled: Array | None) -> None:
        self._plain, self._scaled = plain, scaled

    @classmethod
    def of(
        cls, term: Compiled, _: Any, truth: Array, prediction: Array, weights: Array | None, bounds: Array
    ) -> tuple["Squares", bool]:
        def summed(scale: float) -> tuple[Sums, bool]:
            return Sums.of(term, scale, truth, prediction, weights, bounds)

        plain, finite = summed(1.0)
        if finite and 1 / cls._LARGEST < plain.totals.min() <= plain.totals.max() < cls._LARGEST:
            return cls(plain, None), True
        if not finite and not summed(min(cls._SCALES))[1]:
            return cls(plain, None), False
        if weights is not None and not weights.all():  # no weight times a square that overflows would be NaN
            truth, prediction = (frozen(np.where(weights > 0, block, 0)) for block in (truth, prediction))
            plain = summed(1.0)[0]
        totals, scaled = plain.totals, np.zeros((2, *plain.totals.shape))
        for own, scale, beyond in zip(
            scaled, cls._SCALES, (totals < 1 / cls._LARGEST, totals > cls._LARGEST), strict=True
        ):
            if beyond.any():
                again = summed(scale)[0].totals
                # If the weights rather than the squares are extreme, it is the scaled squares that leave the range.
                beyond &= (again < np.inf) & (again > plain.weight[:, None] * SMALLEST_SPREAD)
                own[beyond], totals[beyond] = again[beyond], 0.0
        return cls(plain, scaled), bool(np.isfinite(totals).all())

    @property
    def weight(self) -> Array:
        return self._plain.weight

    @property
    def root_means(self) -> Array:
        """(segments, outputs)"""
        roots = np.sqrt(self._plain.means)
        for own, scale in zip(() if self._scaled is None else self._scaled, self._SCALES, strict=False):
            roots = np.hypot(roots, np.sqrt(own / self.weight[:, None]) / scale)
        return roots

    def merge(self, other: "Squares") -> "Squares":
        scaled = [each._scaled for each in (self, other) if each._scaled is not None]
        return Squares(self._plain.merge(other._plain), np.sum(scaled, axis=0) if scaled else None)


class Maximum(Summary):
    __slots__ = ("_rows", "values")

    def __init__(self, values: Array, rows: Array) -> None:
        self.values, self._rows = values, rows

    @classmethod
    def of(
        cls, term: Compiled, _: Any, truth: Array, prediction: Array, __: Array | None, bounds: Array
    ) -> tuple["Maximum", bool]:
        values = np.empty(len(bounds) - 1)
        return cls(values, bounds[1:] - bounds[:-1]), sums.maximising(term)(truth[0], prediction[0], bounds, values)

    @property
    def weight(self) -> Array:
        return self._rows

    def merge(self, other: "Maximum") -> "Maximum":
        return Maximum(np.maximum(self.values, other.values), self._rows + other._rows)


class Moments(Summary):
    """A mean and the spread about it: summed squares for a `power` of 0, or else that Tweedie deviance.

    Spreads are kept centred, since raw sums of squares cancel far from zero.
    """

    __slots__ = ("_power", "_table")

    def __init__(self, table: Array, power: float) -> None:
        self._table, self._power = table, power

    @staticmethod
    def _divergence(power: float) -> Compiled | None:
        return losses.divergence_of(power) if power else None

    @classmethod
    def of(
        cls, term: Compiled, power: float, truth: Array, prediction: Array, weights: Array | None, bounds: Array
    ) -> tuple["Moments", bool]:
        table = np.zeros((len(bounds) - 1, len(truth), 4))
        kernel = sums.spreading(term, cls._divergence(power))
        return cls(table, power), kernel(truth, prediction, weights, bounds, power, table)

    @property
    def weight(self) -> Array:
        return self._table[:, 0, sums.MASS]

    @property
    def means(self) -> Array:
        return self._table[..., sums.ORIGIN] + self._table[..., sums.OFFSET]

    @property
    def spreads(self) -> Array:
        """(segments, outputs)"""
        return self._table[..., sums.SPREAD]

    def require_in_range(self) -> None:
        """Squares of values near 1e-160 vanish, and the values would pass for a constant."""
        size = abs(self._table[..., sums.ORIGIN]) + abs(self._table[..., sums.OFFSET])
        if self._power == 0 and ((self.spreads < SMALLEST_SPREAD) & (size > 0) & (size < 1e-130)).any():
            raise ValueError("y_true is so small that its squares underflow float64. Rescale y_true and y_pred.")

    def merge(self, other: "Moments") -> "Moments":
        table = self._table.copy()
        pool = sums.pooling(self._divergence(self._power))
        pool(table.reshape(-1, 4), frozen(other._table).reshape(-1, 4), self._power)
        return Moments(table, self._power)


class ScoreSums(Summary):
    """Sums of a classifier's loss per row, with the weight of each class if that was asked for."""

    __slots__ = ("class_weights", "losses", "n_classes")

    def __init__(self, losses: list[Sums], class_weights: Array, n_classes: int) -> None:
        self.losses, self.class_weights, self.n_classes = losses, class_weights, n_classes

    @property
    def weight(self) -> Array:
        return self.losses[0].weight

    def merge(self, other: "ScoreSums") -> "ScoreSums":
        losses = [mine.merge(theirs) for mine, theirs in zip(self.losses, other.losses, strict=True)]
        return ScoreSums(losses, self.class_weights + other.class_weights, self.n_classes)
