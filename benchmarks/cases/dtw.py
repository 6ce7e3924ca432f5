"""Dynamic time warping. Every peer uses all cores where it can."""

from functools import partial

import numpy as np

import fastmetrics as fm
from tests.dtw.examples import ucr

from ..case import Case, close

SECTION = "Dynamic time warping"


def walks(count, length, *channels, seed=0):
    return np.random.default_rng(seed).normal(size=(count, length, *channels)).cumsum(1)


def z_scores(series):
    return (series - series.mean(-1, keepdims=True)) / series.std(-1, keepdims=True)


def two_sets(rows, columns, length, *channels):
    return lambda: (walks(rows, length, *channels), walks(columns, length, *channels, seed=1))


def one_pair(length):
    return lambda: tuple(walks(2, length))


def ragged(count, shortest, longest):
    lengths = np.random.default_rng(1).integers(shortest, longest + 1, count)
    return lambda: ([series[:length] for series, length in zip(walks(count, longest), lengths, strict=True)],)


def real(name, queries=None, candidates=None):
    def data():
        train, _, test, _ = ucr(name)
        return z_scores(test[:queries]), z_scores(train[:candidates])

    return data


def pig_pressure():
    """All PigCVP recordings end to end."""
    train, _, test, _ = ucr("PigCVP")
    return test.ravel(), train.ravel()


def heartbeats():
    """Stretches of blood pressure, from different recordings for the queries and the candidates."""
    test, train = pig_pressure()
    windows = np.lib.stride_tricks.sliding_window_view
    return z_scores(windows(test, 256)[::16_000][:25]), z_scores(windows(train, 256)[::20][:10_000])


def fraction(window, length):
    """The `r` that wildboar rounds down to our radius."""
    return 1.0 if window is None else (window + 1.5) / length


def tsdistances_matrix(X, Y=None):
    from tsdistances import dtw_distance

    return np.sqrt(dtw_distance(X, Y, par=True))


def wildboar_matrix(X, Y, window=None):
    from wildboar.distance import pairwise_distance

    return pairwise_distance(X, Y, metric="dtw", metric_params={"r": fraction(window, X.shape[1])}, n_jobs=-1)


def dtaidistance_matrix(X, Y=None, window=None):
    from dtaidistance import dtw, dtw_ndim

    module = dtw if X[0].ndim == 1 else dtw_ndim
    options = {"window": None if window is None else window + 1, "use_c": True, "parallel": True}
    if Y is None:
        return module.distance_matrix(X, **options)
    block = ((0, len(X)), (len(X), len(X) + len(Y)))
    return np.reshape(module.distance_matrix(np.r_[X, Y], block=block, compact=True, **options), (len(X), len(Y)))


def dtaidistance_pair(x, y):
    from dtaidistance import dtw

    return dtw.distance_fast(x, y, use_pruning=False)


def dtaidistance_path(x, y):
    from dtaidistance import dtw

    return dtw.warping_path_fast(x, y)


def tslearn_path(x, y):
    from tslearn.metrics import dtw_path

    return dtw_path(x, y)[0]


def wildboar_nearest(queries, candidates, window):
    from wildboar.distance import argmin_distance

    options = {"metric": "dtw", "metric_params": {"r": fraction(window, queries.shape[1])}, "n_jobs": -1}
    return argmin_distance(queries, candidates, return_distance=True, **options)[::-1]


def wildboar_search(query, series, window):
    from wildboar.distance import pairwise_subsequence_distance

    options = {"metric": "scaled_dtw", "metric_params": {"r": (window + 0.5) / len(query)}, "n_jobs": -1}
    return pairwise_subsequence_distance(query, series, return_index=True, **options)[::-1]


def best_match(query, series, window):
    found = fm.dtw_search(query, series, window=window)
    return found.start[0], found.distance[0]


def ten_rounds(X):
    return fm.dtw_barycenter(X, init=X[0], max_iter=10)


def dtaidistance_ten_rounds(X):
    from dtaidistance.dtw_barycenter import dba_loop

    return dba_loop(X, c=X[0].copy(), max_it=10, thr=None, use_c=True)


def matrix(name, data, target, window=None):
    if window is None:
        peers = {"tsdistances": tsdistances_matrix, "dtaidistance": dtaidistance_matrix}
    else:
        peers = {"wildboar": wildboar_matrix, "dtaidistance": dtaidistance_matrix}
        peers = {library: partial(peer, window=window) for library, peer in peers.items()}
    return Case(SECTION, f"matrix, {name}", data, partial(fm.dtw_matrix, window=window), peers, target)


def pair(name, data, target):
    peers = {"tsdistances": tsdistances_matrix, "dtaidistance": dtaidistance_pair}
    return Case(SECTION, f"one pair, {name}", data, fm.dtw, peers, target)


def path(name, data):
    peers = {"dtaidistance": dtaidistance_path, "tslearn": tslearn_path}
    return Case(SECTION, f"path, {name}", data, lambda x, y: fm.dtw_path(x, y).path, peers, 8)


def nearest(name, data, window, target=30):
    peers = {"wildboar": partial(wildboar_nearest, window=window)}
    return Case(SECTION, f"1-NN, {name}", data, partial(fm.dtw_neighbors, window=window), peers, target)


def search(name, data):
    peers = {"wildboar": partial(wildboar_search, window=25)}
    return Case(SECTION, f"search, {name}, radius 10%", data, partial(best_match, window=25), peers, 5, close(1e-6))


def barycenter(name, data):
    return Case(
        SECTION, f"barycenter, {name}, 10 rounds", data, ten_rounds, {"dtaidistance": dtaidistance_ten_rounds}, 15
    )


def unprunable(name, rows, columns, length):
    """Noise without a window, where neighbours may take a fifth longer than our own matrix."""
    return Case(
        SECTION,
        f"1-NN, {name}",
        lambda: tuple(np.split(np.random.default_rng(0).normal(size=(rows + columns, length)), [rows])),
        lambda X, Y: fm.dtw_neighbors(X, Y).distances[:, 0],
        {"dtw_matrix": lambda X, Y: fm.dtw_matrix(X, Y).min(1)},
        1 / 1.2,
    )


DTAIDISTANCE = {"dtaidistance": dtaidistance_matrix}

CASES = [
    matrix("80 × 80, length 256", two_sets(80, 80, 256), 45),
    matrix("75 × 83, length 253", two_sets(75, 83, 253), 45),
    matrix("1 × 5,001, length 256", two_sets(1, 5001, 256), 45),
    matrix("5,001 × 1, length 256", two_sets(5001, 1, 256), 45),
    matrix("Trace, 100 × 50", real("Trace", candidates=50), 45),
    matrix("192 × 192, length 256, radius 10%", two_sets(192, 192, 256), 35, window=25),
    matrix("187 × 197, length 253, radius 10%", two_sets(187, 197, 253), 35, window=25),
    matrix("PigCVP, 24 × 24, radius 10%", real("PigCVP", 24, 24), 35, window=200),
    matrix("700 × 700, length 24", two_sets(700, 700, 24), 15),
    Case(SECTION, "matrix, 120 series, lengths 100 to 400", ragged(120, 100, 400), fm.dtw_matrix, DTAIDISTANCE, 25),
    Case(SECTION, "matrix, 64 × 64, length 256, 3 channels", two_sets(64, 64, 256, 3), fm.dtw_matrix, DTAIDISTANCE, 25),
    pair("length 5,000", one_pair(5000), 12),
    pair("PigCVP, lengths 4,999 and 6,001", lambda: (pig_pressure()[0][:4999], pig_pressure()[1][:6001]), 12),
    pair("length 16", one_pair(16), 1),
    path("length 5,000", one_pair(5000)),
    path("PigCVP, length 2,000", lambda: tuple(real("PigCVP", 2)()[0])),
    nearest("40 × 10,000, length 256, radius 10%", two_sets(40, 10_000, 256), 25),
    nearest("PigCVP stretches, 25 × 10,000, radius 10%", heartbeats, 25),
    nearest("Trace, 100 × 100, radius 10%", real("Trace"), 27),
    unprunable("noise, 100 × 500, length 128", 100, 500, 128),
    search("256 in 2M", lambda: (walks(1, 256, seed=1)[0], walks(1, 2_000_000)[0])),
    search("PigCVP, 256 in 416k", lambda: (pig_pressure()[1][:256], pig_pressure()[0])),
    barycenter("500 × 256", lambda: (walks(500, 256),)),
    barycenter("Trace, 200 × 275", lambda: (np.concatenate(real("Trace")()),)),
]
