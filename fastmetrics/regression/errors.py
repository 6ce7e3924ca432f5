"""Errors: lower is better, and 0 is perfect."""

import numpy as np

from .._inputs import checks
from .._inputs.columns import ArrayLike
from .._kernels import losses
from .._plan import Plan, metric
from .._rows.quantiles import ordered_targets, plain_errors
from .._rows.targets import ANY_VALUES, Domain, Rule, Statistic, targets
from .._summaries.base import Bundle
from .._summaries.sums import Maximum, Squares, Sums
from .._undefined import Undefined
from .outputs import Array, MultiOutput, combining

SQUARED_ERROR = Statistic(Sums, losses.squared_error)
_ABSOLUTE_ERROR = Statistic(Sums, losses.absolute_error)
_RELATIVE_ERROR = Statistic(Sums, losses.relative_error)
_SQUARED_LOG_ERROR = Statistic(Sums, losses.squared_log_error, 1.0)
ERROR_SQUARES = Statistic(Squares, losses.scaled_squared_error)
_LOG_ERROR_SQUARES = Statistic(Squares, losses.squared_log_error)
_LARGEST_ERROR = Statistic(Maximum, losses.absolute_error)

_ABOVE_MINUS_ONE = Rule(lambda y: y > -1, "must be above -1 for a logarithmic error")
_POSITIVE = Rule(lambda y: y > 0, "must be positive for this deviance")
_NOT_NEGATIVE = Rule(lambda y: y >= 0, "must not be negative for this deviance")
_LOG_DOMAIN = Domain(_ABOVE_MINUS_ONE, _ABOVE_MINUS_ONE)
_ONE_OUTPUT = Domain(one_output=True)


def _mean_plan(loss: Statistic, data: tuple, multioutput: MultiOutput, domain: Domain = ANY_VALUES) -> Plan:
    combine, root = combining(multioutput), loss.kind is Squares
    return Plan(targets, data, ((loss,), domain), lambda sums, _: combine(sums.root_means if root else sums.means))


def pinball(alpha: float) -> Statistic:
    return Statistic(Sums, losses.pinball, checks.real(alpha, "alpha", 0, 1))


# The general deviance divides by (1 - power)(2 - power). This close to a root, its limit is the more accurate.
_NEAR_POLE = 1e-8


def deviance(power: float) -> tuple[Statistic, Domain]:
    power = checks.real(power, "power", ends="()")
    if abs(power - 1) < _NEAR_POLE or abs(power - 2) < _NEAR_POLE:
        power = float(round(power))
    if 0 < power < 1:
        raise ValueError(f"No Tweedie distribution has a power between 0 and 1; got {power}.")
    if power == 0:
        return SQUARED_ERROR, _ONE_OUTPUT
    loss = losses.deviance_of(losses.divergence_of(power))
    truth = None if power < 0 else _NOT_NEGATIVE if power < 2 else _POSITIVE
    return Statistic(Sums, loss, power), Domain(truth, _POSITIVE, one_output=True)


def _deviance_plan(power: float, *data: ArrayLike) -> Plan:
    loss, domain = deviance(power)
    return _mean_plan(loss, data, "uniform_average", domain)


@metric("values")
def mean_absolute_error(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    multioutput: MultiOutput = "uniform_average",
) -> Plan[float | Array]:
    """The mean of |y_true − y_pred| (MAE). The median minimises it.

    Parameters
    ----------
    $targets $sample_weight $multioutput

    Returns
    -------
    float, or ndarray with a value per output

    Examples
    --------
    >>> import fastmetrics as fm
    >>> fm.mean_absolute_error([1, 2, 4], [1, 3, 2])
    1.0
    """
    return _mean_plan(_ABSOLUTE_ERROR, (y_true, y_pred, sample_weight), multioutput)


@metric("values")
def mean_squared_error(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    multioutput: MultiOutput = "uniform_average",
) -> Plan[float | Array]:
    """The mean of (y_true − y_pred)² (MSE). The mean minimises it.

    Parameters
    ----------
    $targets $sample_weight $multioutput

    Returns
    -------
    float, or ndarray with a value per output

    Examples
    --------
    >>> import fastmetrics as fm
    >>> fm.mean_squared_error([1, 2], [1, 5])
    4.5
    """
    return _mean_plan(SQUARED_ERROR, (y_true, y_pred, sample_weight), multioutput)


@metric("values")
def root_mean_squared_error(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    multioutput: MultiOutput = "uniform_average",
) -> Plan[float | Array]:
    """The root of the mean squared error (RMSE), in the target's own unit.

    Parameters
    ----------
    $targets $sample_weight $multioutput

    Returns
    -------
    float, or ndarray with a value per output

    Examples
    --------
    >>> import fastmetrics as fm
    >>> fm.root_mean_squared_error([1, 2], [4, 5])
    3.0
    """
    return _mean_plan(ERROR_SQUARES, (y_true, y_pred, sample_weight), multioutput)


@metric("values")
def mean_absolute_percentage_error(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    multioutput: MultiOutput = "uniform_average",
) -> Plan[float | Array]:
    """The mean of |y_true − y_pred| / |y_true| (MAPE), as a fraction. A true 0 counts as float64's epsilon.

    Parameters
    ----------
    $targets $sample_weight $multioutput

    Returns
    -------
    float, or ndarray with a value per output

    Examples
    --------
    >>> import fastmetrics as fm
    >>> fm.mean_absolute_percentage_error([100, 200], [150, 200])
    0.25
    """
    return _mean_plan(_RELATIVE_ERROR, (y_true, y_pred, sample_weight), multioutput)


@metric("values")
def mean_squared_log_error(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    multioutput: MultiOutput = "uniform_average",
) -> Plan[float | Array]:
    """The mean squared difference of ln(1 + y) (MSLE). All values must be above −1.

    Parameters
    ----------
    $targets $sample_weight $multioutput

    Returns
    -------
    float, or ndarray with a value per output

    Examples
    --------
    >>> import fastmetrics as fm
    >>> fm.mean_squared_log_error([0, 3], [1, 3])
    0.2402...
    """
    return _mean_plan(_SQUARED_LOG_ERROR, (y_true, y_pred, sample_weight), multioutput, _LOG_DOMAIN)


@metric("values")
def root_mean_squared_log_error(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    multioutput: MultiOutput = "uniform_average",
) -> Plan[float | Array]:
    """The root of the mean squared difference of ln(1 + y) (RMSLE). All values must be above −1.

    Parameters
    ----------
    $targets $sample_weight $multioutput

    Returns
    -------
    float, or ndarray with a value per output

    Examples
    --------
    >>> import fastmetrics as fm
    >>> fm.root_mean_squared_log_error([0, 3], [1, 3])
    0.4901...
    """
    return _mean_plan(_LOG_ERROR_SQUARES, (y_true, y_pred, sample_weight), multioutput, _LOG_DOMAIN)


@metric("values")
def mean_pinball_loss(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    alpha: float = 0.5,
    multioutput: MultiOutput = "uniform_average",
) -> Plan[float | Array]:
    """The mean error with a shortfall weighed by alpha and an excess by 1 − alpha. That quantile minimises it.

    Parameters
    ----------
    $targets $sample_weight $alpha $multioutput

    Returns
    -------
    float, or ndarray with a value per output

    Examples
    --------
    >>> import fastmetrics as fm
    >>> fm.mean_pinball_loss([10, 10], [8, 10], alpha=0.9)
    0.9
    """
    return _mean_plan(pinball(alpha), (y_true, y_pred, sample_weight), multioutput)


@metric("values")
def median_absolute_error(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    multioutput: MultiOutput = "uniform_average",
    sample_weight: ArrayLike | None = None,
) -> Plan[float | Array]:
    """The median of |y_true − y_pred|, which outliers do not move.

    Parameters
    ----------
    $targets $multioutput $sample_weight

    Returns
    -------
    float, or ndarray with a value per output

    Examples
    --------
    >>> import fastmetrics as fm
    >>> fm.median_absolute_error([1, 2, 3], [1, 3, 100])
    1.0
    """
    combine = combining(multioutput)

    def formula(outputs: Bundle, _: Undefined) -> Array:
        return combine(np.array([errors.quantile(0.5) for errors in outputs.parts]).T)

    return Plan(ordered_targets, (y_true, y_pred, sample_weight), ((),), formula, shortcut=plain_errors)


@metric("values")
def max_error(y_true: ArrayLike, y_pred: ArrayLike) -> Plan[float]:
    """The largest |y_true − y_pred|.

    Parameters
    ----------
    $target

    Returns
    -------
    float

    Examples
    --------
    >>> import fastmetrics as fm
    >>> fm.max_error([1, 2, 4], [1, 3, 2])
    2.0
    """
    return Plan(targets, (y_true, y_pred, None), ((_LARGEST_ERROR,), _ONE_OUTPUT), lambda largest, _: largest.values)


@metric("values")
def mean_tweedie_deviance(
    y_true: ArrayLike, y_pred: ArrayLike, *, sample_weight: ArrayLike | None = None, power: float = 0
) -> Plan[float]:
    """The mean deviance of a distribution whose variance grows as the mean to some power.

    Parameters
    ----------
    $target $sample_weight $power

    Returns
    -------
    float

    Examples
    --------
    >>> import fastmetrics as fm
    >>> round(fm.mean_tweedie_deviance([0, 4], [1, 4], power=1.5), 6)
    2.0
    """
    return _deviance_plan(power, y_true, y_pred, sample_weight)


@metric("values")
def mean_poisson_deviance(
    y_true: ArrayLike, y_pred: ArrayLike, *, sample_weight: ArrayLike | None = None
) -> Plan[float]:
    """The mean deviance for counts. `y_pred` must be positive, and `y_true` not negative.

    Parameters
    ----------
    $target $sample_weight

    Returns
    -------
    float

    Examples
    --------
    >>> import fastmetrics as fm
    >>> fm.mean_poisson_deviance([0, 4], [1, 4])
    1.0
    """
    return _deviance_plan(1, y_true, y_pred, sample_weight)


@metric("values")
def mean_gamma_deviance(y_true: ArrayLike, y_pred: ArrayLike, *, sample_weight: ArrayLike | None = None) -> Plan[float]:
    """The mean deviance for positive amounts whose errors grow with their size.

    Parameters
    ----------
    $target $sample_weight

    Returns
    -------
    float

    Examples
    --------
    >>> import fastmetrics as fm
    >>> round(fm.mean_gamma_deviance([2, 4], [1, 4]), 4)
    0.3069
    """
    return _deviance_plan(2, y_true, y_pred, sample_weight)
