"""Every metric over sizes, dtypes and containers, weighted and not, ranked by the ratio to the fastest peer.

    python -m benchmarks.width [rows ...]

The data is that of the tests, which nothing was tuned to. Each case is tried as plain float64 and int64, and in two
other forms that rotate, so that all forms meet all families of metrics. A peer that takes over `PATIENCE` seconds,
going by the size before, is left out. With the default sizes the slowest cases go to docs/performance.md.
"""

import contextlib
import sys
import time
import warnings
from functools import partial

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import sklearn.metrics

import fastmetrics as fm
from tests.registry import CASES, weights

from . import publish
from .cases import dtw
from .peers import SPECIALISTS, scikit_learn

SIZES, LENGTHS = (100, 10**4, 10**6), (16, 100, 1000, 10_000)
PATIENCE, NEGLIGIBLE = 0.3, 20e-6  # seconds


def _typed(whole, real):
    return lambda x: x.astype(whole if x.dtype.kind == "i" else real)


FORMS = {
    "float32, uint8": _typed(np.uint8, np.float32),
    "float labels": _typed(np.float64, np.float64),
    "big-endian": _typed(">i4", ">f8"),
    "strided": lambda x: np.repeat(x, 2, axis=0)[::2],
    "lists": np.ndarray.tolist,
    "pandas": lambda x: pd.Series(x) if x.ndim == 1 else pd.DataFrame(x),
    "pandas nullable": lambda x: (pd.Series(x) if x.ndim == 1 else pd.DataFrame(x)).convert_dtypes(),
    "Polars": lambda x: pl.Series(x) if x.ndim == 1 else pl.DataFrame(x),
    "Arrow chunks": lambda x: pa.chunked_array(np.array_split(x, 3)) if x.ndim == 1 else np.asfortranarray(x),
}


def best_time(function, data, seconds=0.01):
    times, start = [], time.perf_counter()
    while len(times) < 2 or time.perf_counter() - start < seconds:
        before = time.perf_counter()
        function(*data)
        times.append(time.perf_counter() - before)
        if times[-1] > 0.1:
            break
    return min(times)


def contest(name, ours, peers, data):
    times = {}
    for library, peer in peers.items():
        with contextlib.suppress(Exception):  # peers refuse many of the forms
            times[library] = best_time(peer, data)
    ours(*data)
    return name, best_time(ours, data), times


def peers_of(case):
    plain = not case.options and case.data.__name__.startswith(("binary", "amounts"))
    peers = dict(SPECIALISTS.get(case.name, {})) if plain else {}
    return peers | (
        {"scikit-learn": scikit_learn(case.name, **case.options)} if hasattr(sklearn.metrics, case.name) else {}
    )


def of_metrics(sizes):
    for number, case in enumerate(CASES):
        peers = peers_of(case)
        for turn, size in enumerate(sizes):
            rng, slowest = np.random.default_rng(size), {}
            plain = case.data(rng, size)
            usable = [form for form in FORMS if form != "lists" or plain[1].size <= 10**6]
            forms = [usable[(2 * number + 3 * turn + i) % len(usable)] for i in range(2)]
            for form, weighted in [("plain", False), (forms[0], case.weighted), (forms[1], False)] if peers else []:
                data = [FORMS.get(form, np.asarray)(column) for column in (*plain, *[weights(rng, size)] * weighted)]
                yield (found := contest(f"{case}, {size:,}, {form}{', weighted' * weighted}", case, peers, data))
                slowest = slowest or found[2]
            growth = sizes[min(turn + 1, len(sizes) - 1)] / size
            peers = {name: peer for name, peer in peers.items() if (slowest.get(name, 0) - 3e-3) * growth < PATIENCE}


def of_series():
    for length in LENGTHS:
        for form, hold in [("plain", np.asarray), ("float32", FORMS["float32, uint8"])]:
            pair, sets = dtw.one_pair(length)(), dtw.two_sets(*[max(4000 // length, 2)] * 2, length)()
            radius = length // 10
            for name, ours, peers, data in [
                ("dtw", fm.dtw, {"dtaidistance": dtw.dtaidistance_pair, "tsdistances": dtw.tsdistances_matrix}, pair),
                ("dtw_path", fm.dtw_path, {"dtaidistance": dtw.dtaidistance_path}, pair),
                ("dtw_matrix", fm.dtw_matrix, {"tsdistances": dtw.tsdistances_matrix}, sets),
                (
                    "dtw_neighbors",
                    partial(fm.dtw_neighbors, window=radius),
                    {"wildboar": partial(dtw.wildboar_nearest, window=radius)},
                    sets,
                ),
                (
                    "dtw_search",
                    partial(dtw.best_match, window=radius),
                    {"wildboar": partial(dtw.wildboar_search, window=radius)},
                    (pair[0], sets[1].ravel()),
                ),
            ]:
                if name == "dtw_search" and length > 1000:  # the peer would take many minutes
                    continue
                yield contest(f"{name}, length {length:,}, {form}", ours, peers, [hold(each) for each in data])


def main(sizes):
    found = [*of_metrics(sizes or SIZES), *([] if sizes else of_series())]
    ranked = sorted((min(peers.values()) / ours, name, ours, peers) for name, ours, peers in found if peers)
    ranked = [each for each in ranked if min(each[3].values()) >= NEGLIGIBLE]
    rows = [
        [
            name,
            publish.duration(ours),
            f"{min(peers, key=peers.get)} {publish.duration(ours * ratio)}",
            publish.times(ratio),
        ]
        for ratio, name, ours, peers in ranked
    ]
    header = ["Case", "fastmetrics", "Fastest peer", "Ratio"]
    slower = sum(ratio < 1 for ratio, *_ in ranked)
    summary = (
        f"Of {len(ranked):,} cases, {slower} are slower than a peer; the median ratio is {rows[len(rows) // 2][3]}."
    )
    print(summary, publish.table(header, rows[:60]), sep="\n\n")
    if not sizes:
        publish.replace("width", f"{summary}\n\n{publish.table(header, rows[:10])}")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    main(tuple(map(int, sys.argv[1:])))
