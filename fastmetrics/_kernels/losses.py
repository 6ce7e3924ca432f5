"""The loss of one prediction: ``loss(truth, prediction, parameter)``.

A loss is NaN or infinite wherever an argument is, or lies outside its domain. That is the whole validation: the sum
comes out non-finite, and only then does Python look for the cause.
"""

import numpy as np

from .._runtime.jit import Compiled, helper
from .elementary import exp, log, log1p, log_of_normal

EPSILON = float(np.finfo(np.float64).eps)

Classes = tuple[int, int]  # the codes of the negative and the positive class


@helper
def given(value: float, _: float, __: float) -> float:
    """For losses that were computed beforehand."""
    return np.float64(value)


@helper
def residual(y: float, prediction: float, _: float) -> float:
    return np.float64(y) - np.float64(prediction)


@helper
def absolute_error(y: float, prediction: float, _: float) -> float:
    return abs(residual(y, prediction, _))


@helper
def squared_error(y: float, prediction: float, _: float) -> float:
    gap = residual(y, prediction, _)
    return gap * gap


@helper
def relative_error(y: float, prediction: float, _: float) -> float:
    size = abs(np.float64(y))
    return absolute_error(y, prediction, _) / (size if size > EPSILON else EPSILON)


@helper
def squared_log_error(y: float, prediction: float, _: float) -> float:
    # One logarithm of a ratio, since the difference of two would cancel far from zero.
    smaller = np.float64(y if y < prediction else prediction)
    excess = absolute_error(y, prediction, _) / (1.0 + smaller)
    gap = log1p(excess)
    return gap * gap if (smaller > -1) & (excess < np.inf) else np.nan


@helper
def pinball(y: float, prediction: float, alpha: float) -> float:
    gap = residual(y, prediction, alpha)
    return gap * (alpha if gap >= 0 else alpha - 1.0)


@helper
def _unit_deviance(y: float, mean: float, power: float, closed_form: float) -> float:
    """Half the Tweedie deviance over mean**(2 - power). Near y = mean the closed form cancels, so a series is used."""
    r = (y - mean) / mean
    series = 1.0
    for k in range(11, 0, -1):
        series = 1.0 + series * r * ((1.0 - power - k) / (k + 2))
    return 0.5 * r * r * series if abs(r) < 0.0625 / max(1.0, abs(power)) else closed_form


@helper
def poisson_divergence(y: float, mean: float, _: float) -> float:
    ratio = y / mean
    value = 2.0 * mean * _unit_deviance(y, mean, 1.0, ratio * log(ratio) - ratio + 1.0)
    return value if y != 0 else 2.0 * mean


@helper
def gamma_divergence(y: float, mean: float, _: float) -> float:
    ratio = y / mean
    return 2.0 * _unit_deviance(y, mean, 2.0, ratio - log(ratio) - 1.0)


@helper
def tweedie_divergence(y: float, mean: float, power: float) -> float:
    """Also for a mean of zero or less, which a stretch of valid targets can have when the power is below 2."""
    a, b = 1.0 - power, 2.0 - power
    of_y = exp(b * log(y if y > 0 else 0.0)) * (1.0 / (a * b))
    of_mean = exp(b * log(mean))
    closed_form = of_y / of_mean - (y / mean) * (1.0 / a) + 1.0 / b
    return 2.0 * (of_mean * _unit_deviance(y, mean, power, closed_form) if mean > 0 else of_y)


def _deviance(divergence: Compiled) -> Compiled:
    @helper
    def deviance(y: float, prediction: float, power: float) -> float:
        valid = (prediction > 0) & ((y > 0) | ((y == 0) & (power < 2)) | (power < 0))
        return divergence(np.float64(y), np.float64(prediction), power) if valid else np.nan

    return deviance


poisson_deviance = _deviance(poisson_divergence)
gamma_deviance = _deviance(gamma_divergence)
tweedie_deviance = _deviance(tweedie_divergence)


@helper
def _known(label: int, classes: Classes) -> bool:
    return (label == classes[0]) | (label == classes[1])


@helper
def is_probability(value: float) -> bool:
    return (value >= 0) & (value <= 1)


@helper
def clipped(probability: float) -> float:
    raised = np.float64(probability) if probability > EPSILON else EPSILON
    return raised if raised < 1 - EPSILON else 1 - EPSILON


@helper
def binary_log_loss(label: int, probability: float, classes: Classes) -> float:
    p = clipped(probability)
    complement = 1.0 - p
    positive = label == classes[1]
    rounded_off = 0.0 if positive else (1.0 - complement) - p  # matters when p is tiny
    loss = -log_of_normal(p if positive else complement) - rounded_off
    return loss if _known(label, classes) & is_probability(probability) else np.nan


@helper
def binary_brier(label: int, probability: float, classes: Classes) -> float:
    """Summed over both classes, as for a matrix."""
    loss = 2.0 * squared_error(1.0 if label == classes[1] else 0.0, probability, 0.0)
    return loss if _known(label, classes) & is_probability(probability) else np.nan


@helper
def hinge(margin: float) -> float:
    return 1.0 - margin if margin < 1 else margin - margin  # zero, unless the margin is NaN or infinite


@helper
def binary_hinge(label: int, score: float, classes: Classes) -> float:
    margin = np.float64(score) if label == classes[1] else -np.float64(score)
    return hinge(margin) if _known(label, classes) else np.nan


def _hit_above(threshold: float) -> Compiled:
    @helper
    def hit(label: int, score: float, classes: Classes) -> float:
        right = (score > threshold) == (label == classes[1])
        return (1.0 if right else 0.0) if _known(label, classes) & (abs(score) < np.inf) else np.nan

    return hit


hit_as_probability, hit_as_margin = _hit_above(0.5), _hit_above(0.0)


@helper
def no_probability(_: int, score: float, __: Classes) -> float:
    return 0.0 if is_probability(score) else 1.0


def _in_class(side: int) -> Compiled:
    @helper
    def in_class(label: int, _: float, classes: Classes) -> float:
        return 1.0 if label == classes[side] else 0.0

    return in_class


is_negative, is_positive = _in_class(0), _in_class(1)
