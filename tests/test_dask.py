"""Dask results against one call on all the rows."""

import subprocess
import sys
import threading
import warnings

import dask
import dask.array as da
import dask.dataframe as dd
import distributed
import numpy as np
import pandas as pd
import psutil
import pytest
from sklearn import metrics as sk

import fastmetrics as fm
import fastmetrics.dask as fd
from fastmetrics._runtime import threads as pool
from fastmetrics.dask import metrics, ranges, tasks

from . import registry
from .registry import assert_same

METRICS = [fm.roc_auc_score, fm.average_precision_score, fm.roc_curve, fm.median_absolute_error, fm.log_loss]


@pytest.fixture(autouse=True)
def small_ranges(monkeypatch):
    """So that little data is still dealt into several ranges."""
    monkeypatch.setattr(ranges, "RANGE_ENTRIES", (20, 1 << 21))


def scored(rng, n):
    return *registry.binary_probabilities(rng, n), registry.weights(rng, n)


def one_call(y, score, weights=None):
    return {function.__name__: function(y, score, sample_weight=weights) for function in METRICS}


@pytest.mark.parametrize("case", registry.CASES, ids=str)
def test_every_metric_equals_one_call(case, rng):
    columns = (*case.data(rng, 120), *([registry.weights(rng, 120)] if case.weighted else []))
    chunked = zip(columns, [(1, 0, 119), 70, 70], strict=False)
    y, prediction, *weights = (da.from_array(column, (sizes, *column.shape[1:])) for column, sizes in chunked)
    with (
        warnings.catch_warnings(action="ignore", category=fm.UndefinedMetricWarning),
        dask.config.set(scheduler="sync"),
    ):
        got = fd.evaluate(case.metric, y, prediction, sample_weight=weights[0] if weights else None)
        assert_same(got[case.name], case(*columns))


def test_rounds_of_dealing_and_tables_of_many_blocks(rng, monkeypatch):
    monkeypatch.setattr(tasks, "FAN", 3)
    columns = scored(rng, 900_000)
    y, score, weights = (da.from_array(column, 90_000) for column in columns)
    assert_same(fd.evaluate(METRICS, y, score, sample_weight=weights), one_call(*columns))


def test_one_large_partition_is_cut_into_ranges(rng, monkeypatch):
    monkeypatch.setattr(ranges, "RANGE_ENTRIES", (20, 100))
    y, score, _ = scored(rng, 1000)
    assert_same(fd.evaluate(METRICS, da.from_array(y, -1), score), one_call(y, score))


def test_unknown_sizes_and_mixed_containers(rng):
    y, score, weights = scored(rng, 3000)
    frame = dd.from_pandas(pd.DataFrame({"y": y, "score": score}), npartitions=4)
    kept, lazy = score > 0.3, da.from_array(score, (700,))
    got = fd.evaluate(METRICS, frame[frame.score > 0.3].y, lazy[lazy > 0.3], sample_weight=weights[kept])
    assert_same(got, one_call(y[kept], score[kept], weights[kept]))


def test_string_labels_and_a_frame_of_probabilities(rng):
    y, proba = registry.class_probabilities(rng, 500)
    labels = np.array(list("abcd"))
    frame = dd.from_pandas(pd.DataFrame(proba, columns=labels).assign(y=labels[y]).sort_values("y"), 5, sort=False)
    got = fd.evaluate([fm.log_loss, fm.roc_auc_score], frame.y, frame[list(labels)], labels=labels, multi_class="ovo")
    assert_same(tuple(got.values()), (sk.log_loss(y, proba), sk.roc_auc_score(y, proba, multi_class="ovo")))


def test_partitions_of_different_dtypes():
    blocks = [da.from_delayed(dask.delayed(b), (60,), float) for b in (np.arange(60), np.arange(60) / 2 + 9)]
    y, score = np.arange(120) % 3 == 0, da.concatenate(blocks)
    assert_same(fd.evaluate(fm.roc_auc_score, y, score)["roc_auc_score"], sk.roc_auc_score(y, score.compute()))


def test_perplexity_and_other_peoples_metrics(rng):
    tokens, logits = rng.integers(0, 9, (6, 5)), rng.normal(size=(6, 5, 9))
    got = fd.evaluate(fm.perplexity, da.from_array(tokens, 2), logits=da.from_array(logits, 4), ignore_index=3)
    assert_same(got["perplexity"], fm.perplexity(tokens, logits=logits, ignore_index=3))
    got = fd.evaluate(fm.perplexity, tokens, logits=da.from_array(logits, 4), mask=tokens != 3)
    assert_same(got["perplexity"], fm.perplexity(tokens, logits=logits, ignore_index=3))
    y, score, _ = scored(rng, 100)
    got = fd.evaluate(sk.log_loss, da.from_array(y, 30), da.from_array(score, 40))
    assert_same(got["log_loss"], sk.log_loss(y, score))


@pytest.mark.parametrize("order", [np.sort, np.asarray])
def test_ranges_are_balanced_despite_ties(rng, monkeypatch, order):
    tables = []
    monkeypatch.setattr(metrics, "spread", lambda *given: tables.extend(ranges.spread(*given)) or tables)
    y, score = rng.integers(0, 2, 200_000), order(np.where(rng.random(200_000) < 0.9, 0.5, rng.random(200_000)))
    got = fd.evaluate(fm.roc_auc_score, da.from_array(y, 20_000), da.from_array(score, 20_000))
    assert_same(got["roc_auc_score"], sk.roc_auc_score(y, score))
    assert len(tables[0].sizes) == 10
    assert tables[0].sizes.max() < 1.3 * len(np.unique(score)) / 10


def test_tasks_stay_on_their_thread(threads):
    threads(4)
    barrier = threading.Event()

    def thread_of(_):
        barrier.wait(0.01)  # gives another thread every chance to take a turn
        return threading.get_ident()

    assert len(set(tasks.Task(pool.map_tasks, thread_of, range(8))().compute())) == 1


def test_bad_input_is_explained():
    y, score = da.from_array([0, 1, 0, 1], 2), da.from_array([0.1, 0.2, 0.3, np.nan], 2)
    with pytest.raises(ValueError, match=r"NaN at position 1.*from row 2"):
        fd.evaluate(fm.roc_auc_score, y, score)
    with pytest.raises(ValueError, match="y_true has 4 rows but y_pred has 3"):
        fd.evaluate(fm.roc_auc_score, y, score[score > 0])
    with pytest.raises(ValueError, match="empty"):
        fd.evaluate(fm.roc_auc_score, y[y > 5], y[y > 5])
    with pytest.raises(ValueError, match="labels="):
        fd.evaluate(fm.log_loss, y, da.full((4, 2), 0.5))
    with pytest.raises(ValueError, match="zero for every row"):
        fd.evaluate(fm.roc_auc_score, y, y, sample_weight=0 * y)
    with pytest.raises(TypeError, match="window"):
        fd.dtw_matrix(np.eye(3), window=0.1)
    with pytest.raises(TypeError, match="no option condensed"):
        fd.dtw_matrix(np.eye(3), condensed=True)
    with pytest.raises(ValueError, match="only 3 candidates"):
        fd.dtw_neighbors(np.eye(3), np.eye(3), k=4)


def test_a_missing_extra_is_named():
    code = "import sys; sys.modules['dask'] = None; import fastmetrics.dask"
    assert (
        'pip install "dask[distributed]"'
        in subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stderr
    )


@pytest.mark.parametrize("options", [{}, {"window": 2, "dtype": np.float32}, {"itakura": 2.3}, {"max_distance": 4}])
def test_dtw_matrix(rng, options):
    ragged, stacked = [rng.normal(size=rng.integers(12, 20)) for _ in range(11)], rng.normal(size=(7, 15))
    assert_same(fd.dtw_matrix(ragged, block_size=4, **options).compute(), fm.dtw_matrix(ragged, **options))
    lazy = fd.dtw_matrix(da.from_array(stacked, (5, 6)), ragged, block_size=4, **options)
    assert lazy.chunks == ((4, 1, 2), (4, 4, 3))
    assert_same(lazy.compute(), fm.dtw_matrix(stacked, ragged, **options))


def test_a_symmetric_matrix_computes_each_block_once(rng):
    graph = fd.dtw_matrix(rng.normal(size=(8, 5)), block_size=2).dask
    assert sum(str(key).startswith("distances") for key in graph) == 4 * 5 // 2


@pytest.mark.parametrize("options", [{"k": 1}, {"k": 9, "window": 1}, {"k": 5, "max_distance": 1.5}])
def test_dtw_neighbors_with_ties(rng, options):
    queries, candidates = rng.integers(0, 3, (9, 5)), rng.integers(0, 3, (40, 6))
    got = fd.dtw_neighbors(queries, da.from_array(candidates, (13, 6)), block_size=7, **options)
    assert_same(got, fm.dtw_neighbors(queries, candidates, **options))


@pytest.fixture(scope="module")
def cluster():
    settings = {
        "host": "127.0.0.1",
        "dashboard_address": None,
        "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"},
    }
    with distributed.LocalCluster(n_workers=2, threads_per_worker=1, processes=True, **settings) as cluster:
        yield cluster


@pytest.fixture
def client(cluster):
    with distributed.Client(cluster) as client:
        client.wait_for_workers(2)
        yield client


def test_on_a_cluster(client, rng):
    y, score, weights = scored(rng, 100_000)
    frame = dd.from_pandas(pd.DataFrame({"y": y, "score": score, "weight": weights}), npartitions=4)
    assert_same(fd.evaluate(METRICS, frame.y, frame.score, sample_weight=frame.weight), one_call(y, score, weights))
    shuffled = frame.shuffle("weight")
    assert_same(fd.evaluate(METRICS, shuffled.y, shuffled.score), one_call(y, score))
    series = rng.normal(size=(30, 20)).cumsum(1)
    assert_same(fd.dtw_matrix(da.from_array(series, (8, 20))).compute(), fm.dtw_matrix(series))
    assert_same(fd.dtw_neighbors(series[:4], series, k=3, block_size=8), fm.dtw_neighbors(series[:4], series, k=3))


@pytest.mark.parametrize(("owner", "step"), [(metrics, "spread"), (ranges.SpreadTable, "scan")])
def test_a_worker_is_killed_midway(client, cluster, rng, monkeypatch, owner, step):
    """Before the partitions are dealt into ranges, or before the ranges are read. Its share must be made anew."""
    original, killed = getattr(owner, step), []

    def kill_then_go_on(*arguments):
        if not killed:
            held = client.has_what()
            victim = max(cluster.workers.values(), key=lambda nanny: len(held[nanny.worker_address]))
            killed.extend(held[victim.worker_address])
            psutil.Process(victim.pid).kill()
        return original(*arguments)

    monkeypatch.setattr(owner, step, kill_then_go_on)
    y, score, _ = scored(rng, 60_000)
    assert_same(fd.evaluate(METRICS, da.from_array(y, 10_000), da.from_array(score, 10_000)), one_call(y, score))
    assert killed
