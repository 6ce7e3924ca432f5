"""The time to the first answer, how cost grows with the input, and the headline paths on one thread and on AVX2.

    python -m benchmarks.startup

Writes its tables to docs/performance.md.
"""

import os
import subprocess
import sys
import tempfile
import time
import tracemalloc
from functools import partial

import fastmetrics as fm

from . import data, publish
from .cases import dtw
from .timing import best_time

FIRST_CALL = (
    "import numpy as np; from {} import roc_auc_score as f; f(np.arange({rows}) % 2, np.sin(np.arange({rows})))"
)
AVX2_ONLY = {"NUMBA_CPU_NAME": "x86-64-v3", "NUMBA_CPU_FEATURES": "+avx,+avx2,+fma,+f16c,+bmi2"}
COLD_CALL = """
import time, warnings, numpy as np, fastmetrics as fm
warnings.simplefilter("ignore")
rng = np.random.default_rng(0)
y, (p, q), X = rng.integers(0, 2, 10**5), rng.random((2, 10**5)), rng.normal(size=(300, 64)).cumsum(1)
function = fm.{0}
start = time.perf_counter()
function({1})
print(time.perf_counter() - start)
"""
HEAVIEST = {
    "roc_curve": "y, p, sample_weight=q",
    "f1_score": "y, y + 1, average='macro'",
    "d2_tweedie_score": "p, q, power=1.5",
    "d2_pinball_score": "p, q",
    "compare": "fm.roc_auc_score, y, p, q",
    "evaluate_classifier": "y, y_score=p, groups=y[::-1]",
    "evaluate_classifier, 3 classes": "y + y[::-1], y_score=rng.dirichlet([1, 1, 1], len(y)), groups=y",
    "evaluate_regressor": "p, q",
    "perplexity": "y[:300], logits=X.astype('f4')",
    "dtw_matrix": "X",
    "dtw_path": "p[:5000], q[:5000]",
    "dtw_path, short": "p[:50], q[:50]",
    "dtw_neighbors": "X, window=6",
    "dtw_search": "X[0], p.cumsum(), window=6",
    "dtw_barycenter": "X",
}


def run(script, cache, **settings):
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"} | settings
    start = time.perf_counter()
    done = subprocess.run(
        [sys.executable, "-c", script], env=environment | {"NUMBA_CACHE_DIR": cache}, check=True, stdout=subprocess.PIPE
    )
    return time.perf_counter() - start, done.stdout


def cold(script, **settings):
    with tempfile.TemporaryDirectory() as cache:
        return run(script, cache, **settings)


def first_answer():
    table = []
    for rows in (100, 100_000):
        ours, theirs = (FIRST_CALL.format(module, rows=rows) for module in ("fastmetrics", "sklearn.metrics"))
        with tempfile.TemporaryDirectory() as cache:
            peer, warm = (min(run(script, cache)[0] for _ in range(6)) for script in (theirs, ours))
        empty = min(cold(ours)[0] for _ in range(3))
        table.append(
            [f"{rows:,} rows", f"{peer:.2f} s", *(f"{own:.2f} s ({own / peer:.2f}×)" for own in (warm, empty))]
        )
    return publish.table(["Import and a first ROC AUC", "scikit-learn", "Cache warm", "Cache empty"], table)


def compilation():
    times = {
        name: float(cold(COLD_CALL.format(name.split(",")[0], arguments))[1]) for name, arguments in HEAVIEST.items()
    }
    rows = [[name, f"{times[name]:.1f} s"] for name in sorted(times, key=times.get, reverse=True)]
    return publish.table(["First call with an empty cache", "Time"], rows)


def cost(function, arguments):
    function(*arguments)
    tracemalloc.start()
    function(*arguments)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return min(best_time(function, arguments, 0.1) for _ in range(3)), peak / 1e6


def headline_work():
    return [
        ("ROC AUC, 10M rows", fm.roc_auc_score, data.scored, data.MILLIONS),
        ("binary F1, 10M rows", fm.f1_score, data.decided, data.MILLIONS),
        ("log loss, 10M rows", fm.log_loss, data.scored, data.MILLIONS),
        ("median error, 10M rows", fm.median_absolute_error, data.amounts, data.MILLIONS),
        ("DTW matrix, 80 × 80, length 256", fm.dtw_matrix, lambda n: dtw.two_sets(n, 80, 256)(), 80),
        ("DTW pair, length 100,000, radius 500", partial(fm.dtw, window=500), lambda n: dtw.one_pair(n)(), 100_000),
    ]


def print_headline_times():
    print(*(cost(function, make(size))[0] for _, function, make, size in headline_work()))


def growth():
    rows, on_avx2 = [], cold("from benchmarks import startup; startup.print_headline_times()", **AVX2_ONLY)[1].split()
    for (name, function, make, size), narrow in zip(headline_work(), map(float, on_avx2), strict=True):
        (seconds, peak), (more_seconds, higher_peak) = (cost(function, make(n)) for n in (size, 10 * size))
        fm.set_num_threads(1)
        alone = cost(function, make(size))[0]
        fm.set_num_threads(None)
        times = [publish.duration(each) for each in (seconds, alone, narrow, more_seconds)]
        rows.append([name, *times, f"{peak:,.1f} MB", f"{higher_peak:,.1f} MB"])
    more = "Ten times the input"
    return publish.table(["Work", "Time", "On one thread", "Compiled for AVX2", more, "Memory", more], rows)


if __name__ == "__main__":
    for marker, text in {"startup": f"{first_answer()}\n\n{compilation()}", "growth": growth()}.items():
        print(text)
        publish.replace(marker, text)
