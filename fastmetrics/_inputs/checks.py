"""Errors for bad values and bad options.

A kernel only reports that something in its block looks wrong. The `require` functions then find the first bad
value and say what it is, so that good input is read once.
"""

import math
import numbers
from collections.abc import Callable, Collection, Sized
from typing import Any

import numpy as np

from .._runtime.threads import spans
from .columns import ArrayLike, Column, position, vector, width

_SCAN_VALUES = 1 << 20


def require(column: Column, name: str, good: Callable[[np.ndarray], np.ndarray], rule: str) -> None:
    """Raise at the first value for which `good` is false. `rule` goes on from the name: "must be positive"."""
    per_row = max(width(column), 1)
    for rows in spans(len(column), max(_SCAN_VALUES // per_row, 1)):
        block = column[rows]
        with np.errstate(all="ignore"):
            passed = good(block)
        if not passed.all():
            index = int(passed.argmin())
            value = block.flat[index].item()
            where = position(rows.start * per_row + index, column.shape)
            raise ValueError(f"{name} {rule}, but has {'NaN' if value != value else value} at {where}.")


def require_finite(column: Column, name: str) -> None:
    if column.dtype.kind == "f":
        require(column, name, np.isfinite, "must be finite")


def require_weights(weights: Column | None, name: str = "sample_weight") -> None:
    if weights is not None:
        require_finite(weights, name)
        require(weights, name, lambda block: block >= 0, "must not be negative")


def require_rows(column: Column, name: str) -> None:
    if 0 in column.shape:
        raise ValueError(f"{name} is empty; its shape is {column.shape}.")


def require_same_length(first: Sized, first_name: str, second: Sized, second_name: str) -> None:
    if len(first) != len(second):
        raise ValueError(
            f"{first_name} has {len(first)} rows but {second_name} has {len(second)}. They must be equally long."
        )


def require_same_shape(first: Column, first_name: str, second: Column, second_name: str) -> None:
    require_same_length(first, first_name, second, second_name)
    if first.shape != second.shape:
        raise ValueError(f"{first_name} has shape {first.shape} but {second_name} has {second.shape}. They must agree.")


def sample_weights(values: ArrayLike | None, like: Sized, like_name: str = "y_true") -> Column | None:
    if values is None:
        return None
    weights = vector(values, "sample_weight")
    require_same_length(like, like_name, weights, "sample_weight")
    return weights


def choice(value: Any, name: str, allowed: Collection[Any]) -> None:
    if not (value is None or isinstance(value, str)) or value not in allowed:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, allowed))}; got {value!r}.")


def flag(value: Any, name: str) -> None:
    if value is not True and value is not False and not isinstance(value, np.bool_):
        raise TypeError(f"{name} must be True or False; got {value!r}.")


def single_label(value: Any, name: str) -> None:
    if type(value).__hash__ is None or isinstance(value, tuple):
        raise TypeError(f"{name} must be a single label; got {value!r}.")


def integer(value: Any, name: str, at_least: int) -> int:
    if isinstance(value, bool) or not isinstance(value, numbers.Integral):
        raise TypeError(f"{name} must be an integer; got {value!r}.")
    if int(value) < at_least:
        raise ValueError(f"{name} must be at least {at_least}; got {value}.")
    return int(value)


def real(value: Any, name: str, low: float = -math.inf, high: float = math.inf, ends: str = "[]") -> float:
    """Check a number against an interval, whose `ends` are written as in mathematics: "(]" leaves out `low`."""
    if type(value) not in (float, int) and (isinstance(value, bool) or not isinstance(value, numbers.Real)):
        raise TypeError(f"{name} must be a number; got {value!r}.")
    number = float(value)
    if not low <= number <= high or (number == low and ends[0] == "(") or (number == high and ends[1] == ")"):
        raise ValueError(f"{name} must lie in {ends[0]}{low:g}, {high:g}{ends[1]}; got {value}.")
    return number
