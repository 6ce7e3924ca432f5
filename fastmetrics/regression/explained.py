"""Scores of the form 1 − loss / (the loss of the best constant): 1 is perfect, and 0 no better than that constant."""

import numpy as np

from .._inputs import checks
from .._inputs.columns import ArrayLike
from .._kernels import losses
from .._plan import Plan, metric
from .._rows.quantiles import ordered_targets
from .._rows.targets import ANY_VALUES, Domain, Statistic, targets
from .._summaries.base import Bundle
from .._summaries.sums import SMALLEST_SPREAD, Moments
from .._undefined import Undefined
from .errors import SQUARED_ERROR, deviance, pinball
from .outputs import Array, MultiOutput, combining, require_two_rows

_SPREAD_OF_TRUTH = Statistic(Moments, losses.given)
SPREAD_OF_RESIDUALS = Statistic(Moments, losses.residual)


def _explained(loss: Array, baseline: Array, force_finite: bool, undefined: Undefined) -> Array:
    scores = 1 - loss / baseline
    if np.count_nonzero(baseline) == baseline.size:
        return scores
    reason = "The score is undefined where a constant predicts y_true without loss"
    scores = undefined.replace(scores, (baseline == 0) & (loss == 0), reason, 1.0 if force_finite else np.nan)
    return undefined.replace(scores, (baseline == 0) & (loss != 0), reason, 0.0 if force_finite else -np.inf)


def _of_spread(loss: Array, truth: Moments, force_finite: bool, undefined: Undefined) -> Array:
    spreads = truth.spreads
    if not (spreads.item() if spreads.size == 1 else spreads.min()) > SMALLEST_SPREAD:
        truth.require_in_range()
    return _explained(loss, spreads, force_finite, undefined)


def _against_mean(loss: Statistic, domain: Domain, data: tuple, multioutput: MultiOutput, force_finite: bool) -> Plan:
    checks.flag(force_finite, "force_finite")
    combine = combining(multioutput, variance_allowed=True)

    def formula(summary: Bundle, undefined: Undefined) -> Array:
        sums, truth = summary.parts
        scores = _of_spread(sums.totals, truth, force_finite, undefined)
        return combine(require_two_rows(scores, sums.rows, undefined), truth.spreads)

    return Plan(targets, data, ((loss, _SPREAD_OF_TRUTH._replace(parameter=loss.parameter)), domain), formula)


def _against_quantile(alpha: float, data: tuple, multioutput: MultiOutput) -> Plan:
    loss, combine = pinball(alpha), combining(multioutput)

    def formula(summary: Bundle, undefined: Undefined) -> Array:
        sums, *outputs = summary.parts
        baseline = np.array(
            [truth.pinball_total(truth.quantile(loss.parameter), loss.parameter) for truth in outputs]
        ).T
        return combine(require_two_rows(_explained(sums.totals, baseline, True, undefined), sums.rows, undefined))

    return Plan(ordered_targets, data, ((loss,),), formula)


@metric("values")
def r2_score(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    multioutput: MultiOutput = "uniform_average",
    force_finite: bool = True,
) -> Plan[float | Array]:
    """R², the share of the squared error saved against always predicting the mean.

    Parameters
    ----------
    $targets $sample_weight $variance_multioutput $force_finite

    Returns
    -------
    float, or ndarray with a value per output

    Examples
    --------
    >>> import fastmetrics as fm
    >>> fm.r2_score([1, 2, 3], [1, 2, 4])
    0.5
    """
    return _against_mean(SQUARED_ERROR, ANY_VALUES, (y_true, y_pred, sample_weight), multioutput, force_finite)


@metric("values")
def explained_variance_score(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    multioutput: MultiOutput = "uniform_average",
    force_finite: bool = True,
) -> Plan[float | Array]:
    """1 − the variance of the errors over that of the target. Unlike R² it forgives a constant bias.

    Parameters
    ----------
    $targets $sample_weight $variance_multioutput $force_finite

    Returns
    -------
    float, or ndarray with a value per output

    Examples
    --------
    >>> import fastmetrics as fm
    >>> fm.explained_variance_score([1, 2, 3], [11, 12, 13])
    1.0
    """
    checks.flag(force_finite, "force_finite")
    combine = combining(multioutput, variance_allowed=True)

    def formula(summary: Bundle, undefined: Undefined) -> Array:
        residuals, truth = summary.parts
        return combine(_of_spread(residuals.spreads, truth, force_finite, undefined), truth.spreads)

    return Plan(
        targets, (y_true, y_pred, sample_weight), ((SPREAD_OF_RESIDUALS, _SPREAD_OF_TRUTH), ANY_VALUES), formula
    )


@metric("values")
def d2_tweedie_score(
    y_true: ArrayLike, y_pred: ArrayLike, *, sample_weight: ArrayLike | None = None, power: float = 0
) -> Plan[float]:
    """The share of the Tweedie deviance saved against always predicting the mean.

    Parameters
    ----------
    $target $sample_weight $power

    Returns
    -------
    float

    Examples
    --------
    >>> import fastmetrics as fm
    >>> round(fm.d2_tweedie_score([1, 2, 6], [1, 3, 5], power=1), 3)
    0.874
    """
    return _against_mean(*deviance(power), (y_true, y_pred, sample_weight), "uniform_average", force_finite=False)


@metric("values")
def d2_pinball_score(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    alpha: float = 0.5,
    multioutput: MultiOutput = "uniform_average",
) -> Plan[float | Array]:
    """The share of the pinball loss saved against always predicting the alpha quantile.

    Parameters
    ----------
    $targets $sample_weight $alpha $multioutput

    Returns
    -------
    float, or ndarray with a value per output

    Examples
    --------
    >>> import fastmetrics as fm
    >>> fm.d2_pinball_score([1, 2, 3], [1, 3, 3], alpha=0.75)
    0.666...
    """
    return _against_quantile(alpha, (y_true, y_pred, sample_weight), multioutput)


@metric("values")
def d2_absolute_error_score(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    multioutput: MultiOutput = "uniform_average",
) -> Plan[float | Array]:
    """The share of the absolute error saved against always predicting the median.

    Parameters
    ----------
    $targets $sample_weight $multioutput

    Returns
    -------
    float, or ndarray with a value per output

    Examples
    --------
    >>> import fastmetrics as fm
    >>> fm.d2_absolute_error_score([1, 2, 3], [1, 3, 3])
    0.5
    """
    return _against_quantile(0.5, (y_true, y_pred, sample_weight), multioutput)
