"""From a value per output to the result."""

from collections.abc import Callable

import numpy as np

from .._inputs import checks
from .._inputs.columns import ArrayLike, vector
from .._undefined import Undefined

Array = np.ndarray
MultiOutput = str | ArrayLike
Combine = Callable[..., Array]  # of (segments, outputs) values, and the variances if those may be the weights


def _evenly(values: Array, variances: Array | None = None) -> Array:
    return values[:, 0] if values.shape[1] == 1 else values.mean(axis=1)


def _apart(values: Array, variances: Array | None = None) -> Array:
    return values


def _by_variance(values: Array, variances: Array) -> Array:
    total = variances.sum(axis=1)
    return np.where(total > 0, (values * variances).sum(axis=1) / total, _evenly(values))


_NAMED: dict[str, Combine] = {"uniform_average": _evenly, "raw_values": _apart}
_WITH_VARIANCE: dict[str, Combine] = {**_NAMED, "variance_weighted": _by_variance}


def combining(multioutput: MultiOutput, variance_allowed: bool = False) -> Combine:
    if isinstance(multioutput, str) or multioutput is None:
        named = _WITH_VARIANCE if variance_allowed else _NAMED
        checks.choice(name := multioutput or "uniform_average", "multioutput", named)
        return named[name]
    weights = np.array(vector(multioutput, "multioutput"), np.float64)
    checks.require_weights(weights, "multioutput")
    if not weights.any():
        raise ValueError("multioutput must give some output a weight above zero.")

    def weighted(values: Array, variances: Array | None = None) -> Array:
        if values.shape[1] != len(weights) or len(weights) == 1:
            raise ValueError(f"multioutput needs a weight for each of several outputs; it has {len(weights)}.")
        return (values * weights).sum(axis=1) / weights.sum()

    return weighted


def require_two_rows(scores: Array, rows: Array, undefined: Undefined) -> Array:
    """For scores that compare with a constant, which fits one row perfectly."""
    lone = rows < 2 if scores.ndim == 1 else rows[:, None] < 2
    return undefined.replace(scores, lone, "The score is undefined for fewer than two rows")
