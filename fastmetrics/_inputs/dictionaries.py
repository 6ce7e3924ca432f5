"""Categorical and text columns of pandas, Polars and Arrow as codes, through each library's own hashing.

narwhals has no access to codes, so this is the one place that knows the three libraries' methods.
"""

import sys

import numpy as np

from .columns import ArrayLike, from_library, missing

Dictionary = tuple[np.ndarray, np.ndarray]  # codes, and the value of each code


def _from_pandas(values: ArrayLike, name: str) -> Dictionary | None:
    dtype = values.dtype
    if isinstance(dtype, np.dtype) or dtype.kind not in "OUS":
        return None
    array: ArrayLike = getattr(values, "array", values)
    codes, entries = (array.codes, array.categories) if dtype.name == "category" else array.factorize()
    if len(codes) and codes.min() < 0:
        raise missing(name, f"position {codes.argmin()}")
    return codes, np.asarray(entries)


def _from_polars(series: ArrayLike, name: str) -> Dictionary | None:
    polars = sys.modules["polars"]
    if not isinstance(series.dtype, polars.String | polars.Categorical | polars.Enum):
        return None
    if series.has_nulls():
        from_library(series, name)
    if not isinstance(series.dtype, polars.Enum):
        series = series.cast(polars.Enum(series.unique().cast(polars.String)))
    return series.to_physical().to_numpy(), series.dtype.categories.to_numpy()


def _from_arrow(array: ArrayLike, name: str) -> Dictionary | None:
    if not str(array.type).removeprefix("large_").startswith(("string", "binary", "dictionary")):
        return None
    if array.null_count:
        from_library(array, name)
    array = array.dictionary_encode()
    if hasattr(array, "chunks"):
        array = array.combine_chunks()
    return array.indices.to_numpy(), array.dictionary.to_numpy(zero_copy_only=False)


def dictionary_of(values: ArrayLike, name: str) -> Dictionary | None:
    """None for every other kind of input."""
    library = type(values).__module__.partition(".")[0]
    if library not in ("pandas", "polars", "pyarrow") or not hasattr(values, "__len__") or not len(values):
        return None
    if hasattr(type(values), "columns"):  # a table
        if values.shape[1] != 1:
            return None
        import narwhals as nw

        values = next(nw.from_native(values, eager_only=True).iter_columns()).to_native()
    return {"pandas": _from_pandas, "polars": _from_polars, "pyarrow": _from_arrow}[library](values, name)
