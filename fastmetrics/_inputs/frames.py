"""Columns and tables of pandas, Polars and Arrow, through their own methods. We never import those libraries.

A layer over them, such as narwhals, costs more than a whole small metric and gives no access to chunks or codes.
"""

import functools
import sys
from typing import Any

import numpy as np

Dictionary = tuple[np.ndarray, np.ndarray]  # codes, and the value of each code


def missing(name: str, where: str) -> ValueError:
    return ValueError(f"{name} has a missing value at {where}. Drop or fill such rows first.")


@functools.lru_cache(maxsize=256)  # asking three libraries takes longer than a small metric
def _libraries(kind: type) -> tuple[str | None, str | None]:
    """The library whose column this type is, and the one whose table it is. Whoever holds one has imported it."""
    pd, pl, pa = map(sys.modules.get, ("pandas", "polars", "pyarrow"))
    for library, types in {
        "pandas": pd and ((pd.Series, pd.Index, pd.api.extensions.ExtensionArray), pd.DataFrame),
        "polars": pl and (pl.Series, pl.DataFrame),
        "pyarrow": pa and ((pa.Array, pa.ChunkedArray), (pa.Table, pa.RecordBatch)),
    }.items():
        if types and issubclass(kind, types):
            return (library, None) if issubclass(kind, types[0]) else (None, library)
    return None, None


def is_column(values: Any) -> bool:
    return _libraries(values.__class__)[0] is not None


def holds_numbers(values: Any) -> bool:
    """Whether it is a column of bools, integers or floats."""
    library = _libraries(values.__class__)[0]
    if library == "pandas":
        return values.dtype.kind in "biuf"
    if library == "polars":
        return type(values.dtype).__name__.startswith(("Bool", "Int", "UInt", "Float"))
    return library is not None and str(values.type).startswith(("bool", "int", "uint", "float", "double"))


def named_columns(values: Any) -> list[tuple[Any, Any]] | None:
    """The (name, column) pairs of a table. None for anything else."""
    library = _libraries(values.__class__)[1]
    if library == "pandas":
        return list(values.items())
    if library == "polars":
        return [(column.name, column) for column in values.get_columns()]
    return None if library is None else list(zip(values.column_names, values.columns, strict=True))


def _unwrapped(values: Any, name: str) -> tuple[str | None, Any]:
    """A column's library and the object that holds its data, once that is known to have no nulls."""
    library = _libraries(values.__class__)[0]
    if library == "pandas" and not isinstance(values.dtype, np.dtype):  # else a null is a NaN or None, seen later
        values = getattr(values, "array", values)
        if np.count_nonzero(nulls := np.asarray(values.isna())):
            raise missing(name, f"position {nulls.argmax()}")
        if isinstance(values.dtype, sys.modules["pandas"].ArrowDtype):
            return "pyarrow", values.__arrow_array__()
    elif (library == "polars" and values.has_nulls()) or (library == "pyarrow" and values.null_count):
        raise missing(name, f"position {np.asarray(values.is_null()).argmax()}")
    return library, values


def pieces_of(column: Any, name: str) -> list[np.ndarray]:
    """A column's chunks, as views if they hold numbers."""
    library, column = _unwrapped(column, name)
    if library == "pandas":
        return [column.to_numpy()]
    if library == "pyarrow":
        return [chunk.to_numpy(zero_copy_only=False) for chunk in getattr(column, "chunks", None) or [column]]
    if type(column.dtype).__name__.endswith("Int128"):  # NumPy has no such type
        return [np.array(column.to_list(), object)]
    return [column.to_numpy()] if column.n_chunks() < 2 else [chunk.to_numpy() for chunk in column.get_chunks()]


def dictionary_of(values: Any, name: str) -> Dictionary | None:
    """A categorical or text column as codes, by its library's own hashing. None for anything else."""
    library = _libraries(values.__class__)[0]
    if library is None:
        columns = named_columns(values)
        return dictionary_of(columns[0][1], name) if columns and len(columns) == 1 else None
    if holds_numbers(values) or (library == "pandas" and isinstance(values.dtype, np.dtype)) or not len(values):
        return None
    library, values = _unwrapped(values, name)
    if library == "pandas":
        if values.dtype.name == "category":
            return values.codes, values.categories.to_numpy()
        return tuple(map(np.asarray, values.factorize())) if values.dtype.kind == "O" else None  # type: ignore[return-value]
    return _polars_dictionary(values) if library == "polars" else _arrow_dictionary(values)


def _polars_dictionary(series: Any) -> Dictionary | None:
    polars = sys.modules["polars"]
    if not isinstance(series.dtype, (polars.String, polars.Categorical, polars.Enum)):
        return None
    if not isinstance(series.dtype, polars.Enum):
        series = series.cast(polars.Enum(series.unique().cast(polars.String)))
    return series.to_physical().to_numpy(), series.dtype.categories.to_numpy()


def _arrow_dictionary(array: Any) -> Dictionary | None:
    if not str(array.type).removeprefix("large_").startswith(("string", "binary", "dictionary")):
        return None
    array = array.dictionary_encode()
    if hasattr(array, "chunks"):
        try:
            array = array.combine_chunks()
        except (ValueError, NotImplementedError):  # the chunks' dictionaries have nulls, or outgrow their index type
            return None
    if array.dictionary.null_count:
        return None
    return array.indices.to_numpy(), array.dictionary.to_numpy(zero_copy_only=False)
