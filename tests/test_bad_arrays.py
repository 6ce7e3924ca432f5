"""Each kind of bad array, in each array argument of every public function that tests/registry.py does not list."""

import functools

import dask.array
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import fastmetrics as fm
import fastmetrics.dask

from .registry import CASES

RNG = np.random.default_rng(0)
LABELS, (P, Q), SERIES = np.arange(12) % 2, RNG.uniform(0.1, 0.9, (2, 12)), RNG.normal(size=(12, 5))
SCORED, WEIGHT = {"y_true": LABELS, "y_score": P}, {"sample_weight": Q}
PREDICTED, PROBABLE = {"y_true": LABELS, "y_pred": P}, {"y_true": LABELS, "y_proba": P}
MODELS = {"log_likelihood": -P, "n_params": LABELS + 1, "n_samples": LABELS + 20}
REWARDS, MEANS = {"rewards": SERIES, "actions": LABELS}, {"means": P, "actions": LABELS}


def on_axes(name):
    return lambda **arrays: getattr(fm.plot, name)(**arrays, ax=Figure().subplots())


def on_dask(y_true, y_pred):
    chunks = [dask.array.from_array(np.asanyarray(column), 5, asarray=False) for column in (y_true, y_pred)]
    with dask.config.set(scheduler="synchronous"):
        return fastmetrics.dask.evaluate(fm.log_loss, *chunks)


# name: the good arrays, and how to call it if not plainly
CALLS = {
    "auc": ({"x": np.sort(P), "y": Q},),
    "metric_at_thresholds": (SCORED | WEIGHT, functools.partial(fm.metric_at_thresholds, metric_func=fm.f1_score)),
    "aic": ({"log_likelihood": -P, "n_params": LABELS},),
    "aicc": (MODELS,),
    "bic": (MODELS,),
    "waic": ({"log_likelihood": SERIES / 10},),
    "perplexity": ({"y_true": LABELS, "logits": SERIES, "mask": np.ones(12)},),
    "token_perplexity": ({"log_probs": -P, "mask": np.ones(12)},),
    "regret": (REWARDS,),
    "regret_curve": (REWARDS,),
    "pseudo_regret": (MEANS,),
    "pseudo_regret_curve": (MEANS,),
    "dtw": ({"x": P, "y": Q},),
    "dtw_path": ({"x": P, "y": Q},),
    "dtw_matrix": ({"X": SERIES, "Y": SERIES},),
    "dtw_paired": ({"X": SERIES, "Y": SERIES},),
    "dtw_neighbors": ({"queries": SERIES, "candidates": SERIES},),
    "dtw_search": ({"query": P, "series": Q},),
    "dtw_barycenter": ({"X": SERIES, "init": P, "weights": Q},),
    "confidence_interval": (PREDICTED | WEIGHT, functools.partial(fm.confidence_interval, fm.mean_absolute_error)),
    "compare": ({"y_true": LABELS, "y_a": P, "y_b": Q}, functools.partial(fm.compare, fm.roc_auc_score)),
    "best_threshold": (SCORED | WEIGHT,),
    "by_group": (PREDICTED | WEIGHT, functools.partial(fm.by_group, fm.mean_squared_error, groups=LABELS)),
    "calibration_table": (PROBABLE | WEIGHT,),
    "evaluate_classifier": (SCORED | WEIGHT,),
    "evaluate_regressor": (PREDICTED | WEIGHT,),
    "Accumulator": (PREDICTED | WEIGHT, lambda **arrays: fm.Accumulator(fm.r2_score).update(**arrays)),
    "plot.roc": (SCORED | WEIGHT, on_axes("roc")),
    "plot.precision_recall": (SCORED | WEIGHT, on_axes("precision_recall")),
    "plot.thresholds": (SCORED | WEIGHT, on_axes("thresholds")),
    "plot.confusion_matrix": ({"y_true": LABELS, "y_pred": LABELS}, on_axes("confusion_matrix")),
    "plot.calibration": (PROBABLE | WEIGHT, on_axes("calibration")),
    "plot.residuals": (PREDICTED | WEIGHT, on_axes("residuals")),
    "plot.alignment": ({"x": P, "y": Q}, on_axes("alignment")),
    "plot.regret": ({"curve": P}, on_axes("regret")),
    "dask.evaluate": (PREDICTED, on_dask),
    "dask.dtw_matrix": ({"X": SERIES, "Y": SERIES}, lambda **arrays: fastmetrics.dask.dtw_matrix(**arrays).compute()),
    "dask.dtw_neighbors": ({"queries": SERIES, "candidates": SERIES}, fastmetrics.dask.dtw_neighbors),
}


def test_every_public_function_is_tried():
    public = {*fm.__all__, *(f"plot.{n}" for n in fm.plot.__all__), *(f"dask.{n}" for n in fastmetrics.dask.__all__)}
    without_arrays = {"plot", "Report", "UndefinedMetricWarning", "get_num_threads", "set_num_threads"}
    assert public - {case.name for case in CASES} - set(CALLS) <= without_arrays


def with_value(value):
    def spoil(array):
        array = array.astype(object if isinstance(value, str | None) else float)
        array.flat[7] = value
        return array

    return spoil


SPOILERS = {
    "NaN": with_value(np.nan),
    "infinity": with_value(np.inf),
    "None": with_value(None),
    "text": with_value("text"),
    "masked": lambda array: np.ma.masked_invalid(with_value(np.nan)(array)),
    "null": lambda array: (pd.Series if array.ndim == 1 else pd.DataFrame)(with_value(None)(array)).convert_dtypes(),
    "empty": lambda array: array[:0],
    "complex": lambda array: array + 1j,
}


@pytest.mark.parametrize("kind", SPOILERS)
@pytest.mark.parametrize("name", CALLS)
def test_error_names_the_argument(name, kind):
    arrays, function = (*CALLS[name], getattr(fm, name, None))[:2]
    function(**arrays)
    for argument, array in arrays.items():
        # A driver's predictions are called what its metric calls them.
        with pytest.raises((ValueError, TypeError), match=rf"\b({argument}|y_proba)\b") as caught:
            function(**arrays | {argument: SPOILERS[kind](array)})
        assert "numba" not in caught.type.__module__
