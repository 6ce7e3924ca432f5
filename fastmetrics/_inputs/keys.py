"""Key columns, by which rows are grouped. A key may be anything that sorts: labels, floats, dates, intervals."""

import contextlib
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from .._kernels import codes as kernels
from .._runtime.threads import for_each, map_tasks, spans
from . import checks
from .codes import BLOCK_ROWS, code_block, distinct_codes, factorize, look_up
from .columns import ArrayLike, Column, as_column, is_missing, squeezed
from .frames import dictionary_of, missing, named_columns
from .labels import Labels, as_labels, number_objects

Array = np.ndarray


def _key_labels(values: ArrayLike, name: str) -> Labels:
    with contextlib.suppress(TypeError, ValueError):  # what is truly wrong is met again below
        return as_labels(values, name)
    if (dictionary := dictionary_of(values, name)) is not None:
        known = _key_labels(dictionary[1], name)
        return Labels(name, np.asarray(known.codes)[dictionary[0]], known.dtype, known.names)
    column = np.asarray(squeezed(as_column(values, name)))
    checks.require_rows(column, name)
    if column.ndim != 1:
        raise ValueError(f"{name} must hold one key per row; its shape is {column.shape}.")
    if column.dtype.kind in "fMm":
        if (absent := np.isnan(column)).any():
            raise missing(name, f"position {absent.argmax()}")
        codes, names = factorize(column + 0.0 if column.dtype.kind == "f" else column)
        return Labels(name, codes, names.dtype, names)
    codes, distinct = number_objects(column, name)
    for code, key in enumerate(distinct):
        if is_missing(key):
            raise missing(name, f"position {(codes == code).argmax()}")
    try:
        names, table = np.unique(np.fromiter(distinct, object), return_inverse=True)
    except TypeError:
        raise TypeError(f"{name} mixes keys that cannot be sorted together, such as numbers and strings.") from None
    return Labels(name, look_up(table, codes), names.dtype, names)


def key_columns(groups: ArrayLike, name: str = "groups") -> dict[str, Labels]:
    """From one column, a list or dict of columns, or a table."""
    columns = list(groups.items()) if isinstance(groups, Mapping) else named_columns(groups)
    if columns is None:
        if isinstance(groups, np.ndarray) and groups.ndim == 2:
            groups = list(groups.T)
        several = (
            isinstance(groups, list | tuple) and groups and np.ndim(groups[0]) > 0 and not isinstance(groups[0], tuple)
        )
        listed = groups if several else [groups]
        defaults = [f"group_{i}" for i in range(len(listed))] if len(listed) > 1 else ["group"]
        names = [getattr(column, "name", None) or default for column, default in zip(listed, defaults, strict=True)]
        columns = list(zip(names if len(set(names)) == len(names) else defaults, listed, strict=True))
    if not columns:
        raise ValueError(f"{name} has no key column.")
    if len({str(key) for key, _ in columns}) < len(columns):
        raise ValueError(f"The columns of {name} need different names; got {[key for key, _ in columns]}.")
    return {str(key): _key_labels(column, name if len(columns) == 1 else f"{name}[{key!r}]") for key, column in columns}


class Grouping(NamedTuple):
    """The distinct combinations of some code columns, in sorted order."""

    codes: Array  # each row's group
    keys: list[Array]  # for each column, its code in each group

    @classmethod
    def of(cls, columns: Sequence[Column]) -> "Grouping":
        codes, first = _dense(columns[0])
        keys = [first]
        for column in columns[1:]:
            own_codes, own_keys = _dense(column)
            codes, pairs = _dense(codes.astype(np.int64) * len(own_keys) + own_codes)
            keys = [*(earlier[pairs // len(own_keys)] for earlier in keys), own_keys[pairs % len(own_keys)]]
        return cls(codes, keys)

    def _counts_by_chunk(self) -> tuple[list[slice], Array]:
        chunks = spans(len(self.codes), max(4 * BLOCK_ROWS, 4 * len(self.keys[0])))
        counts = np.zeros((len(chunks), len(self.keys[0])), np.int64)
        for_each(lambda i: kernels.count_codes(code_block(self.codes[chunks[i]]), 0, counts[i]), range(len(chunks)))
        return chunks, counts

    def sizes(self) -> Array:
        return self._counts_by_chunk()[1].sum(axis=0)

    def ordered(self) -> tuple[Array, Array]:
        """The row numbers by group, in their own order within each, and the size of each group. A counting sort."""
        chunks, counts = self._counts_by_chunk()
        sizes, order = counts.sum(axis=0), np.empty(len(self.codes), np.uint32 if len(self.codes) < 2**32 else np.int64)
        cursors = (sizes.cumsum() - sizes) + (counts.cumsum(axis=0) - counts)

        def place(i: int) -> None:
            kernels.place_rows(code_block(self.codes[chunks[i]]), chunks[i].start, cursors[i], order)

        for_each(place, range(len(chunks)))
        return order, sizes


def _dense(column: Column) -> tuple[Array, Array]:
    """Codes from 0 up with no gaps, and the old code of each."""
    low, high = zip(
        *map_tasks(lambda rows: kernels.extremes(code_block(column[rows])), spans(len(column), BLOCK_ROWS)), strict=True
    )
    if max(high) - min(low) > max(4 * len(column), 1 << 16):
        return factorize(np.asarray(column, np.int64))
    distinct = distinct_codes(column)
    if distinct[0] == 0 and distinct[-1] == len(distinct) - 1:
        return np.asarray(column), distinct
    table, codes = np.zeros(distinct[-1] - distinct[0] + 1, np.int32), np.empty(len(column), np.int32)
    table[distinct - distinct[0]] = np.arange(len(distinct))
    for_each(
        lambda rows: codes.__setitem__(rows, look_up(table, column[rows], distinct[0])), spans(len(column), BLOCK_ROWS)
    )
    return codes, distinct
