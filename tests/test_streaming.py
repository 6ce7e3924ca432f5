"""The accumulator against one call on all the rows, and against scikit-learn."""

import functools
import math
import pickle
import tracemalloc
import warnings

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import metrics as sk

import fastmetrics as fm
from fastmetrics._summaries import running

from . import registry
from .registry import assert_same

AREAS = [fm.roc_auc_score, fm.average_precision_score]


def travelled(total):
    return pickle.loads(pickle.dumps(total))


def fed(total, *columns, size):
    for start in range(0, len(columns[0]), size):
        total.update(*(column[start : start + size] for column in columns))
    return total


def scattered(make, columns, rng, chunks=8):
    """Random chunks, some empty and some without their weights of 1, merged in a random tree of neighbours."""
    cuts = np.sort([0, *rng.integers(0, len(columns[0]) + 1, chunks), 1, 1, len(columns[0])])
    totals = []
    for chunk in zip(*(np.split(column, cuts[1:-1]) for column in columns), strict=True):
        if not totals or rng.random() < 0.6:
            totals.append(make())
        totals[-1].update(*(chunk[:2] if chunk[2:] and (chunk[2] == 1).all() else chunk))
    while len(totals) > 1:
        at = rng.integers(len(totals) - 1)
        other = totals.pop(at + 1)
        totals[at].merge(travelled(other) if rng.random() < 0.6 else other)
    return totals[0]


def rows_for(case, rng, n=120):
    columns = case.data(rng, n)
    if case.weighted and rng.random() < 0.5:
        columns += (np.where(np.arange(n) < n // 3, 1, registry.weights(rng, n)),)
    return columns


@pytest.mark.parametrize("case", registry.CASES, ids=str)
@settings(max_examples=4)
@given(seed=st.integers(0, 2**32))
def test_any_chunking_and_merge_order_equals_one_call(case, seed):
    rng = np.random.default_rng(seed)
    columns = rows_for(case, rng)
    shift = 0 if case.options.get("samplewise") else rng.integers(len(columns[0]))  # that result is in row order
    shuffled = [np.roll(column, shift, axis=0) for column in columns]
    with warnings.catch_warnings(action="ignore", category=fm.UndefinedMetricWarning):
        want = case(*columns)
        total = scattered(lambda: fm.Accumulator(case.metric), shuffled, rng)
        got = total.result()[case.name]
        assert_same(total.bounds()[case.name], (got, got))
    counts = isinstance(want, np.ndarray) and want.dtype.kind == "i"
    assert_same(got, want, *((0, 0) if counts else ()))


@pytest.mark.parametrize("case", [case for case in registry.CASES if case.function in AREAS], ids=str)
@settings(max_examples=8)
@given(seed=st.integers(0, 2**32), max_bins=st.sampled_from([2, 3, 7, 30, 1000]))
def test_bounds_contain_the_exact_value(case, seed, max_bins):
    rng = np.random.default_rng(seed)
    columns = rows_for(case, rng)
    total = scattered(lambda: fm.Accumulator(case.metric, max_bins=max_bins), columns, rng)
    (low, high), want = total.bounds()[case.name], case(*columns)
    assert np.all((low <= want) & (want <= high))
    assert_same(total.result()[case.name], (low + high) / 2, atol=1e-12)
    if max_bins == 1000:
        assert np.all(high - low < 1e-11)


@settings(max_examples=300)
@given(seed=st.integers(0, 2**32), max_bins=st.integers(2, 6), scores=st.integers(3, 12))
def test_bounds_hold_when_bins_part_tied_scores(seed, max_bins, scores):
    rng = np.random.default_rng(seed)
    y = rng.permutation(np.append([0, 1], rng.random(25) < rng.random()))
    columns = y, rng.integers(0, scores, len(y)), rng.lognormal(0, 2, len(y))
    bounds = travelled(scattered(lambda: fm.Accumulator(AREAS, max_bins=max_bins), columns, rng)).bounds()
    for name, (low, high) in bounds.items():
        assert low <= getattr(sk, name)(*columns[:2], sample_weight=columns[2]) <= high


def fraud(rng, n, drift=0.0):
    y = rng.random(n) < 0.005
    return y, 1 / (1 + np.exp(7 - rng.normal(1.56 * y + drift * np.linspace(-1, 1, n))))


@pytest.mark.parametrize(("drift", "workers"), [(0, 1), (4, 1), (0, 32), (4, 32)])
def test_bins_follow_small_and_drifting_scores(rng, drift, workers):
    y, score = fraud(rng, 3_200_000, drift)
    totals = [
        travelled(fed(fm.Accumulator(AREAS, max_bins=65_536), *part, size=50_000))
        for part in zip(np.split(y, workers), np.split(score, workers), strict=True)
    ]
    while len(totals) > 1:
        totals = [*totals[2:], totals[0].merge(totals[1])]
    for function, (low, high), width in zip(AREAS, totals[0].bounds().values(), (1e-4, 2e-3), strict=True):
        assert low < function(y, score) < high < low + width
    assert len(pickle.dumps(totals[0])) < 100 * 65_536


@pytest.mark.parametrize("drift", [0, 1, 4, 20])
def test_bounds_stay_tight_over_many_binnings(rng, drift):
    y, score = fraud(rng, 2_000_000, drift)
    low, high = fed(fm.Accumulator(AREAS[0], max_bins=256), y, score, size=5000).bounds()["roc_auc_score"]
    assert low < fm.roc_auc_score(y, score) < high < low + 1e-4 * 65_536 / 256


def test_a_frequent_score_is_not_blurred(rng):
    y, score = fraud(rng, 200_000)
    score[::2] = np.median(score)
    low, high = fed(fm.Accumulator(AREAS[0], max_bins=1000), y, score, size=5000).bounds()["roc_auc_score"]
    assert low < fm.roc_auc_score(y, score) < high < low + 0.003


@pytest.mark.parametrize("decimals", [2, 5, 15])
@pytest.mark.parametrize("size", [3001, 600_000])
def test_long_streams_on_any_number_of_threads(rng, threads, decimals, size):
    y = rng.integers(0, 2, 1_300_000)
    score, weights = rng.normal(y).round(decimals), rng.random(len(y))
    weights[:600_000], metrics, results = 1, [*AREAS, fm.median_absolute_error, fm.r2_score], []
    for count in (1, 3):
        threads(count)
        total = fed(fm.Accumulator(metrics), y[:600_000], score[:600_000], size=size)
        assert_same(total.result(), {f.__name__: f(y[:600_000], score[:600_000]) for f in metrics})
        results.append(fed(total, y[600_000:], score[600_000:], weights[600_000:], size=size).result())
    assert results[0] == results[1]
    assert_same(results[0], {f.__name__: f(y, score, sample_weight=weights) for f in metrics})


@pytest.mark.parametrize("distinct", [100, 500_000])
def test_memory_follows_the_distinct_scores(rng, distinct):
    total = fm.Accumulator(AREAS)
    chunks = [(rng.integers(0, 2, 100_000), rng.integers(0, distinct, 100_000) / 7) for _ in range(50)]
    fed(fm.Accumulator(AREAS), *map(np.concatenate, zip(*chunks, strict=True)), size=100_000)  # compiles
    tracemalloc.start()
    try:
        held = 0
        for chunk in chunks:
            total.update(*chunk)
            held = max(held, tracemalloc.get_traced_memory()[0])
    finally:
        tracemalloc.stop()
    assert held < 48 * distinct + 6e6
    assert len(pickle.dumps(total)) < 24.1 * distinct + 2000


@pytest.mark.parametrize("weighted", [False, True])
def test_peak_memory_is_three_tables(rng, threads, weighted):
    threads(2)  # each has scratch of its own
    total, distinct, size = fm.Accumulator(AREAS), 3_000_000, 100_000
    y, weights = rng.integers(0, 2, size), rng.random(size) if weighted else None
    fed(fm.Accumulator(AREAS), *np.tile([y, y, y + 1.0][: 2 + weighted], 9), size=size).result()  # compiles
    tracemalloc.start()
    try:
        for _ in range(5 * distinct // size):
            total.update(y, rng.integers(0, distinct, size) / 7, weights)
        total.result()
        assert tracemalloc.get_traced_memory()[1] < 72 * distinct
    finally:
        tracemalloc.stop()


def test_more_distinct_scores_than_estimated(rng, monkeypatch):
    monkeypatch.setattr(running, "_sample_of", lambda keys: keys[:0])
    y, score = rng.integers(0, 2, 1_500_000), rng.integers(0, 900_000, 1_500_000) / 7
    assert_same(fed(fm.Accumulator(AREAS), y, score, size=100_000).result(), {f.__name__: f(y, score) for f in AREAS})


def test_a_batch_of_sequences_without_tokens():
    total, ids, logits = fm.Accumulator(fm.perplexity), np.zeros((2, 1), int), np.zeros((2, 1, 3))
    total.update(ids[:, 1:], logits=logits[:, :-1])
    total.update(ids, logits=logits)
    assert total.result()["perplexity"] == pytest.approx(3)


def test_rounding_does_not_pile_up():
    total, one, zero = fm.Accumulator(fm.mean_absolute_error), np.array([0.1]), np.zeros(1)
    for _ in range(30_000):
        total.update(one, zero)
    assert math.isclose(total.result()["mean_absolute_error"], 0.1, rel_tol=2e-15)


def test_new_classes_and_empty_chunks():
    total = fm.Accumulator([fm.confusion_matrix, functools.partial(fm.f1_score, average="macro")])
    chunks = [
        ([], []),
        (["dog"], ["dog"]),
        (np.empty(0), pd.Series([], dtype=object)),
        (["cat", "eel"], ["dog", "eel"]),
    ]
    for chunk in chunks:
        total.update(*chunk)
    y = ["dog", "cat", "eel"], ["dog", "dog", "eel"]
    assert_same(tuple(total.result().values()), (sk.confusion_matrix(*y), sk.f1_score(*y, average="macro")))


def test_scores_of_several_dtypes():
    total = fm.Accumulator(fm.roc_auc_score)
    for y, score in [([0, 1], [1, 3]), ([0, 1], np.float32([3, 2.5])), ([1, 0], np.uint64([1, 0]))]:
        total.update(y, score)
    with pytest.raises(ValueError, match="one dtype"):
        total.update([0], [2**60])
    assert_same(total.result()["roc_auc_score"], sk.roc_auc_score([0, 1, 0, 1, 1, 0], [1, 3, 3, 2.5, 1, 0]))


def test_perplexity(rng):
    tokens, logits, mask = rng.integers(0, 9, (6, 5)), rng.normal(size=(6, 5, 9)), rng.random((6, 5)) < 0.8
    mask[2] = False
    chosen = np.take_along_axis(logits - np.log(np.exp(logits).sum(2, keepdims=True)), tokens[..., None], 2)[..., 0]
    total, from_chosen = fm.Accumulator(fm.perplexity), fm.Accumulator(fm.token_perplexity)
    for rows in (slice(0, 2), slice(2, 3), slice(3, 3), slice(3, 6)):
        total.update(tokens[rows], logits=logits[rows], mask=mask[rows])
        from_chosen.update(log_probs=chosen[rows], mask=mask[rows])
    assert_same(travelled(total).result()["perplexity"], np.exp(-chosen[mask].mean()))
    assert_same(from_chosen.result()["token_perplexity"], np.exp(-chosen[mask].mean()))


def test_buffers_may_be_reused_and_results_changed(rng):
    metrics = {"auc": fm.roc_auc_score, "matrix": fm.confusion_matrix, "theirs": sk.brier_score_loss}
    total, (y, score), weights = fm.Accumulator(metrics, threshold=0.5), fraud(rng, 5000), rng.random(5000)
    total.update(y, y_score=score, sample_weight=weights)
    want = travelled(total).result()
    y[:], score[:], weights[:], total.result()["matrix"][:] = 0, 0, 0, -1
    assert_same(total.result(), want)


@pytest.mark.parametrize("updates", [1, 32, 64])
@pytest.mark.parametrize(
    ("metrics", "chunk", "message"),
    [
        ([fm.accuracy_score], (["a"], ["a"]), "one type"),
        ([fm.accuracy_score], ([[0, 1]], [[0, 1]]), "earlier ones"),
        ([fm.accuracy_score], ([], [1]), "empty"),
        ([fm.accuracy_score, fm.log_loss], ([0, 1], [0, 2]), "probabilities"),
        (AREAS, ([0, 1], [0.5, np.nan]), "position 1"),
        (AREAS, ([-1, 1], [0.5, 0.7]), "3 classes"),
        (AREAS, ([0, 1], [0.5, 0.7], [1, -1]), "negative"),
        (AREAS, ([[0, 1]], [[0.5, 0.7]]), "earlier ones"),
    ],
)
def test_a_refused_chunk_changes_nothing(metrics, chunk, message, updates):
    total = fm.Accumulator(metrics)
    for _ in range(updates):
        total.update([0, 1, 1], [0, 1, 0])
    want = total.result()
    with pytest.raises(ValueError, match=message):
        total.update(*chunk)
    assert total.result() == want


@pytest.mark.parametrize(
    "other",
    [
        lambda: fm.Accumulator(fm.recall_score, threshold=0.5),
        lambda: fm.Accumulator(fm.f1_score, threshold=0.6),
        lambda: fm.Accumulator(fm.f1_score, threshold=0.5, pos_label=0),
        lambda: fm.Accumulator(fm.f1_score, threshold=0.5, average="macro"),
        lambda: fm.Accumulator(fm.f1_score, threshold=0.5, max_bins=10),
        lambda: fm.Accumulator({"f1_score": fm.recall_score}, threshold=0.5),
    ],
)
def test_unlike_accumulators_do_not_merge(other):
    with pytest.raises(ValueError, match="cannot merge"):
        fm.Accumulator(fm.f1_score, threshold=0.5).merge(other())


def test_options_survive_pickling():
    total = fm.Accumulator(fm.f1_score, labels=np.array([2, 0]), average="macro", zero_division=np.nan)
    assert total.merge(travelled(total)) is total


def test_misuse_is_explained():
    with pytest.raises(ValueError, match="no rows"):
        fm.Accumulator(fm.f1_score).result()
    with pytest.raises(ValueError, match="labels="):
        fm.Accumulator(fm.log_loss).update([0, 1, 2], np.eye(3))
    with pytest.raises(ValueError, match="every distinct score"):
        fm.Accumulator([fm.roc_auc_score, fm.roc_curve], max_bins=100)
    with pytest.raises(ValueError, match="max_bins"):
        fm.Accumulator(fm.roc_auc_score, max_bins=0)
    with pytest.raises(TypeError, match="with their rows"):
        fm.Accumulator(fm.f1_score, sample_weight=[1, 2])
    with pytest.raises(TypeError, match="Only an Accumulator"):
        fm.Accumulator(fm.f1_score).merge({})


@pytest.mark.parametrize("max_bins", [None, 10])
def test_undefined_and_weightless_totals(max_bins):
    total = fm.Accumulator(AREAS, max_bins=max_bins)
    total.update([1], [0.3], [0])
    with pytest.raises(ValueError, match="zero for every row"):
        total.result()
    total.update([0], [0.3])
    with pytest.warns(fm.UndefinedMetricWarning) as caught:
        assert_same(tuple(total.result().values()), (np.nan, 0.0))
    assert len(caught) == 1
