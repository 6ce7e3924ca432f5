"""Information criteria: a model's fit, charged for its flexibility. Among models of the same data, lower is better."""

import functools
import math
from dataclasses import dataclass, field
from typing import Any, NoReturn

import numpy as np

from ._inputs import checks
from ._inputs.columns import FLOAT64, ArrayLike, frozen, numbers, position
from ._kernels import criteria
from ._plan import Plan, metric
from ._rows.draws import over_draws
from ._rows.lines import Lines
from ._rows.targets import Domain, targets
from ._runtime.jit import Compiled
from ._summaries.sums import Squares
from ._undefined import Undefined, warn
from .regression.errors import ERROR_SQUARES

Array = np.ndarray

_LEAST = {"log_likelihood": -math.inf, "n_params": 0, "n_samples": 1}
_READ_AS_THEY_ARE = frozenset(map(np.dtype, ("f8", "f4", "i8", "i4", "u1")))
_RELIABLE_VARIANCE = 0.4
_MOST_NAMED = 10  # observations in a warning


def _per_model(values: ArrayLike, name: str) -> Any:
    """A float, or an array of a type that the kernel reads."""
    if isinstance(values, float) or (isinstance(values, int) and abs(values) < 2**63):
        return float(values)
    single = np.isscalar(values) or getattr(values, "ndim", None) == 0
    if single:
        values = values.reshape(1) if hasattr(values, "reshape") else [values]
    array = np.asarray(numbers(values, name))
    checks.require_rows(array, name)
    return float(array[0]) if single else array if array.dtype in _READ_AS_THEY_ARE else array.astype(FLOAT64)


def _explain(models: dict[str, Any], values: Array) -> NoReturn:
    for name, each in models.items():
        column, least = np.atleast_1d(each), _LEAST[name]
        checks.require_finite(column, name)
        checks.require(column, name, functools.partial(np.less_equal, least), f"must be at least {least}")
    index = int(np.isfinite(values).argmin())
    where = f" at {position(index, values.shape)}" if values.ndim else ""
    if np.isinf(values.flat[index]):
        raise ValueError(f"log_likelihood or n_params is so large{where} that the criterion overflows float64.")
    _, k, n = (np.broadcast_to(each, values.shape).flat[index] for each in models.values())
    raise ValueError(f"AICc needs n_samples above n_params + 1, but n_samples is {n:g} and n_params {k:g}{where}.")


def _criterion(penalty: Compiled, *arguments: ArrayLike) -> float | Array:
    models = {name: _per_model(values, name) for name, values in zip(_LEAST, arguments, strict=True)}
    shapes = {name: each.shape for name, each in models.items() if type(each) is not float}
    try:
        shape = (
            np.broadcast_shapes(*shapes.values()) if len({*shapes.values()}) > 1 else max(shapes.values(), default=())
        )
    except ValueError:
        described = " and ".join(f"{name} has shape {shape}" for name, shape in shapes.items())
        raise ValueError(f"{described}. They must broadcast together.") from None
    flat = (
        each if type(each) is float else frozen(each if each.shape == shape else np.broadcast_to(each, shape)).ravel()
        for each in models.values()
    )
    values = np.empty(shape)
    if not criteria.penalising(penalty)(*flat, values.ravel()):
        _explain(models, values)
    return values if shape else float(values)


def aic(log_likelihood: ArrayLike, n_params: ArrayLike) -> float | Array:
    """Akaike's information criterion, 2k − 2 ln L. It estimates how badly a model will predict new data.

    Parameters
    ----------
    log_likelihood : float or array-like
        ln L, the maximised log-likelihood summed over the observations. Arrays, with a value per model, broadcast.
    n_params : float or array-like
        k, the number of fitted parameters. For least squares, statsmodels counts the coefficients, intercept
        included, and R also counts the variance. So R's AIC is higher by 2 for one fit; they rank models alike.

    Returns
    -------
    float, or ndarray with a value per model

    Examples
    --------
    >>> import fastmetrics as fm
    >>> fm.aic([-120.0, -118.5], n_params=[3, 5])
    array([246., 247.])
    """
    return _criterion(criteria.akaike, log_likelihood, n_params, 1.0)


def aicc(log_likelihood: ArrayLike, n_params: ArrayLike, n_samples: ArrayLike) -> float | Array:
    """AIC corrected for a small sample: AIC + 2k(k + 1) / (n − k − 1).

    Parameters
    ----------
    log_likelihood, n_params : float or array-like
        As for `aic`. The correction is derived for a k that counts the variance too.
    n_samples : int or array-like
        n, the number of observations. It must be above k + 1.

    Returns
    -------
    float, or ndarray with a value per model

    Examples
    --------
    >>> import fastmetrics as fm
    >>> fm.aicc(-120.0, n_params=3, n_samples=16)
    248.0
    """
    return _criterion(criteria.corrected_akaike, log_likelihood, n_params, n_samples)


def bic(log_likelihood: ArrayLike, n_params: ArrayLike, n_samples: ArrayLike) -> float | Array:
    """The Bayesian information criterion, k ln n − 2 ln L. From 8 observations on it charges more than AIC.

    Parameters
    ----------
    log_likelihood, n_params : float or array-like
        As for `aic`. R counts the variance of a least-squares fit, so its BIC is ln n above that of statsmodels.
    n_samples : int or array-like
        n, the number of observations.

    Returns
    -------
    float, or ndarray with a value per model

    Examples
    --------
    >>> import fastmetrics as fm
    >>> round(fm.bic(-120.0, n_params=3, n_samples=100), 2)
    253.82
    """
    return _criterion(criteria.schwarz, log_likelihood, n_params, n_samples)


@metric("values")
def gaussian_log_likelihood(y_true: ArrayLike, y_pred: ArrayLike) -> Plan[float]:
    """The log-likelihood of a least-squares fit, for `aic` and `bic`: −n/2 (ln(2π MSE) + 1).

    The errors are taken as normal, with the variance that makes them likeliest. Constants are included.

    Parameters
    ----------
    $target

    Returns
    -------
    float
        For a perfect fit it is inf, with a warning.

    Examples
    --------
    >>> import fastmetrics as fm
    >>> round(fm.gaussian_log_likelihood([1, 2], [2, 1]), 4)
    -2.8379
    """

    def formula(errors: Squares, undefined: Undefined) -> Array:
        deviation = errors.root_means[:, 0]
        values = -errors.weight * (np.log(deviation) + (math.log(2 * math.pi) + 1) / 2)
        return undefined.replace(values, deviation == 0, "The likelihood of a perfect fit has no maximum", np.inf)

    return Plan(targets, (y_true, y_pred, None), ((ERROR_SQUARES,), Domain(one_output=True)), formula)


@dataclass(frozen=True, eq=False)
class WAIC:
    """The result of `waic`."""

    waic: float
    se: float
    elpd: float
    p_waic: float
    pointwise: Array = field(repr=False)


def _warn_of_unreliable(variances: Array) -> None:
    unreliable = np.flatnonzero(variances > _RELIABLE_VARIANCE)
    if len(unreliable):
        named = ", ".join(map(str, unreliable[:_MOST_NAMED]))
        more = f" and {len(unreliable) - _MOST_NAMED} more" if len(unreliable) > _MOST_NAMED else ""
        warn(
            f"WAIC may be unreliable: the log-likelihood has a variance above {_RELIABLE_VARIANCE} at "
            f"observation{'s' * (len(unreliable) > 1)} {named}{more}. Consider cross-validation instead.",
            UserWarning,
        )


def waic(log_likelihood: ArrayLike, *, progress: bool | None = None) -> WAIC:
    """The widely applicable information criterion of a Bayesian model, from posterior draws.

    Each observation scores the log of its mean likelihood, less the variance of its log-likelihood. Variances divide
    by n − 1, as in R's loo. A warning names the observations whose variance is above 0.4, where WAIC is unreliable.

    Parameters
    ----------
    log_likelihood : array-like of shape (draws, observations) or (chains, draws, observations)
        The finite log-likelihood of each observation under each of at least two draws. It may lie in memory in either
        order, or be memory-mapped; it is never copied whole.
    progress : bool, optional
        Show a progress bar. By default one appears after two seconds, on a terminal or in a notebook.

    Returns
    -------
    WAIC
        ``waic`` is on the deviance scale, as AIC is, and ``se`` is its standard error. ``elpd`` is −waic / 2, the
        expected log predictive density. ``p_waic`` is the effective number of parameters, the sum of the variances.
        ``pointwise`` holds each observation's share of ``waic``.

    Examples
    --------
    >>> import fastmetrics as fm
    >>> result = fm.waic([[-1.0, -2.0], [-1.2, -2.4], [-0.8, -2.2]])
    >>> round(result.waic, 3), round(result.p_waic, 3)
    (6.507, 0.08)
    """
    draws = Lines.of(log_likelihood, "log_likelihood")
    shape = draws.column.shape
    if len(shape) not in (2, 3):
        raise ValueError(
            f"log_likelihood must have shape (draws, observations) or (chains, draws, observations); got {shape}."
        )
    checks.require_rows(draws.column, "log_likelihood")
    if draws.count < 2:
        raise ValueError(f"log_likelihood needs at least 2 draws to have a variance; its shape is {shape}.")
    log_means, variances = over_draws(draws, progress)
    if not np.isfinite(variances).all():
        checks.require_finite(draws.column, "log_likelihood")
        raise ValueError("log_likelihood varies so widely that its variance overflows float64.")
    _warn_of_unreliable(variances)
    pointwise = 2 * (variances - log_means)
    if draws.length == 1:
        warn("The standard error of WAIC is undefined for one observation; it is taken as nan.")
    se = math.sqrt(draws.length * pointwise.var(ddof=1)) if draws.length > 1 else math.nan
    total = float(pointwise.sum())
    return WAIC(total, se, -total / 2, float(variances.sum()), pointwise)
