"""A language model's loss at each token. NaN marks invalid input, and an ignored token gets 0 without being read.

Each way to score a line also returns whether the line is a distribution, within the rounding of bfloat16.
"""

import functools
import math

import numpy as np

from .._runtime.jit import Compiled, helper, kernel
from .._runtime.lanes import unsigned
from .log_sums import LogSum, log_sum_exp_above, narrow_log_sum_exp_above, value_of
from .weights import Array, Weights, weight_at
from .widening import widened

_SUM_TOLERANCE = 2.0**-4  # bfloat16 rounds a log-probability near -10 by up to 2**-5


@functools.cache
def from_logits(narrow: bool) -> Compiled:
    log_sum = narrow_log_sum_exp_above if narrow else log_sum_exp_above

    @helper
    def logit_loss(line: Array, own: float) -> tuple[LogSum, bool]:
        return log_sum(line, own), True

    return logit_loss


@helper
def _negated(log_probability: float) -> float:
    return -log_probability if log_probability <= 0 else np.nan


@helper
def chosen_loss(log_probability: float, _: float, __: float) -> float:
    return _negated(np.float64(log_probability))


@functools.cache
def from_log_probs(narrow: bool) -> Compiled:
    log_sum = narrow_log_sum_exp_above if narrow else log_sum_exp_above

    @helper
    def log_probability_loss(line: Array, own: float) -> tuple[LogSum, bool]:
        valid = True
        for j in range(len(line)):
            valid &= widened(line[j]) <= 0
        offset, factor = log_sum(line, own)
        normalised = own == -np.inf or abs(value_of(offset, factor) + own) <= _SUM_TOLERANCE
        return (_negated(own) if valid else np.nan, 1.0), normalised

    return log_probability_loss


@helper(reorder=True)
def _probability_loss(line: Array, own: float) -> tuple[LogSum, bool]:
    valid, total = True, 0.0
    for j in range(len(line)):
        probability = widened(line[j])
        valid &= (probability >= 0) & (probability <= 1)
        total += probability
    return (-math.log(own) if valid else np.nan, 1.0), abs(total - 1) <= _SUM_TOLERANCE


def from_probs(narrow: bool) -> Compiled:
    return _probability_loss


@functools.cache
def scoring_tokens(loss_of: Compiled) -> Compiled:
    @kernel
    def score_tokens(flat: Array, starts: Array, vocabulary: int, targets: Array, counted: Weights, out: Array) -> None:
        """``out[0]`` gets the loss, and ``out[1]`` a 1 for each line that is no distribution. ``out[2]`` is scratch."""
        losses, factors = out[0], out[2]
        for i in range(len(targets)):
            loss, normalised = (0.0, 1.0), True
            if weight_at(counted, i):
                line, loss = flat[starts[i] : starts[i] + vocabulary], (np.nan, 1.0)
                if 0 <= targets[i] < vocabulary:
                    loss, normalised = loss_of(line, widened(line[unsigned(targets[i])]))
            (losses[i], factors[i]), out[1, i] = loss, not normalised
        for i in range(len(targets)):
            losses[i] = value_of(losses[i], factors[i])

    return score_tokens


@kernel
def score_chosen(log_probs: Array, counted: Weights, out: Array) -> None:
    for i in range(len(out)):
        loss = chosen_loss(log_probs[i], 0.0, 0.0)
        out[i] = loss if weight_at(counted, i) else 0.0
