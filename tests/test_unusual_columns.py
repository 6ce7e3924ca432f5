"""Valid columns that few people hold."""

from decimal import Decimal

import numpy as np
import polars as pl
import pyarrow as pa
import pytest

import fastmetrics as fm

from .registry import CASES, assert_same, weights


def loose_bools(column, rng):
    """Any byte but 0 is true. Pillow's one-bit images, for one, have 255."""
    return (column.astype(np.uint8) * rng.integers(1, 256, column.shape, np.uint8)).view(bool)


@pytest.mark.parametrize("case", CASES, ids=str)
def test_true_need_not_be_the_byte_1(case, rng):
    data = case.data(rng, 200)
    loose = [loose_bools(c, rng) if c.dtype.kind != "f" and np.isin(c, (0, 1)).all() else c for c in data]
    if loose[0] is not data[0]:
        for weight in (None, weights(rng, 200))[: 1 + case.weighted]:
            assert_same(case(*loose, weight), case(*data, weight))


def test_loose_bools_beside_matrices_and_as_keys(rng):
    truth, prediction = rng.integers(0, 2, (2, 70_000))
    loose, matrix = loose_bools(truth, rng), rng.dirichlet([1, 1], 70_000)
    for call in (
        lambda y: fm.log_loss(y, matrix),
        lambda y: fm.roc_auc_score(y, matrix[:, 1]),
        lambda y: fm.confusion_matrix(y, 2 * prediction),
        lambda y: fm.by_group(fm.f1_score, prediction, y, groups=y, zero_division=0)["f1_score"],
        lambda y: fm.compare(fm.accuracy_score, y, prediction > 0, truth > 0).difference,
        lambda y: fm.confidence_interval(fm.matthews_corrcoef, y, prediction, rng=0).low,
    ):
        assert_same(call(loose), call(truth))


def test_list_that_starts_with_an_integer():
    assert fm.mean_absolute_error([1, np.array(0.5)], [1, 1]) == 0.25
    with pytest.raises(ValueError, match="ragged"):
        fm.mean_absolute_error([1, np.ones(2)], [1, 1])
    with pytest.raises(ValueError, match=r"y_true .* too large .* position 1"):
        fm.mean_absolute_error([1, 10**400], [1, 1])


@pytest.mark.parametrize("size", [3, 70_001])
def test_lists_whose_last_item_is_of_another_kind(size):
    zeros = np.zeros(size)
    assert fm.max_error([*range(size - 1), size + 0.5], zeros) == size + 0.5
    assert fm.max_error([0.5] * (size - 1) + [-7], zeros) == 7
    assert fm.roc_auc_score([0] * (size - 1) + [1], [2**62] * (size - 1) + [2**62 + 1]) == 1
    with pytest.raises(ValueError, match=f"y_true has a missing value at position {size - 1}"):
        fm.max_error([0.5] * (size - 1) + [None], zeros)


def test_lists_of_rows(rng):
    many = rng.random((2, 30_001, 3))
    assert fm.mean_absolute_error(*many.tolist()) == fm.mean_absolute_error(*many)
    zeros = np.zeros((2, 2))
    with pytest.raises(ValueError, match="y_true is ragged"):  # as many values in all as three rows of two
        fm.mean_absolute_error([[1.0, 2.0], [3.0], [4.0, 5.0, 6.0]], np.zeros((3, 2)))
    for rows in ([[1, 2], (3, 4)], [[1, 2], [3.0, 4]], [[1.0, 2], np.array([3, 4])], ((True, 2), [3, 4])):
        assert fm.mean_absolute_error(rows, zeros, multioutput="raw_values").tolist() == [2, 3]
    for last in ([3], [3, 4, 5], 3, {3, 4}, b"ab"):
        with pytest.raises(ValueError, match="y_true is ragged"):
            fm.mean_absolute_error([[1, 2], last], zeros)
    with pytest.raises(ValueError, match="masked"):
        fm.mean_absolute_error([[1.0, 2.0], np.ma.array([3.0, 4.0], mask=[0, 1])], zeros)


def test_numpy_scalars_among_python_numbers():
    assert fm.max_error([300, np.int8(7), np.float16(6e4), np.float16(6e4)], [0] * 4) == 6e4
    for values in ([1.0, np.complex128(1 + 5j)], [[1.0, 2.0], [3.0, np.complex128(1 + 5j)]]):
        with pytest.raises(TypeError, match="y_true must hold real numbers"):
            fm.mean_absolute_error(values, np.zeros(np.shape(values)))
    for first in (1, 1.0):
        with pytest.raises(ValueError, match=r"y_true\[1\] has a masked entry"):
            fm.mean_absolute_error([first, np.ma.masked], [0, 0])


def test_polars_integers_of_128_bits():
    assert fm.mean_absolute_error(pl.Series([1, 2], dtype=pl.Int128), [1, 1]) == 0.5
    assert fm.accuracy_score(pl.Series([2**100, 2**100 + 1], dtype=pl.Int128), [2**100] * 2) == 0.5


@pytest.mark.parametrize(
    "function", [fm.f1_score, fm.roc_auc_score, fm.roc_curve, fm.log_loss, fm.best_threshold, fm.calibration_table]
)
def test_several_positive_labels(function):
    with pytest.raises(TypeError, match="pos_label must be a single label"):
        function([0, 1], [0.0, 1.0], pos_label=np.array([0, 1]))


def test_decimal_labels_and_keys():
    huge = Decimal(10) ** 30
    assert fm.accuracy_score([huge, Decimal(1)], [10**30, 2]) == 0.5
    assert fm.recall_score([1, 1], [1, 0], labels=[1, huge], average="micro") == 0.5
    with pytest.raises(ValueError, match="groups has a missing value at position 1"):
        fm.by_group(fm.accuracy_score, [1, 0], [1, 0], groups=[Decimal("1.5"), Decimal("NaN")])


def test_arrow_dictionaries_that_do_not_combine():
    names = [[f"{letter}{i}" for i in range(100)] for letter in "ab"]
    narrow = pa.chunked_array([pa.DictionaryArray.from_arrays(np.arange(100, dtype=np.int8), some) for some in names])
    assert fm.accuracy_score(narrow, names[0] + names[1]) == 1
    with_nulls = pa.chunked_array([pa.DictionaryArray.from_arrays([0, 2], [1.5, None, last]) for last in (2.5, 3.5)])
    for groups, counts in ((with_nulls, [2, 1, 1]), (with_nulls.chunk(0), [1, 1])):
        ones = [1] * len(groups)
        assert fm.by_group(fm.accuracy_score, ones, ones, groups=groups)["count"].tolist() == counts
