"""The ways in which users hold an array. A form that does not suit an array leaves it as it is."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa


def _typed(whole, real):
    def hold(x):
        wanted = whole if x.dtype.kind == "i" else real
        return x.astype(wanted) if x.dtype.kind != "i" or np.array_equal(x.astype(wanted), x) else x

    return hold


def _held_by(column, table):
    return lambda x: column(x) if x.ndim == 1 else table(x) if x.ndim == 2 and x.shape[1] <= 10 else x


def _tensor(x):
    import torch

    return torch.from_numpy(x)


_pandas = _held_by(pd.Series, pd.DataFrame)

FORMS = {
    "plain": np.asarray,
    "float32, uint8": _typed(np.uint8, np.float32),
    "float16, bool": _typed(bool, np.float16),
    "float labels": _typed(np.float64, np.float64),
    "big-endian": _typed(">i4", ">f8"),
    "strided": lambda x: np.repeat(x, 2, axis=0)[::2],
    "lists": np.ndarray.tolist,
    "pandas": _pandas,
    "pandas nullable": _held_by(lambda x: pd.Series(x).convert_dtypes(), lambda x: pd.DataFrame(x).convert_dtypes()),
    "pandas categorical": lambda x: pd.Series(x, dtype="category") if x.ndim == 1 and x.dtype.kind == "i" else x,
    "Polars": _held_by(pl.Series, pl.DataFrame),
    "Arrow chunks": _held_by(lambda x: pa.chunked_array(np.array_split(x, 3)), np.asfortranarray),
    "torch": _tensor,
}
