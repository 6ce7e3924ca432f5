"""Fills the disk cache by calling every function on the common types, such as while a container image is built."""

import functools
import itertools
import warnings
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from tqdm import tqdm

import fastmetrics as fm

from .._runtime.cache import folders

_ROWS = 70_000  # enough for the paths of large input


def _of_rows(rng: np.random.Generator, size: int, whole: Any, real: Any) -> Iterator[tuple[Callable, tuple]]:
    binary, classes = rng.integers(0, 2, (2, size)).astype(whole), rng.integers(0, 3, (2, size)).astype(whole)
    scores, matrix = rng.uniform(0.1, 0.9, (2, size)).astype(real), rng.dirichlet([1, 1, 1], size).astype(real)
    indicators = (matrix > 0.3).astype(whole)
    for names, data in [
        ("f1_score", binary),
        ("confusion_matrix", classes),
        ("hamming_loss", (indicators, indicators)),
        ("roc_auc_score average_precision_score roc_curve expected_calibration_error", (binary[0], scores[0])),
        ("d2_log_loss_score brier_score_loss hinge_loss top_k_accuracy_score", (binary[0], scores[0])),
        ("d2_log_loss_score brier_score_loss hinge_loss top_k_accuracy_score", (classes[0], matrix)),
        ("average_precision_score", (classes[0], matrix)),
        ("coverage_error label_ranking_loss ndcg_score", (indicators, matrix)),
        ("r2_score explained_variance_score mean_absolute_error mean_absolute_percentage_error", scores),
        ("root_mean_squared_error mean_squared_log_error median_absolute_error d2_pinball_score", scores),
    ]:
        yield from ((getattr(fm, name), tuple(data)) for name in names.split())
    yield functools.partial(fm.roc_auc_score, multi_class="ovr"), (classes[0], matrix)
    yield from ((functools.partial(fm.d2_tweedie_score, power=power), tuple(scores)) for power in (1, 1.5, 2, 3))


def _calls() -> Iterator[Callable[[], object]]:
    rng, call = np.random.default_rng(0), functools.partial
    for size, whole, real in [
        (100, np.int64, np.float64),
        (_ROWS, np.int64, np.float64),
        (_ROWS, np.int64, np.float32),
    ]:
        for function, data in _of_rows(rng, size, whole, real):
            yield call(function, *data)
            if real is np.float64:
                yield call(function, *data, sample_weight=np.ones(size))
    truth, (a, b) = rng.integers(0, 2, _ROWS), rng.random((2, _ROWS))
    for labels in (truth, truth.astype(bool), truth.astype(float), np.array(["no", "yes"])[truth]):
        yield call(fm.evaluate_classifier, labels, y_score=a, groups=truth, pos_label=labels[truth.argmax()])
        yield call(fm.log_loss, labels, a)
        yield call(fm.accuracy_score, labels, labels)
    yield from (call(function, a, b) for function in (fm.max_error, fm.evaluate_regressor))
    yield call(fm.auc, np.sort(a), b)
    for method in ("auto", "bca"):
        yield call(fm.compare, fm.roc_auc_score, truth, a, b, method=method, n_resamples=10)
    series = rng.normal(size=(300, 64)).cumsum(axis=1)
    arms = rng.integers(0, 64, 300)
    for real, ignored in itertools.product((np.float16, np.float32, np.float64), (None, -100)):
        yield call(fm.perplexity, arms, logits=series.astype(real), ignore_index=ignored)
    yield call(fm.token_perplexity, -a)
    yield call(fm.waic, series)
    for fit, k in [(-1.0, 1), (-a, 1), (-a, truth)]:
        yield from (call(fm.aic, fit, k), call(fm.aicc, fit, k, 9), call(fm.bic, fit, k, 9))
    yield from (call(function, series, arms) for function in (fm.regret, fm.regret_curve))
    yield from (call(function, series[0], arms) for function in (fm.pseudo_regret, fm.pseudo_regret_curve))
    for length in (64, 3000):
        yield from (call(function, a[:length], b[:length]) for function in (fm.dtw, fm.dtw_path))
    yield from (call(function, series, window=6) for function in (fm.dtw_matrix, fm.dtw_neighbors, fm.dtw_barycenter))
    yield call(fm.dtw_search, series[0], a.cumsum(), window=6)


def warmup() -> None:
    with warnings.catch_warnings(action="ignore"):
        for call in tqdm(list(_calls()), desc="Compiling", unit="call"):
            call()
    filled = [folder for folder in folders() if any(folder.glob("*.kernel"))]
    if not filled:
        raise SystemExit("No cache folder could be written. Set NUMBA_CACHE_DIR to one that can.")
    print(f"The kernels are cached in {' and '.join(map(str, filled))}.")
