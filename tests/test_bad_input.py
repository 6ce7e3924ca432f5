"""Each kind of bad input, tried on every metric."""

import inspect

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from .registry import CASES

every_case = pytest.mark.parametrize("case", CASES, ids=str)
ROW = 17


def argument_names(case):
    return list(inspect.signature(case.function).parameters)[:2]


def spoiled(column, value, row=ROW):
    column = column.astype(object if isinstance(value, str | None) else float)
    column[(row, 1) if column.ndim == 2 else row] = value
    return column


def at(name, row=ROW):
    return rf"{name}\b.* position \(?{row}\b"


@every_case
@pytest.mark.parametrize("value", [np.nan, np.inf, -np.inf, None, "text"])
def test_bad_value_is_named_with_its_position(case, value, rng):
    data = case.data(rng, 40)
    for side, name in enumerate(argument_names(case)):
        with pytest.raises((ValueError, TypeError), match=at(name)):
            case(*(spoiled(column, value) if i == side else column for i, column in enumerate(data)))


@every_case
def test_first_bad_value_is_found_among_many_rows(case, rng):
    size = 300_000 if case.data(rng, 1)[1].ndim == 1 else 70_000
    truth, prediction = case.data(rng, size)
    with pytest.raises(ValueError, match=at(argument_names(case)[1], size - 1000)):
        case(truth, spoiled(spoiled(prediction, np.nan, size - 3), np.nan, size - 1000))


@every_case
def test_masked_entry_is_refused(case, rng):
    truth, prediction = case.data(rng, 40)
    with pytest.raises(ValueError, match=at(argument_names(case)[0])):
        case(np.ma.array(truth, mask=np.isnan(spoiled(truth, np.nan))), prediction)


@every_case
@pytest.mark.parametrize("holder", [pd.array, pl.Series, pa.array])
def test_null_is_refused(case, holder, rng):
    truth, prediction = case.data(rng, 40)
    held = (
        holder(spoiled(truth, None).tolist())
        if truth.ndim == 1
        else pd.DataFrame(spoiled(truth, None)).convert_dtypes()
    )
    with pytest.raises(ValueError, match=at(argument_names(case)[0])):
        case(held, prediction)


@every_case
def test_no_rows_unequal_lengths_and_wrong_shapes(case, rng):
    truth, prediction = case.data(rng, 40)
    with pytest.raises(ValueError, match=r"empty|matrix"):
        case(truth[:0], prediction[:0])
    with pytest.raises(ValueError, match=r"40 rows but .* 39"):
        case(truth, prediction[1:])
    with pytest.raises(ValueError, match="shape"):
        case(truth, np.ones((40, 2, 2)))
    with pytest.raises(TypeError, match="must be an array"):
        case(truth, 1.0)
    with pytest.raises(TypeError, match="complex"):
        case(truth, prediction + 0j)


@pytest.mark.parametrize("case", [case for case in CASES if case.weighted], ids=str)
def test_bad_weights(case, rng):
    data = case.data(rng, 40)
    for value in (-1, np.nan, np.inf):
        with pytest.raises(ValueError, match=at("sample_weight")):
            case(*data, spoiled(np.ones(40), value))
    with pytest.raises(ValueError, match="zero for every row"):
        case(*data, np.zeros(40))
    with pytest.raises(ValueError, match="sample_weight has 39"):
        case(*data, np.ones(39))


@pytest.mark.parametrize("case", [case for case in CASES if case.data.__name__.endswith("_labels")], ids=str)
def test_scores_and_mixed_types_are_not_labels(case, rng):
    truth, prediction = case.data(rng, 40)
    with pytest.raises(ValueError, match=f"not scores.* 0.5 at position {ROW}"):
        case(truth, spoiled(prediction, 0.5))
    with pytest.raises(ValueError, match="one type"):
        case(truth, prediction.astype(str))


@pytest.mark.parametrize("case", [c for c in CASES if "labels" in inspect.signature(c.function).parameters], ids=str)
def test_repeated_labels(case, rng):
    with pytest.raises(ValueError, match="repeats 1 at position 2"):
        case.function(*case.data(rng, 40), **case.options | {"labels": [0, 1, 1]})


@pytest.mark.parametrize(
    "case", [c for c in CASES if c.data.__name__ in ("binary_scores", "binary_probabilities")], ids=str
)
def test_third_class_beside_one_score(case, rng):
    truth, prediction = case.data(rng, 300_000)
    truth[-5] = 2
    with pytest.raises(ValueError, match="3 classes"):
        case(truth, prediction)
