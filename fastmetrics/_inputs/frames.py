"""Columns and tables of pandas, Polars and Arrow, through their own methods. We never import those libraries.

A layer over them, such as narwhals, costs more than a whole small metric and gives no access to chunks or codes.
"""

import sys
from typing import Any

import numpy as np

Dictionary = tuple[np.ndarray, np.ndarray]  # codes, and the value of each code

_COLUMNS = {
    "pandas": lambda pd: (pd.Series, pd.Index, pd.api.extensions.ExtensionArray),
    "polars": lambda pl: (pl.Series,),
    "pyarrow": lambda pa: (pa.Array, pa.ChunkedArray),
}
_TABLES = {
    "pandas": lambda pd: (pd.DataFrame,),
    "polars": lambda pl: (pl.DataFrame,),
    "pyarrow": lambda pa: (pa.Table, pa.RecordBatch),
}


def missing(name: str, where: str) -> ValueError:
    return ValueError(f"{name} has a missing value at {where}. Drop or fill such rows first.")


def _library(values: Any, kinds: dict) -> str | None:
    for library, types in kinds.items():
        if (module := sys.modules.get(library)) is not None and isinstance(values, types(module)):
            return library
    return None


def named_columns(values: Any) -> list[tuple[Any, Any]] | None:
    """The (name, column) pairs of a table. None for anything else."""
    library = _library(values, _TABLES)
    if library == "pandas":
        return list(values.items())
    if library == "polars":
        return [(column.name, column) for column in values.get_columns()]
    return None if library is None else list(zip(values.column_names, values.columns, strict=True))


def _unwrapped(values: Any, name: str) -> tuple[str | None, Any]:
    """A column's library and the object that holds its data, once that is known to have no nulls."""
    library = _library(values, _COLUMNS)
    if library == "pandas" and not isinstance(values.dtype, np.dtype):  # else a null is a NaN or None, seen later
        values = getattr(values, "array", values)
        if (nulls := values.isna()).any():
            raise missing(name, f"position {nulls.argmax()}")
        if isinstance(values.dtype, sys.modules["pandas"].ArrowDtype):
            return "pyarrow", values.__arrow_array__()
    elif (library == "polars" and values.has_nulls()) or (library == "pyarrow" and values.null_count):
        raise missing(name, f"position {np.asarray(values.is_null()).argmax()}")
    return library, values


def pieces_of(values: Any, name: str) -> list[np.ndarray] | None:
    """A column's chunks, as views if they hold numbers. None for anything else."""
    library, values = _unwrapped(values, name)
    if library == "pandas":
        return [values.to_numpy()]
    if library == "polars":
        return [values.to_numpy()] if values.n_chunks() < 2 else [chunk.to_numpy() for chunk in values.get_chunks()]
    if library == "pyarrow":
        chunks = getattr(values, "chunks", None) or [values]
        return [chunk.to_numpy(zero_copy_only=False) for chunk in chunks]
    return None


def dictionary_of(values: Any, name: str) -> Dictionary | None:
    """A categorical or text column as codes, by its library's own hashing. None for anything else."""
    if (columns := named_columns(values)) is not None:
        return dictionary_of(columns[0][1], name) if len(columns) == 1 else None
    if isinstance(getattr(values, "dtype", None), np.dtype) or _library(values, _COLUMNS) is None or not len(values):
        return None
    library, values = _unwrapped(values, name)
    if library == "pandas":
        if values.dtype.name == "category":
            return values.codes, np.asarray(values.categories)
        return tuple(map(np.asarray, values.factorize())) if values.dtype.kind == "O" else None  # type: ignore[return-value]
    return _polars_dictionary(values) if library == "polars" else _arrow_dictionary(values)


def _polars_dictionary(series: Any) -> Dictionary | None:
    polars = sys.modules["polars"]
    if not isinstance(series.dtype, polars.String | polars.Categorical | polars.Enum):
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
