import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal

import fastmetrics as fm

ROWS = np.array([[100.0, 3, 1, 4], [-100, 5, 9, 2], [6, 5, 3, 5]])
RAGGED = [[1.0, 2, 4], [3.0], [2.0, 7]]
GOOD = [1.0, 2, 3]


@pytest.mark.parametrize(
    "hold",
    [
        np.ndarray.tolist,
        np.int8,
        np.float16,
        np.float32,
        lambda values: values.astype(">f8"),
        lambda values: values.astype(object),
        lambda values: np.repeat(values, 2, axis=-1)[..., ::2],
        lambda values: values[..., None],
        lambda values: (pd.Series if values.ndim == 1 else pd.DataFrame)(values, dtype="Int64"),
        lambda values: (pl.Series if values.ndim == 1 else pl.DataFrame)(values),
        lambda values: pa.array(values.tolist()),
    ],
)
def test_values_decide(hold):
    for function in (fm.dtw, fm.dtw_path, fm.dtw_search):
        np.testing.assert_equal(function(hold(ROWS[0]), hold(ROWS[1])), function(ROWS[0], ROWS[1]))
    for function in (fm.dtw_matrix, fm.dtw_neighbors, fm.dtw_barycenter):
        np.testing.assert_equal(function(hold(ROWS)), function(ROWS))


@pytest.mark.parametrize("hold", [tuple, pd.Series, pl.Series, pa.array, lambda rows: np.array(rows, object)])
def test_ragged_containers(hold):
    assert_array_equal(fm.dtw_matrix(hold(RAGGED)), [[fm.dtw(x, y) for y in RAGGED] for x in RAGGED])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: fm.dtw(GOOD, [1, np.nan]), "y must be finite, but has NaN at position 1. Padding is not needed"),
        (lambda: fm.dtw([[1, 2], [3, np.inf]], [[1, 2]]), r"x must be finite, but has inf at position \(1, 1\)"),
        (lambda: fm.dtw_matrix([GOOD, [1, np.nan]]), r"X\[1\] must be finite, but has NaN at position 1"),
        (lambda: fm.dtw_search(GOOD, [*GOOD, np.nan]), "series must be finite, but has NaN at position 3"),
        (lambda: fm.dtw(np.ma.array(GOOD, mask=[0, 1, 0]), GOOD), "masked"),
        (lambda: fm.dtw([], GOOD), "x is empty"),
        (lambda: fm.dtw_matrix([]), "X is empty"),
        (lambda: fm.dtw_matrix([GOOD, []]), r"X\[1\] is empty"),
        (lambda: fm.dtw_matrix(np.ones((2, 0))), r"X\[0\] is empty"),
        (lambda: fm.dtw_matrix(GOOD), r"as \[series\]"),
        (lambda: fm.dtw(["a"], GOOD), "must hold numbers"),
        (lambda: fm.dtw(np.ones((3, 2)), np.ones((3, 3))), r"\(time, channels\)"),
        (lambda: fm.dtw_matrix([np.ones((3, 2)), GOOD]), r"\(time, channels\)"),
        (lambda: fm.dtw(GOOD, GOOD, window=1.0), "integer radius"),
        (lambda: fm.dtw(GOOD, GOOD, window=[1]), "window must be an integer"),
        (lambda: fm.dtw(GOOD, GOOD, window=-1), "window must be at least 0"),
        (lambda: fm.dtw(GOOD, GOOD, itakura=0.5), "itakura must lie in"),
        (lambda: fm.dtw([0, 1], range(7), itakura=2), "no admissible path"),
        (lambda: fm.dtw(GOOD, GOOD, cost="l2"), "cost must be one of"),
        (lambda: fm.dtw(GOOD, GOOD, penalty=-1), "penalty must lie in"),
        (lambda: fm.dtw(GOOD, GOOD, max_distance=np.nan), "max_distance must lie in"),
        (lambda: fm.dtw_matrix(ROWS, ROWS, condensed=True), "Y must be left out"),
        (lambda: fm.dtw_matrix(ROWS, dtype=int), "dtype must be"),
        (lambda: fm.dtw_matrix(ROWS, out=np.empty((3, 2))), "out must have shape"),
        (lambda: fm.dtw_matrix(np.zeros((3_000_000, 1))), "GB.*memory map"),
        (lambda: fm.dtw_paired(ROWS, ROWS[:2]), "must pair up"),
        (lambda: fm.dtw_neighbors(ROWS, k=3), "only 2 candidates"),
        (lambda: fm.dtw_search(GOOD, GOOD[:2]), "query has 3 points"),
        (lambda: fm.dtw_search(GOOD, GOOD, elastic=True), "needs normalize=False"),
        (lambda: fm.dtw_search(GOOD, GOOD, elastic=True, normalize=False, window=1), "takes no window"),
        (lambda: fm.dtw_barycenter(ROWS, weights=[0, 0, 0]), "all be zero"),
        (lambda: fm.dtw_barycenter(ROWS, weights=[1, -1, 1]), "must not be negative"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call()


def test_progress_bar(capsys):
    fm.dtw_matrix(ROWS, progress=True)
    assert "100%" in capsys.readouterr().err


def test_tensors():
    torch = pytest.importorskip("torch")
    rows = torch.tensor(ROWS, dtype=torch.bfloat16, requires_grad=True)
    for function in (fm.dtw, fm.dtw_path, fm.dtw_search):
        np.testing.assert_equal(function(rows[0], rows[1]), function(ROWS[0], ROWS[1]))
    assert_array_equal(fm.dtw_matrix(rows, list(rows)), fm.dtw_matrix(ROWS))
    nested = torch.nested.nested_tensor([torch.tensor(row) for row in RAGGED], layout=torch.jagged)
    assert_array_equal(fm.dtw_matrix(nested), fm.dtw_matrix(RAGGED))
