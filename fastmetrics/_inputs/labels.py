"""Class labels of any kind as integer codes that sort as the labels do."""

import collections
import itertools
import numbers
from decimal import Decimal
from typing import Any

import numpy as np

from .._kernels.codes import whole_numbers
from .._runtime.threads import map_tasks, spans
from . import checks
from .codes import BLOCK_ROWS, distinct_codes, factorize, positions_in, recoded
from .columns import INT64, ArrayLike, Column, as_column, floats, is_missing, squeezed
from .frames import dictionary_of, missing

Label = Any
_INT64 = range(-(2**63), 2**63)
_NUMBER = numbers.Real | Decimal | np.bool_
_WHOLE = "must hold class labels, not scores: whole numbers, bools or strings"


class Labels:
    """A column of labels. Numbers that fit in int64 are their own codes; otherwise codes index the sorted `names`."""

    __slots__ = ("codes", "dtype", "name", "names")

    def __init__(self, name: str, codes: Column, dtype: np.dtype, names: np.ndarray | None = None) -> None:
        self.name, self.codes, self.dtype, self.names = name, codes, dtype, names

    def __len__(self) -> int:
        return len(self.codes)

    def decode(self, codes: np.ndarray) -> np.ndarray:
        return codes.astype(self.dtype) if self.names is None else self.names[codes]

    def label_of(self, code: int) -> Label:
        return code if self.names is None else self.names[code]

    def values(self) -> np.ndarray:
        return self.decode(np.asarray(self.codes))

    def classes(self) -> np.ndarray:
        """The labels that occur, sorted."""
        return self.decode(distinct_codes(self.codes))

    def codes_of(self, labels: list[Label], argument: str) -> list[int | None]:
        """Each label's code, or None if no row can have it."""
        if labels:
            require_same_kind(self.label_of(0), self.name, labels[0], argument)
        if self.names is None:
            return [int(x) if -(2**63) <= x < 2**63 and x == int(x) else None for x in labels]
        return [at if at >= 0 else None for at in positions_in(self.names, np.array(labels, object)).tolist()]

    def code_of(self, label: Label, argument: str) -> int | None:
        if self.names is None and type(label) is int and label in _INT64:
            return label
        return self.codes_of([label.item() if isinstance(label, np.generic) else label], argument)[0]


def _kind(label: Label) -> str:
    if isinstance(label, str | bytes):
        return "strings" if isinstance(label, str) else "bytes"
    return "numbers" if isinstance(label, _NUMBER) else type(label).__name__


def require_same_kind(first: Label, first_name: str, second: Label, second_name: str) -> None:
    if _kind(first) != _kind(second):
        raise ValueError(
            f"The labels in {first_name} are {_kind(first)}, but {second_name} has {second!r}. Use one type for both."
        )


def comparable(first: np.ndarray, first_name: str, second: np.ndarray, second_name: str) -> tuple[np.ndarray, ...]:
    """Two arrays of labels in one dtype that loses nothing."""
    if len(first) and len(second):
        require_same_kind(first[0], first_name, second[:1].tolist()[0], second_name)
    if first.dtype == second.dtype:
        return first, second
    dtype = np.result_type(first, second)
    if dtype.kind == "f" and any(abs(side.astype(float)).max(initial=0) >= 2**53 for side in (first, second)):
        dtype = np.dtype(object)
    return first.astype(dtype), second.astype(dtype)


def _from_floats(column: Column, name: str) -> Labels:
    for dtype in (np.int8, np.int32, np.int64):  # the narrowest that fits is the cheapest to write and to read
        codes = np.empty(len(column), dtype)

        def convert(rows: slice, codes: np.ndarray = codes) -> bool:
            return whole_numbers(floats(column[rows]), 2.0 ** (8 * codes.itemsize - 1), codes[rows])

        blocks = spans(len(column), BLOCK_ROWS)
        if convert(blocks[0]) and all(map_tasks(convert, blocks[1:])):
            return Labels(name, codes, np.dtype(np.float64))
    checks.require_finite(column, name)
    checks.require(column, name, lambda block: np.floor(block) == block, _WHOLE)
    return _from_fixed_width(np.asarray(column, np.float64) + 0.0, name)


def _from_fixed_width(column: Column, name: str) -> Labels:
    codes, distinct = factorize(column)
    return Labels(name, codes, np.dtype(object), distinct.astype(object))


def number_objects(column: Column, name: str) -> tuple[np.ndarray, list[Label]]:
    """Codes and the distinct objects, in order of appearance."""
    numbering: dict[Label, int] = collections.defaultdict(itertools.count().__next__)
    codes = np.empty(len(column), np.int32)
    try:
        for rows in spans(len(column), BLOCK_ROWS):
            codes[rows] = np.fromiter(map(numbering.__getitem__, column[rows].tolist()), np.int32)
    except TypeError:
        raise TypeError(f"{name} must hold one label per row. For several, use a matrix of 0s and 1s.") from None
    return codes, [label.item() if isinstance(label, np.generic) else label for label in numbering]


def _from_objects(column: Column, name: str) -> Labels:
    codes, distinct = number_objects(column, name)
    for code, label in enumerate(distinct):
        if problem := _problem_with(label, distinct[0]):
            where = f"position {(codes == code).argmax()}"
            if is_missing(label):
                raise missing(name, where)
            raise ValueError(f"{name} {problem}, but has {label!r} at {where}.")
    if _kind(distinct[0]) == "numbers" and all(int(label) in _INT64 for label in distinct):
        kinds = set(map(type, distinct))
        dtype = np.dtype(kinds.pop() if kinds in ({bool}, {float}) else np.int64)
        return Labels(name, recoded(codes, np.array([int(label) for label in distinct], np.int64)), dtype)
    names, table = np.unique(np.array(distinct, object), return_inverse=True)
    return Labels(name, recoded(codes, table), names.dtype, names)


def _problem_with(label: Label, first: Label) -> str | None:
    kind = _kind(label)
    whole = kind == "numbers" and not is_missing(label) and abs(label) < np.inf and label == int(label)
    if not whole and kind not in ("strings", "bytes"):
        return _WHOLE
    return None if kind == _kind(first) else f"must not mix types of label: it starts with {_kind(first)}"


def _from_column(column: Column, name: str) -> Labels:
    if column.ndim != 1 and (column := squeezed(column)).ndim != 1:
        raise ValueError(f"{name} must hold one label per row; its shape is {column.shape}.")
    checks.require_rows(column, name)
    kind = column.dtype.kind
    if kind in "ib":
        return Labels(name, column, column.dtype if kind == "b" else INT64)
    if kind == "u":
        if column.dtype.itemsize < 8 or all(column[rows].max() < 2**63 for rows in spans(len(column), BLOCK_ROWS)):
            return Labels(name, column, INT64)
        return _from_fixed_width(column, name)
    if kind in "fUSOT":
        return (_from_floats if kind == "f" else _from_fixed_width if kind in "US" else _from_objects)(column, name)
    raise TypeError(f"{name} must hold whole numbers, bools or strings; its dtype is {column.dtype}.")


def label_column(values: ArrayLike, name: str) -> Labels | Column:
    """`Labels`, or the column as it is if it has several values to a row."""
    if isinstance(values, Labels):
        return values
    if type(values) is not np.ndarray and (dictionary := dictionary_of(values, name)) is not None:
        codes, entries = dictionary
        try:
            known = _from_column(entries, name)
        except (TypeError, ValueError):  # the bad entry may be unused; if not, this finds its row
            return _from_column(entries[codes], name)
        return Labels(name, recoded(codes, np.asarray(known.codes, np.int64)), known.dtype, known.names)
    column = as_column(values, name)
    return column if column.ndim == 2 and column.shape[1] > 1 else _from_column(column, name)


def as_labels(values: ArrayLike, name: str) -> Labels:
    found = label_column(values, name)
    return found if isinstance(found, Labels) else _from_column(found, name)


def aligned(first: Labels, second: Labels) -> tuple[Labels, Labels]:
    """The two columns, coded alike."""
    if first.names is None and second.names is None:
        if first.dtype != second.dtype:  # not float64 for a mix: it would merge large integers
            first = Labels(first.name, first.codes, INT64)
        return first, second
    require_same_kind(first.label_of(0), first.name, second.label_of(int(second.codes[:1][0])), second.name)
    sides = [
        side if side.names is not None else _from_fixed_width(side.values(), side.name) for side in (first, second)
    ]
    own: list[Any] = [side.names for side in sides]
    if np.array_equal(*own):
        return sides[0], sides[1]
    names = np.union1d(*own)
    first, second = (
        Labels(side.name, recoded(side.codes, np.searchsorted(names, side_names)), names.dtype, names)
        for side, side_names in zip(sides, own, strict=True)
    )
    return first, second


def label_list(values: ArrayLike | None, name: str = "labels") -> tuple[Label, ...] | None:
    """The ``labels=`` argument, checked and hashable."""
    if values is None:
        return None
    labels = tuple(as_labels(list(values) if isinstance(values, range) else values, name).values().tolist())
    if len(set(labels)) < len(labels):
        repeated = next(label for label, count in collections.Counter(labels).items() if count > 1)
        second = labels.index(repeated, labels.index(repeated) + 1)
        raise ValueError(f"{name} must name each class once, but repeats {repeated!r} at position {second}.")
    return labels


def listed(labels: Any, most: int = 6) -> str:
    """Labels for an error message."""
    items = labels.tolist() if isinstance(labels, np.ndarray) else list(labels)
    return "[" + ", ".join(map(repr, items[:most])) + (", …]" if len(items) > most else "]")
