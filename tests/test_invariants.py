"""What must hold for every metric."""

import functools
import inspect
import pickle
import warnings

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import scipy.sparse
import sklearn
import sklearn.metrics
from hypothesis import given, settings
from hypothesis import strategies as st

import fastmetrics as fm
from fastmetrics._plan import unwrapped
from fastmetrics._selection import Selection

from . import registry
from .registry import CASES, assert_same, weights

every_case = pytest.mark.parametrize("case", CASES, ids=str)
seeds = st.integers(0, 2**32)
needs_sklearn_1_10 = pytest.mark.skipif(
    tuple(map(int, sklearn.__version__.split(".")[:2])) < (1, 10), reason="compares with scikit-learn 1.10"
)
LARGE = 300_001  # several chunks, and past the size from which scores are dealt into buckets
PER_ROW = [case for case in CASES if case.options.get("samplewise")]


def test_registry_has_every_metric_of_rows():
    declared = {name for name in fm.__all__ if unwrapped(getattr(fm, name), {})[0]}
    assert declared - {case.name for case in CASES} == {"perplexity", "token_perplexity"}  # other arguments


def scikit_learn(case, y_true, y_pred, sample_weight):
    options = dict(case.options)
    if case.name == "average_precision_score":
        options.pop("labels", None)
    if case.name == "precision_recall_fscore_support":
        options["average"] = None
    if sample_weight is not None:
        options["sample_weight"] = sample_weight
    return getattr(sklearn.metrics, case.name)(y_true, y_pred, **options)


OUR_OWN = ("specificity_score", "false_positive_rate", "gaussian_log_likelihood", "expected_calibration_error")
SHARED = [c for c in CASES if c.name not in OUR_OWN and "macro_harmonic" not in str(c)]


def weights_for(case, rng, n):
    return weights(rng, n) if case.weighted and case.options.get("multi_class") != "ovo" else None


@needs_sklearn_1_10
@pytest.mark.parametrize("case", SHARED, ids=str)
@settings(max_examples=8)
@given(seed=seeds, n=st.integers(4, 60), weighted=st.booleans())
def test_agrees_with_scikit_learn(case, seed, n, weighted):
    rng = np.random.default_rng(seed)
    data = case.data(rng, n)
    sample_weight = weights_for(case, rng, n) if weighted else None
    if sample_weight is not None:
        sample_weight += 0.125 * (n < 30)  # a class with no weight at all is a matter of its own
    with warnings.catch_warnings(action="ignore"):
        assert_same(case(*data, sample_weight), scikit_learn(case, *data, sample_weight), rtol=1e-9, atol=1e-12)


@needs_sklearn_1_10
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("case", [c for c in SHARED if c.data.__name__ in ("binary_scores", "amounts")], ids=str)
def test_agrees_with_scikit_learn_on_many_rows(case, weighted, rng):
    data = case.data(rng, LARGE)
    sample_weight = weights_for(case, rng, LARGE) if weighted else None
    assert_same(case(*data, sample_weight), scikit_learn(case, *data, sample_weight), rtol=1e-10)


@every_case
def test_row_order_does_not_matter(case, rng):
    data, order = case.data(rng, 200), rng.permutation(200)
    shuffled = case(*(column[order] for column in data))
    assert_same(shuffled, case(*data)[order] if case in PER_ROW else case(*data))


@pytest.mark.parametrize("case", [c for c in CASES if c.weighted and c not in PER_ROW], ids=str)
def test_whole_weights_are_repeats(case, rng):
    data, repeats = case.data(rng, 200), rng.integers(0, 4, 200)
    assert_same(case(*data, repeats), case(*(np.repeat(column, repeats, axis=0) for column in data)))


@pytest.mark.parametrize("scale", [1e-200, 1e200])
@pytest.mark.parametrize("case", [c for c in CASES if c.weighted and c.scalar and "likelihood" not in c.name], ids=str)
def test_scale_of_weights_does_not_matter(case, scale, rng):
    data, sample_weight = case.data(rng, 100), weights(rng, 100)
    assert_same(case(*data, sample_weight * scale), case(*data, sample_weight))


@every_case
def test_many_rows_equal_few_with_weights_on_any_threads(case, rng, threads):
    """The chunked and threaded paths against the plain one."""
    data, index = case.data(rng, 3000), rng.integers(0, 3000, LARGE if case.data(rng, 1)[1].ndim == 1 else 70_001)
    results = []
    for count in (1, 3):
        threads(count)
        results.append(case(*(column[index] for column in data)))
    assert_same(*results, rtol=0, atol=0)
    if case in PER_ROW:
        assert_same(results[0], case(*data)[index])
    elif case.weighted:
        assert_same(results[0], case(*data, np.bincount(index, minlength=3000)))


def _chunked_arrow(column):
    return pa.chunked_array(np.array_split(column, 3))


def _unaligned(column):
    return np.frombuffer(b"." + column.tobytes(), column.dtype, offset=1).reshape(column.shape)


VECTORS = [
    np.ndarray.tolist,
    lambda x: x.astype(x.dtype.newbyteorder()),
    lambda x: x.astype(object),
    lambda x: np.repeat(x, 2, axis=0)[::-2][::-1],
    lambda x: np.ma.array(x),
    _unaligned,
    lambda x: x[:, None],
    lambda x: pd.Series(x, index=np.arange(len(x))[::-1]),
    lambda x: pd.Series(x).convert_dtypes(),
    lambda x: pd.Series(x).convert_dtypes(dtype_backend="pyarrow"),
    lambda x: pd.Series(x, dtype="category"),
    pd.DataFrame,
    pd.Index,
    pl.Series,
    lambda x: pl.DataFrame({"x": x}),
    pa.array,
    _chunked_arrow,
]
MATRICES = [
    *VECTORS[:6],
    np.asfortranarray,
    pd.DataFrame,
    lambda x: pd.DataFrame(x).convert_dtypes(),
    pl.DataFrame,
    lambda x: pa.table({str(i): _chunked_arrow(column) for i, column in enumerate(x.T)}),
]


@every_case
def test_container_does_not_matter(case, rng):
    data, sample_weight = case.data(rng, 40), weights(rng, 40) + 1 if case.weighted else None
    want = case(*data, sample_weight)
    for i in range(len(VECTORS)):
        held = [
            None if x is None else (kinds := VECTORS if x.ndim == 1 else MATRICES)[(i + j) % len(kinds)](x)
            for j, x in enumerate((*data, sample_weight))
        ]
        assert_same(case(*held), want)


@every_case
def test_dtype_does_not_matter(case, rng):
    truth, prediction = case.data(rng, 60)
    for whole, fractional in [(np.uint8, np.float32), (np.float32, np.float16), (np.uint64, np.float32)]:
        narrow = [x.astype(whole if x.dtype.kind == "i" else fractional) for x in (truth, prediction)]
        wide = [y.astype(x.dtype) for x, y in zip((truth, prediction), narrow, strict=True)]
        got, want = case(*narrow), case(*wide)
        assert_same(*(tuple(r.values()) if isinstance(r, dict) else r for r in (got, want)))


@pytest.mark.parametrize("case", [c for c in CASES if "indicators" in str(c) or "label_scores" in str(c)], ids=str)
@pytest.mark.parametrize("kind", [scipy.sparse.csr_array, scipy.sparse.csc_matrix, scipy.sparse.coo_array])
def test_sparse_equals_dense(case, kind, rng):
    (truth, prediction), sample_weight = case.data(rng, 80), weights(rng, 80)
    want = case(truth, prediction, sample_weight)
    assert_same(case(kind(truth), prediction, sample_weight), want)
    if case.data is registry.indicators:
        assert_same(case(kind(truth), kind(prediction), sample_weight), want)


RENAMINGS = {
    "far apart": np.array([-(2**62), -5, 10**12, 2**62, 0, 0, 0, 2**62 + 1]),
    "beyond int64": np.array([3, 2**63, 2**63 + 1, 2**63 + 2, 0, 0, 0, 2**64 - 1], np.uint64),
    "huge floats": np.array([-1e300, 0.0, 1e19, 1e300, 0, 0, 0, 1e301]),
    "text": np.array(["ant", "bee", "cat", "dög", "", "", "", "eel"]),
}
TEXT_HOLDERS = [
    np.ndarray.tolist,
    lambda x: x.astype(object),
    lambda x: x.astype("T"),
    lambda x: pd.Series(x, dtype="string"),
    lambda x: pd.Categorical(x, ["dög", "unused", "bee", "cat", "ant"]),
    pl.Series,
    lambda x: pl.Series(x, dtype=pl.Categorical),
    lambda x: pl.Series(x, dtype=pl.Enum(["dög", "unused", "bee", "cat", "ant"])),
    _chunked_arrow,
    lambda x: pa.chunked_array([pa.array(part).dictionary_encode() for part in np.array_split(x, 3)]),
]
LABELLED = [
    c
    for c in CASES
    if c.data.__name__.startswith(("binary_", "class_")) and c.name != "classification_report"  # it prints the names
]


@pytest.mark.parametrize("renaming", RENAMINGS)
@pytest.mark.parametrize("case", LABELLED, ids=str)
def test_names_of_classes_do_not_matter(case, renaming, rng):
    (truth, prediction), names = case.data(rng, 50), RENAMINGS[renaming]
    options = dict(case.options)
    if "labels" in options:
        options["labels"] = names[options["labels"]]
    if case.data.__name__.startswith("binary") and "pos_label" in inspect.signature(case.function).parameters:
        options["pos_label"] = names[1]
    holders = [np.asarray, *(TEXT_HOLDERS if renaming == "text" else [np.ndarray.tolist])]
    for first, second in zip(holders, holders[::-1], strict=True):
        predicted = second(names[prediction]) if prediction.dtype.kind == "i" else prediction
        assert_same(case.function(first(names[truth]), predicted, **options), case(truth, prediction))


@every_case
@settings(max_examples=5)
@given(seed=seeds, cuts=st.lists(st.integers(1, 79), max_size=5, unique=True), weighted=st.booleans())
def test_any_split_merged_equals_one_call(case, seed, cuts, weighted):
    rng = np.random.default_rng(seed)
    columns = [*case.data(rng, 80), *[weights(rng, 80) + (rng.random(80) < 0.5)] * (weighted and case.weighted)]
    selection = Selection(case.metric, {})
    summaries = []
    for part in zip(*(np.split(column, sorted(cuts)) for column in columns), strict=True):
        ((keys, rows),) = selection.prepare(*part).items()
        summaries.append(pickle.loads(pickle.dumps(rows.summarize().settled())))
    merged = functools.reduce(lambda a, b: a.merge(b), summaries)
    assert_same(selection.finish({keys: merged})[case.name], case(*columns))


@every_case
def test_input_is_not_changed(case, rng):
    data = case.data(rng, 100)
    copies = [column.copy() for column in data]
    case(*data)
    assert all(np.array_equal(*pair) and pair[0].flags.writeable for pair in zip(data, copies, strict=True))
