"""Time series, alone or in collections, as flat float64 values with time before channels."""

import functools
from dataclasses import dataclass

import numpy as np

from .checks import require
from .columns import FLOAT64, ArrayLike, Column, as_column, frozen, numbers


@dataclass(frozen=True)
class Collection:
    """Series end to end. Series i has the points from ``offsets[i]`` to ``offsets[i + 1]``."""

    name: str
    values: np.ndarray
    offsets: np.ndarray
    channels: int
    shortest: int
    longest: int

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, index: int) -> np.ndarray:
        return self.values.reshape(-1, self.channels)[self.offsets[index] : self.offsets[index + 1]]

    @functools.cached_property
    def lengths(self) -> np.ndarray:
        return self.offsets[1:] - self.offsets[:-1]


def stacked(array: np.ndarray, name: str) -> Collection:
    """The collection in an array shaped (series, time) or (series, time, channels)."""
    count, length = array.shape[:2]
    offsets = np.arange(0, (count + 1) * length, length, dtype=np.int64)
    return Collection(name, flat(array), offsets, array.shape[2] if array.ndim == 3 else 1, length, length)


def flat(array: Column) -> np.ndarray:
    return frozen(array, FLOAT64).ravel()  # type: ignore[arg-type]


def channels_of(one: Column) -> int:
    return one.shape[1] if one.ndim == 2 else 1


def series(values: ArrayLike, name: str) -> Column:
    """One series, (time,) or (time, channels), neither copied nor read."""
    column = numbers(values, name)
    if column.ndim > 2:
        raise ValueError(f"{name} must be one series, shaped (time,) or (time, channels); its shape is {column.shape}.")
    if 0 in column.shape:
        raise ValueError(f"{name} is empty: its shape is {column.shape}. A series needs at least one point.")
    return column


def collection(values: ArrayLike, name: str) -> Collection:
    """An array of series, or a list or column of series of any lengths."""
    if getattr(values, "is_nested", None) is True:  # torch's ragged tensor
        values = values.unbind()
    items = values if isinstance(values, list | tuple) else as_column(values, name)
    if len(items) == 0:
        raise ValueError(f"{name} is empty: it holds no series.")
    if isinstance(items, list | tuple):
        if not np.isscalar(items[0]):
            return _joined(items, name)
    elif items.ndim == 1 and items.dtype.kind == "O" and not np.isscalar(items[:1][0]):
        return _joined(list(np.asarray(items)), name)
    array = np.asarray(numbers(items, name))
    if array.ndim not in (2, 3):
        raise ValueError(
            f"{name} must be shaped (series, time) or (series, time, channels), or be a list of series; "
            f"its shape is {array.shape}. Pass a single series as [series]."
        )
    series(array[0], f"{name}[0]")
    return stacked(array, name)


def _joined(items: list | tuple, name: str) -> Collection:
    parts = [np.asarray(series(item, f"{name}[{index}]")) for index, item in enumerate(items)]
    channels = channels_of(parts[0])
    for index, part in enumerate(parts):
        if channels_of(part) != channels:
            require_same_channels(channels, f"{name}[0]", channels_of(part), f"{name}[{index}]")
    values = np.concatenate([part.ravel() for part in parts], dtype=FLOAT64)
    lengths = [len(part) for part in parts]
    return Collection(
        name, flat(values), np.cumsum([0, *lengths], dtype=np.int64), channels, min(lengths), max(lengths)
    )


def require_same_channels(first: int, first_name: str, second: int, second_name: str) -> None:
    if first != second:
        raise ValueError(
            f"{first_name} and {second_name} have {first} and {second} channels, but need the same number. "
            "The order of a series' axes is (time, channels)."
        )


def require_finite_series(one: Column, name: str) -> None:
    try:
        require(one, name, lambda block: np.isfinite(flat(block)), "must be finite")
    except ValueError as error:
        advice = " Padding is not needed: series may differ in length, and a collection may be a list of them."
        raise ValueError(f"{error}{advice if 'NaN' in str(error) else ''}") from None
