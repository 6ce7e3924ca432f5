"""Ordered values, for medians and quantiles: a threshold table with all its weight in one class."""

import abc
import functools

import numpy as np

from .._inputs.columns import FLOAT64, frozen
from .._kernels import curves, losses, sorting
from .base import Summary
from .sums import Sums
from .thresholds import Block, Thresholds

Array = np.ndarray
_TIE = 2.0**-42  # shares of the weight this close count as equal, whatever the order in which they were summed


class Quantiles(Summary):
    @abc.abstractmethod
    def quantile(self, share: float) -> Array:
        """The value with this share of the weight below it. If a gap between two values has, the middle of the gap."""

    @abc.abstractmethod
    def pinball_total(self, constants: Array, alpha: float) -> Array:
        """The summed pinball loss of predicting each segment's constant."""


def shares_from_top(share: float) -> tuple[float, float]:
    """The running shares of the weight, from the top, that the two ends of a quantile are the first to pass."""
    return max(1 - share - _TIE, 0), min(1 - share + _TIE, 1 - _TIE)


def quantile_marks(weight: Array, share: float) -> Array:
    return weight[:, None] * shares_from_top(share)


def _keys_beyond(marks: Array, block: Block) -> Array:
    keys = np.empty(marks.shape, np.int64)
    curves.first_beyond(block.keys, block.negatives, block.bounds, block.above, block.through, marks, keys)
    return keys


def _pinball_total(constants: Array, alpha: float, block: Block) -> Array:
    values = frozen(sorting.scores_of(block.keys, FLOAT64)[None])
    predictions = frozen(constants.repeat(block.bounds[1:] - block.bounds[:-1])[None])
    return Sums.of(losses.pinball, alpha, values, predictions, frozen(block.negatives), block.bounds)[0].totals[:, 0]


class OrderedValues(Quantiles):
    def __init__(self, table: Thresholds) -> None:
        self.table = table

    @property
    def weight(self) -> Array:
        return self.table.weight

    def between_marks(self, marks: Array) -> Array:
        def wanted(above: Array, through: Array) -> bool:
            return above[0, 0] <= marks[0, 1] and marks[0, 0] < through[0, 0]

        keys = functools.reduce(np.minimum, self.table.map(functools.partial(_keys_beyond, marks), wanted))
        ends = sorting.scores_of(keys.ravel(), FLOAT64) / 2
        return ends[::2] + ends[1::2]

    def quantile(self, share: float) -> Array:
        return self.between_marks(quantile_marks(self.weight, share))

    def pinball_total(self, constants: Array, alpha: float) -> Array:
        return self.table.add_up(functools.partial(_pinball_total, constants, alpha))

    def merge(self, other: Quantiles) -> "OrderedValues":
        return OrderedValues(self.table.merge(other.settled().table))  # type: ignore[attr-defined]

    def settled(self) -> "OrderedValues":
        return OrderedValues(self.table.settled())
