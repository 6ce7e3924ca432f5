"""The loss of one prediction: ``loss(truth, prediction, parameter)``.

A loss is NaN or infinite wherever an argument is, or lies outside its domain. That is the whole validation: the sum
comes out non-finite, and only then does Python look for the cause.
"""

import functools
import math

import numpy as np

from .._runtime.jit import Compiled, helper
from .elementary import exp, log1p, log_of_normal, log_of_positive, log_ratio

EPSILON = float(np.finfo(np.float64).eps)
_LN2 = float(np.log(2))
_JOINT_ROWS = 256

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
def scaled_squared_error(y: float, prediction: float, scale: float) -> float:
    gap = residual(y, prediction, scale) * scale
    return gap * gap


@helper
def relative_error(y: float, prediction: float, _: float) -> float:
    size = abs(np.float64(y))
    return absolute_error(y, prediction, _) / (size if size > EPSILON else EPSILON)


@helper
def squared_log_error(y: float, prediction: float, scale: float) -> float:
    # One logarithm of a ratio, since the difference of two would cancel far from zero.
    smaller = np.float64(y if y < prediction else prediction)
    excess = absolute_error(y, prediction, scale) / (1.0 + smaller)
    gap = log1p(excess) * scale
    return gap * gap if (smaller > -1) & (excess < np.inf) else np.nan


@helper
def pinball(y: float, prediction: float, alpha: float) -> float:
    gap = residual(y, prediction, alpha)
    return gap * (alpha if gap >= 0 else alpha - 1.0)


@helper
def poisson_divergence(y: float, mean: float, _: float) -> float:
    octaves, s, tail = log_ratio(y, mean)
    leading = (y - mean) * s if octaves == 0 else y * (octaves * _LN2 + 2.0 * s) - (y - mean)
    return 2.0 * (leading + y * tail if y != 0 else mean)


@helper
def gamma_divergence(y: float, mean: float, _: float) -> float:
    octaves, s, tail = log_ratio(y, mean)
    excess = (y - mean) / mean
    return 2.0 * ((excess * s if octaves == 0 else excess - (octaves * _LN2 + 2.0 * s)) - tail)


@helper
def midway_divergence(y: float, mean: float, _: float) -> float:
    """For the power 1.5, the usual choice for insurance claims, which needs only roots."""
    root = math.sqrt(mean)
    gap = (y - mean) / (math.sqrt(y) + root)
    return 4.0 * gap * (gap / root) if y - mean != 0 else 0.0


@helper
def tweedie_divergence(y: float, mean: float, power: float) -> float:
    """Also for a mean of zero or less, which a stretch of valid targets can have when the power is below 2."""
    a, b, r, series = 1.0 - power, 2.0 - power, (y - mean) / mean, 1.0
    of_y, of_mean = exp(b * log_of_positive(y)) * (2.0 / (a * b)), exp(b * log_of_positive(mean))
    of_y = of_y if y > 0 else 0.0
    for k in range(11, 0, -1):  # near y = mean the closed form cancels
        series = 1.0 + series * (r * ((1.0 - power - k) / (k + 2)))
    near, closed_form = of_mean * (r * r * series), of_y - of_mean * (r * (2.0 / a) + 2.0 / (a * b))
    value = near if abs(r) < 0.0625 / max(1.0, abs(power)) else closed_form
    return value if mean > 0 else of_y


@functools.cache
def deviance_of(divergence: Compiled) -> Compiled:
    """The divergence as a loss."""

    @helper
    def deviance(y: float, prediction: float, power: float) -> float:
        below_least = -np.inf if power < 0 else -5e-324 if power < 2 else 0.0
        value = divergence(np.float64(y), np.float64(prediction), power)
        return value if (prediction > 0) & (np.float64(y) > below_least) else np.nan

    return deviance


def divergence_of(power: float) -> Compiled:
    return {1.0: poisson_divergence, 1.5: midway_divergence, 2.0: gamma_divergence}.get(power, tweedie_divergence)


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
def _chances(label: int, probability: float, classes: Classes) -> tuple[float, float]:
    """The probabilities given to the true class and to the other one, clipped. The smaller of them is exact."""
    p, outcome = np.float64(probability), 1.0 if label == classes[1] else 0.0
    right, wrong = abs(p - (1.0 - outcome)), abs(p - outcome)
    right, wrong = right if right > EPSILON else EPSILON, wrong if wrong > EPSILON else EPSILON
    return right if _known(label, classes) & is_probability(p) else np.nan, wrong


@helper
def binary_log_loss(label: int, probability: float, classes: Classes) -> float:
    right, wrong = _chances(label, probability, classes)
    return -log_of_normal(right) - ((1.0 - right) - wrong)  # the second term restores what a `right` near 1 has lost


@helper(reorder=True)
def _joint_log_loss(labels: np.ndarray, probabilities: np.ndarray, classes: Classes) -> float:
    """One logarithm of a product, unless that comes out too near 0 or 1 to keep its digits."""
    total = 0.0
    for start in range(0, len(labels), _JOINT_ROWS):
        y, p, product = labels[start : start + _JOINT_ROWS], probabilities[start : start + _JOINT_ROWS], 1.0
        for i in range(len(y)):
            product *= _chances(y[i], p[i], classes)[0]
        total -= log_of_normal(product) if product > 1e-300 else np.nan
    return total if total > 2.0**-11 * len(labels) else np.nan


#: Quicker ways to the unweighted sum of a loss over a stretch of rows. Where one gives NaN, the rows go one by one.
JOINT_LOSSES = {binary_log_loss: _joint_log_loss}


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
