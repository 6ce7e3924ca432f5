"""Any container becomes a `Column`, without a copy; kernels get it a block at a time, in one of a few types."""

import bisect
import functools
import itertools
import math
import numbers as abstract
import sys
from collections.abc import Callable
from decimal import Decimal
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import DTypeLike

from .._kernels.codes import take
from .._runtime.threads import for_each, spans
from .frames import is_column, missing, named_columns, pieces_of
from .lists import plain_numbers

ArrayLike: TypeAlias = Any  # lists, arrays, tensors and dataframe columns have no common type

FLOAT32, FLOAT64, INT64, UINT64 = map(np.dtype, (np.float32, np.float64, np.int64, np.uint64))
EVERYTHING = slice(None)
_WORTH_VIEWING = 1 << 16  # rows; fewer are quicker to copy than to read piece by piece
_TAKEN = (FLOAT64, FLOAT32, np.dtype(np.int8))


class LazyColumn:
    """Rows that NumPy cannot view as they are, converted a slice at a time: chunked Arrow data, bfloat16, codes."""

    def __init__(self, shape: tuple[int, ...], read: Callable[[slice], np.ndarray]) -> None:
        self.shape, self.ndim, self._read = shape, len(shape), read
        self.dtype = read(slice(0, 1)).dtype

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, rows: slice) -> np.ndarray:
        return self._read(rows)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> np.ndarray:
        return np.asarray(self._read(EVERYTHING), dtype)


Column: TypeAlias = np.ndarray | LazyColumn


def mapped(column: Column, convert: Callable[[np.ndarray], np.ndarray]) -> LazyColumn:
    """`convert(column)` for a row-wise function, never held whole."""
    return LazyColumn((len(column), *convert(column[:1]).shape[1:]), lambda rows: convert(column[rows]))


def position(index: int, shape: tuple[int, ...]) -> str:
    """Describe a flat index for an error message."""
    where = tuple(int(i) for i in np.unravel_index(index, shape))
    return f"position {where[0] if len(where) == 1 else where}"


def is_sparse(values: ArrayLike) -> bool:
    return _is_sparse(values.__class__)


@functools.lru_cache(maxsize=256)
def _is_sparse(kind: type) -> bool:
    sparse = sys.modules.get("scipy.sparse")  # whoever holds such a matrix has imported it
    return sparse is not None and issubclass(kind, (sparse.sparray, sparse.spmatrix))


def _from_tensor(tensor: Any, name: str) -> Column:
    if not tensor.is_cpu:
        raise TypeError(f"{name} is a tensor on {tensor.device}. Move it with .cpu() first.")
    tensor = tensor.detach() if tensor.requires_grad else tensor
    dtype = tensor.dtype
    if dtype.itemsize < 4 and dtype.is_floating_point and tensor.ndim and str(dtype) != "torch.float16":
        return LazyColumn(tuple(tensor.shape), lambda rows: tensor[rows].float().numpy())  # NumPy has no bfloat16
    return tensor.numpy() if tensor.ndim else np.empty(())


def _joined(pieces: list[np.ndarray]) -> Column:
    if sum(map(len, pieces)) <= _WORTH_VIEWING or pieces[0].dtype.kind not in "biuf":
        return np.concatenate(pieces)
    starts = list(itertools.accumulate(map(len, pieces), initial=0))

    def read(rows: slice) -> np.ndarray:
        start, stop, _ = rows.indices(starts[-1])
        first = min(bisect.bisect_right(starts, start), len(pieces)) - 1
        touched = range(first, max(bisect.bisect_left(starts, stop), first + 1))
        parts = [pieces[i][max(start - starts[i], 0) : stop - starts[i]] for i in touched]
        return parts[0] if len(parts) == 1 else np.concatenate(parts)

    return LazyColumn((starts[-1], *pieces[0].shape[1:]), read)


def _from_table(named: list[tuple[Any, Any]], name: str) -> Column:
    columns = [as_column(column, f"Column {key!r} of {name}") for key, column in named]
    if len(columns) == 1:
        return columns[0] if columns[0].ndim > 1 else mapped(columns[0], lambda rows: rows[:, None])
    if not columns:
        return np.empty((0, 0))
    numeric = all(column.dtype.kind in "biuf" for column in columns)

    def read(rows: slice) -> np.ndarray:
        return np.array([column[rows] for column in columns], None if numeric else object).T

    size = len(columns[0])
    return LazyColumn((size, len(columns)), read) if numeric and size > _WORTH_VIEWING else read(EVERYTHING)


def as_column(values: ArrayLike, name: str) -> Column:
    """View `values` as an array of at least one dimension and any dtype. Nulls and masked entries are refused."""
    column: Column
    if type(values) is np.ndarray or isinstance(values, LazyColumn):
        column = values
    elif is_column(values):
        pieces = pieces_of(values, name)
        column = pieces[0] if len(pieces) == 1 else _joined(pieces)
    elif isinstance(values, np.ndarray):
        if np.ma.is_masked(values):
            where = position(int(np.ma.getmaskarray(values).argmax()), values.shape)
            raise ValueError(f"{name} has a masked entry at {where}. Drop or fill such rows first.")
        column = np.asarray(values)
    elif isinstance(values, list | tuple):
        column = _from_sequence(values, name)
    elif hasattr(type(values), "detach"):
        column = _from_tensor(values, name)
    elif is_sparse(values):
        raise TypeError(f"{name} cannot be a sparse matrix here. Pass {name}.toarray().")
    elif not _one_numpy_dtype(values) and (named := named_columns(values)) is not None:
        column = _from_table(named, name)
    else:
        column = np.asarray(values)
    if column.ndim == 0:
        raise TypeError(f"{name} must be an array, a list or a column; got {type(values).__name__}.")
    return column


def _one_numpy_dtype(table: Any) -> bool:
    """Whether it is a pandas table that NumPy can view, as it often can."""
    dtypes = set(table.dtypes.tolist()) if hasattr(type(table), "iloc") else set()
    return len(dtypes) == 1 and isinstance(dtypes.pop(), np.dtype)


def _hides_more_than_values(kind: type) -> bool:
    """A mask, which NumPy would drop, or a tensor's gradient, at which it would fail."""
    return hasattr(kind, "detach") or (hasattr(kind, "mask") and issubclass(kind, np.ndarray))


def _from_sequence(values: list | tuple, name: str) -> np.ndarray:
    if values and (plain := plain_numbers(values)) is not None:
        return plain
    if hiding := set(filter(_hides_more_than_values, set(map(type, values)))):
        values = [
            np.asarray(as_column(row[None], f"{name}[{i}]"))[0] if type(row) in hiding else row
            for i, row in enumerate(values)
        ]
    try:
        if values and isinstance(values[0], str):
            return np.array(values, object)
        array = np.asarray(values)
    except ValueError:
        raise ValueError(f"{name} is ragged: its rows differ in length.") from None
    # NumPy turns [1, "a"] into text and rounds [2**63, -1] to floats. Objects keep what the user wrote.
    kind = array.dtype.kind
    return np.array(values, object) if kind in "US" or (kind == "f" and (abs(array) >= 2.0**53).any()) else array


def is_missing(item: object) -> bool:
    if isinstance(item, Decimal):
        return item.is_nan()
    return item is None or type(item).__name__ in ("NAType", "NaTType") or (isinstance(item, float) and item != item)


def _from_objects(objects: np.ndarray, name: str) -> np.ndarray:
    items = objects.ravel().tolist()
    kinds = set(map(type, items))
    if kinds and kinds <= {np.ndarray, list}:  # a dataframe column with a vector in each row
        return np.asarray(numbers(items, name))
    if wrong := {kind for kind in kinds if not issubclass(kind, abstract.Real | Decimal | np.bool_)}:
        index = next(i for i, item in enumerate(items) if type(item) in wrong)
        if is_missing(items[index]):
            raise missing(name, position(index, objects.shape))
        raise TypeError(f"{name} must hold numbers, but has {items[index]!r} at {position(index, objects.shape)}.")
    if whole := items and all(issubclass(kind, abstract.Integral) for kind in kinds):
        for exact in (np.int64, np.uint64):
            if np.iinfo(exact).min <= min(items) and max(items) <= np.iinfo(exact).max:
                return objects.astype(exact)
    try:
        rounded = objects.astype(np.float64)
    except OverflowError:
        index = next(i for i, item in enumerate(items) if abs(item) > sys.float_info.max)
        raise ValueError(f"{name} has a number too large for float64 at {position(index, objects.shape)}.") from None
    if whole and len(np.unique(rounded)) < len(set(items)):
        raise ValueError(
            f"{name} has integers beyond 64 bits that float64 cannot tell apart. Subtract an offset first."
        )
    return rounded


def numbers(values: ArrayLike, name: str) -> Column:
    """`as_column` for bools, integers and floats. Whether they are finite is for the kernels to see."""
    column = as_column(values, name)
    if column.dtype.kind in "biuf":
        return column
    if column.dtype.kind == "O":
        return _from_objects(np.asarray(column), name)
    raise TypeError(f"{name} must hold real numbers; its dtype is {column.dtype}.")


def squeezed(column: Column) -> Column:
    """An (n, 1) column as (n,); any other as it is."""
    return column_at(column, 0) if column.ndim == 2 and column.shape[1] == 1 else column


def vector(values: ArrayLike, name: str) -> Column:
    """`numbers`, one per row."""
    column = numbers(values, name)
    if column.ndim != 1 and (column := squeezed(column)).ndim != 1:
        raise ValueError(f"{name} must hold one number per row; its shape is {column.shape}.")
    return column


def width(column: Column) -> int:
    """How many values each row holds."""
    return math.prod(column.shape[1:])


def frozen(array: np.ndarray, dtype: DTypeLike | None = None) -> np.ndarray:
    """A read-only, contiguous, aligned view or copy, so that a kernel is compiled once per dtype."""
    view = np.ascontiguousarray(array, dtype).view()
    if not view.flags.aligned:
        view = view.copy()
    view.setflags(write=False)
    return view


def floats(array: np.ndarray) -> np.ndarray:
    """`frozen` as float32 if it is a float that narrow, else as float64. Kernels widen what they read."""
    dtype = array.dtype
    return frozen(array, FLOAT32 if dtype.itemsize <= 4 and dtype.kind == "f" else FLOAT64)


def pick(column: Column, rows: slice | np.ndarray) -> np.ndarray:
    """Some rows of a column. For a lazy one, an index array must be sorted."""
    if isinstance(rows, slice):
        return column[rows]
    step = max((1 << 18) // width(column), 1)
    if isinstance(column, np.ndarray):
        if len(rows) <= step:
            if (
                rows.dtype == np.uint32
                and column.ndim == 1
                and column.dtype in _TAKEN
                and column.flags.c_contiguous
                and column.flags.aligned
            ):
                take(frozen(column), rows, picked := np.empty(len(rows), column.dtype))  # rows of a group, far apart
                return picked
            return column.take(rows, axis=0) if column.flags.c_contiguous else column[rows]
        picked = np.empty((len(rows), *column.shape[1:]), column.dtype)
        for_each(lambda some: picked.__setitem__(some, pick(column, rows[some])), spans(len(rows), step))
        return picked
    cuts = np.searchsorted(rows, np.arange(0, len(column) + step, step))
    pieces = [column[i * step : (i + 1) * step][rows[cuts[i] : cuts[i + 1]] - i * step] for i in range(len(cuts) - 1)]
    return np.concatenate(pieces)


def column_at(matrix: Column, index: int) -> Column:
    return matrix[:, index] if isinstance(matrix, np.ndarray) else mapped(matrix, lambda rows: rows[:, index])
