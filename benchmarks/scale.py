"""Data larger than memory: ``python -m benchmarks.scale`` writes time and peak memory to docs/performance.md."""

import argparse
import logging
import math
import multiprocessing
import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor

import numpy as np

import fastmetrics as fm

from . import publish

SEPARATION = 1.56  # between the classes, in standard deviations
TRUE_AUC = (1 + math.erf(SEPARATION / 2)) / 2
ROW_BYTES = 16  # an int64 label and a float64 score
CHUNK_ROWS, PARTITION_ROWS, WORKERS = 500_000, 2_000_000, 2


def rows(seed, count):
    """Fraud-like: 1% positives, and probabilities crowded near zero."""
    rng = np.random.default_rng(seed)
    y = (rng.random(count) < 0.01).astype(np.int64)
    return y, 1 / (1 + np.exp(6 - rng.standard_normal(count) - SEPARATION * y))


def sizes(total, size):
    return [min(size, total - start) for start in range(0, total, size)]


def peak_megabytes():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024)


def check(auc, count):
    assert abs(auc - TRUE_AUC) < 20 / math.sqrt(count), f"the AUC is {auc}, but the rows were drawn for {TRUE_AUC}"


def stream(count):
    metrics = [fm.f1_score, fm.log_loss, fm.roc_auc_score]
    total, seconds = fm.Accumulator(metrics, threshold=0.02, max_bins=65_536), 0.0
    for seed, size in enumerate(sizes(count, CHUNK_ROWS)):
        chunk, start = rows(seed, size), time.perf_counter()
        total.update(*chunk)
        seconds += time.perf_counter() - start
    start = time.perf_counter()
    low, high = total.bounds()["roc_auc_score"]
    seconds += time.perf_counter() - start
    check(low, count)
    return (
        "F1, log loss and AUC with 65,536 bins, streamed",
        f"{seconds:.1f} s without generating",
        f"{peak_megabytes():,.0f} MB",
        f"AUC from {low:.6f} to {high:.6f}",
    )


def cluster(count, limit):
    import dask
    import dask.array as da
    import distributed

    import fastmetrics.dask

    parts = [(dask.delayed(rows, nout=2)(seed, size), size) for seed, size in enumerate(sizes(count, PARTITION_ROWS))]
    y, score = (
        da.concatenate([da.from_delayed(pair[i], (size,), dtype) for pair, size in parts])
        for i, dtype in enumerate((np.int64, np.float64))
    )
    with (
        tempfile.TemporaryDirectory() as spill,
        distributed.LocalCluster(
            n_workers=WORKERS,
            threads_per_worker=1,
            memory_limit=limit * 10**6,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
            local_directory=spill,
            silence_logs=logging.ERROR,
        ) as workers,
        distributed.Client(workers) as client,
    ):
        started, start = set(client.nthreads()), time.perf_counter()
        auc = fastmetrics.dask.evaluate(fm.roc_auc_score, y, score)["roc_auc_score"]
        seconds, peaks = time.perf_counter() - start, client.run(peak_megabytes)
    assert set(peaks) == started, "a worker was restarted, so its peak is unknown"
    check(auc, count)
    return (
        f"Exact AUC on {WORKERS} Dask workers of {limit:,} MB each",
        f"{seconds:.1f} s with generating",
        f"{max(peaks.values()):,.0f} MB in a worker, {peak_megabytes():,.0f} MB in the client",
        f"AUC {auc:.6f}",
    )


def in_fresh_process(function, *arguments):
    """So that the peak memory is this run's own."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(function, *arguments).result()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--stream-rows", type=float, default=1e9, help="0 skips the stream")
    parser.add_argument("--dask-rows", type=float, default=2e8, help="0 skips the cluster")
    parser.add_argument("--worker-megabytes", type=int, default=1000)
    given = parser.parse_args()
    lines = []
    for run, count, *more in (
        (stream, int(given.stream_rows)),
        (cluster, int(given.dask_rows), given.worker_megabytes),
    ):
        if count:
            in_fresh_process(run, 2 * PARTITION_ROWS, *more)  # fills the kernel cache
            work, *figures = in_fresh_process(run, count, *more)
            lines.append([work, f"{count:,}", f"{count * ROW_BYTES / 1e9:,.1f} GB", *figures])
    text = publish.table(["Work", "Rows", "Data", "Time", "Peak memory", "Result"], lines)
    print(text)
    if not sys.argv[1:]:
        publish.replace("scale", f"{text}\n\nThe true AUC of the generated scores is {TRUE_AUC:.6f}.")


if __name__ == "__main__":
    main()
