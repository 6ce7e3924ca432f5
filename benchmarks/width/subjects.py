"""Every public function that computes, with its peers. Metrics of rows get the data and the options of the tests."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
import sklearn.metrics

import fastmetrics as fm
from tests import registry

from ..cases import decisions, dtw, headline, models
from ..peers import SPECIALISTS, scikit_learn

ROWS, LENGTHS = (100, 10**4, 10**6, 10**7), (16, 100, 1000, 10_000)


class Subject(NamedTuple):
    name: str
    data: Callable  # (rng, size) -> arrays
    ours: Callable
    peers: dict[str, Callable]
    weighted: bool = False  # whether weights may follow the arrays
    sizes: tuple[int, ...] = ROWS


def _of_metric(case):
    plain = not case.options and case.data.__name__.startswith(("binary", "amounts"))
    peers = dict(SPECIALISTS.get(case.name, {})) if plain else {}
    if hasattr(sklearn.metrics, case.name):
        peers["scikit-learn"] = scikit_learn(case.name, **case.options)
    return Subject(str(case), case.data, headline.ours(case.name, **case.options), peers, case.weighted)


def _like(case, data, name=None, sizes=ROWS):
    """A case of the main table, on other data."""
    return Subject(name or case.name.split(",")[0], data, case.ours, case.peers, sizes=sizes)


def _curve(rng, size):
    return np.sort(rng.random(size)), rng.random(size)


def _coarse_scores(rng, size):
    return rng.integers(0, 2, size), rng.random(size).round(1)


def _two_models(rng, size):
    return *registry.binary_probabilities(rng, size), rng.random(size)


def _groups(rng, size):
    return *registry.binary_probabilities(rng, size), rng.integers(0, int(size**0.5) // 2, size)


def _fits(rng, size):
    return rng.normal(-120, 5, size), rng.integers(1, 20, size), rng.integers(50, 250, size)


def _draws(rng, size):
    return (rng.normal(-2, 0.3, (100, size)),)


def _tokens(vocabulary):
    return lambda rng, size: (rng.integers(0, vocabulary, size), rng.normal(size=(size, vocabulary)))


def _chosen_tokens(rng, size):
    return (-rng.exponential(3, size),)


def _plays(rewards):
    return lambda rng, size: (rng.random((size, 4) if rewards else 4), rng.integers(0, 4, size))


def _streamed(y_true, y_score):
    total = fm.Accumulator([fm.roc_auc_score, fm.log_loss])
    total.update(y_true, y_score)
    return total.result()


def _pair(rng, length):
    return tuple(rng.normal(size=(2, length)).cumsum(1))


def _sets(rng, length):
    return tuple(rng.normal(size=(2, max(4000 // length, 2), length)).cumsum(2))


def _haystack(rng, length):
    return rng.normal(size=length).cumsum(), rng.normal(size=4000).cumsum()


def _within_a_tenth(function):
    return lambda x, y: function(x, y, window=(len(x[0]) if np.ndim(x[0]) else len(x)) // 10)


def _paired_by_dtaidistance(X, Y):
    return [dtw.dtaidistance_pair(x, y) for x, y in zip(X, Y, strict=True)]


def _of_series(name, data, ours, sizes=LENGTHS, **peers):
    return Subject(name, data, ours, peers, sizes=sizes)


_PROBABILITIES, _AUC = registry.binary_probabilities, fm.roc_auc_score

SUBJECTS = [
    *map(_of_metric, registry.CASES),
    Subject("auc", _curve, fm.auc, {"scikit-learn": sklearn.metrics.auc}),
    Subject(
        "metric_at_thresholds",
        _coarse_scores,
        partial(fm.metric_at_thresholds, metric_func=fm.accuracy_score),
        {"scikit-learn": scikit_learn("metric_at_thresholds", metric_func=sklearn.metrics.accuracy_score)},
    ),
    Subject("best_threshold", _PROBABILITIES, fm.best_threshold, {"scikit-learn": decisions.best_f1_on_the_curve}),
    Subject("calibration_table", _PROBABILITIES, fm.calibration_table, {"scikit-learn": decisions.calibration_curve}),
    Subject(
        "confidence_interval",
        _PROBABILITIES,
        partial(decisions.bootstrap, _AUC),
        {"rapidstats": decisions.rapidstats_auc},
        sizes=ROWS[:2],
    ),
    Subject("confidence_interval, DeLong", _PROBABILITIES, partial(fm.confidence_interval, _AUC), {}),
    Subject("compare", _two_models, partial(fm.compare, _AUC), {}),
    Subject(
        "by_group",
        _groups,
        lambda y, p, g: fm.by_group(_AUC, y, p, groups=g),
        {"polars-ds": decisions.polars_ds_groups},
    ),
    Subject("evaluate_classifier", _PROBABILITIES, lambda y, p: fm.evaluate_classifier(y, y_score=p), {}),
    Subject("evaluate_regressor", registry.amounts, fm.evaluate_regressor, {}),
    Subject("Accumulator", _PROBABILITIES, _streamed, {}),
    *(_like(models.criterion(name, 2), _fits) for name in ("aic", "aicc", "bic")),
    _like(models.waic(100, 1), _draws, "waic of 100 draws", (100, 10**4, 10**5)),
    _like(models.perplexity(()), _tokens(30), "perplexity over 30 tokens", ROWS[:3]),
    _like(models.perplexity(()), _tokens(1000), "perplexity over 1,000 tokens", ROWS[:2]),
    _like(models.token_perplexity(1), _chosen_tokens),
    *(_like(models.regret(name, 1), _plays("pseudo" not in name), name) for name in models.REGRETS),
    _of_series("dtw", _pair, fm.dtw, dtaidistance=dtw.dtaidistance_pair, tsdistances=dtw.tsdistances_matrix),
    _of_series("dtw_path", _pair, fm.dtw_path, dtaidistance=dtw.dtaidistance_path),
    _of_series("dtw_matrix", _sets, fm.dtw_matrix, tsdistances=dtw.tsdistances_matrix),
    _of_series("dtw_paired", _sets, fm.dtw_paired, dtaidistance=_paired_by_dtaidistance),
    _of_series(
        "dtw_neighbors", _sets, _within_a_tenth(fm.dtw_neighbors), wildboar=_within_a_tenth(dtw.wildboar_nearest)
    ),
    _of_series(
        "dtw_search",
        _haystack,
        _within_a_tenth(dtw.best_match),
        LENGTHS[:3],
        wildboar=_within_a_tenth(dtw.wildboar_search),
    ),
    _of_series(
        "dtw_barycenter",
        _sets,
        lambda X, _: dtw.ten_rounds(X),
        LENGTHS[:3],
        dtaidistance=lambda X, _: dtw.dtaidistance_ten_rounds(X),
    ),
]
