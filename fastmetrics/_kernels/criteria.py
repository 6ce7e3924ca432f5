"""Information criteria of many models. Each argument is one float for all of them, or a flat array."""

import functools
from typing import Any

import numpy as np

from .._runtime.jit import Compiled, helper, kernel
from .elementary import log_of_normal
from .weights import Array


@helper
def akaike(k: float, _: float) -> float:
    return 2 * k


@helper
def corrected_akaike(k: float, n: float) -> float:
    return 2 * k + 2 * k * (k + 1) / (n - k - 1) if n - k - 1 > 0 else np.nan


@helper
def schwarz(k: float, n: float) -> float:
    return k * log_of_normal(n)


@helper
def _of_model(values: Any, model: int) -> float:
    if isinstance(values, float):
        return values
    return np.float64(values[model])


@functools.cache
def penalising(penalty: Compiled) -> Compiled:
    @kernel
    def criteria(log_likelihood: Any, n_params: Any, n_samples: Any, out: Array) -> bool:
        """Returns whether all arguments are valid."""
        valid = True
        for model in range(len(out)):
            fit, k, n = _of_model(log_likelihood, model), _of_model(n_params, model), _of_model(n_samples, model)
            out[model] = value = penalty(k, n) - 2 * fit
            valid &= (abs(value) < np.inf) & (k >= 0) & (n >= 1) & (n < np.inf)
        return valid

    return criteria
