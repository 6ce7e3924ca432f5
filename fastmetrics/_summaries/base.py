"""What all summaries can do."""

import abc
from typing import Any

import numpy as np


class Summary(abc.ABC):
    """Never changed once made."""

    __slots__ = ()

    @property
    @abc.abstractmethod
    def weight(self) -> np.ndarray:
        """The weight of the rows in each segment."""

    @abc.abstractmethod
    def merge(self, other: Any) -> "Summary":
        """The summary of both sets of rows."""

    def require_weight(self) -> None:
        """For the summary of all the data. A chunk or a group may well have none."""
        if self.weight[0] == 0:
            raise ValueError("sample_weight is zero for every row, so there is nothing to measure.")

    def settled(self) -> "Summary":
        """The same summary with no work put off: it refers to no input, can be pickled, and is cheap to read twice."""
        return self


class Bundle(Summary):
    """Several summaries of the same rows."""

    __slots__ = ("parts",)

    def __init__(self, parts: list[Any]) -> None:
        self.parts = parts

    @property
    def weight(self) -> np.ndarray:
        return self.parts[0].weight

    def merge(self, other: "Bundle") -> "Bundle":
        return Bundle([mine.merge(theirs) for mine, theirs in zip(self.parts, other.parts, strict=True)])

    def settled(self) -> "Bundle":
        return Bundle([part.settled() for part in self.parts])


class PerRow(Summary):
    """A result for every row, in order. Only for one segment."""

    def __init__(self, pieces: list[np.ndarray], weight: np.ndarray) -> None:
        self.pieces, self._weight = pieces, weight

    @property
    def weight(self) -> np.ndarray:
        return self._weight

    def merge(self, other: "PerRow") -> "PerRow":
        return PerRow(self.pieces + other.pieces, self.weight + other.weight)
