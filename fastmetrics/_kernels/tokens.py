"""A language model's loss at each token. NaN marks invalid input, and an ignored token gets 0 without being read.

Each way to score a line also returns whether the line is a distribution, within the rounding of bfloat16.
"""

import functools
import math

import numpy as np

from .._runtime.jit import Compiled, helper, kernel
from .log_sums import log_sum_exp_above, narrow_log_sum_exp_above
from .weights import Array, Weights, weight_at
from .widening import widened

_SUM_TOLERANCE = 2.0**-4  # bfloat16 rounds a log-probability near -10 by up to 2**-5


@functools.cache
def from_logits(narrow: bool) -> Compiled:
    log_sum = narrow_log_sum_exp_above if narrow else log_sum_exp_above

    @helper
    def logit_loss(line: Array, own: float) -> tuple[float, bool]:
        return log_sum(line, own), True

    return logit_loss


@helper
def _negated(log_probability: float) -> float:
    return -log_probability if log_probability <= 0 else np.nan


@functools.cache
def from_log_probs(narrow: bool) -> Compiled:
    log_sum = narrow_log_sum_exp_above if narrow else log_sum_exp_above

    @helper
    def log_probability_loss(line: Array, own: float) -> tuple[float, bool]:
        valid = True
        for j in range(len(line)):
            valid &= widened(line[j]) <= 0
        return _negated(own) if valid else np.nan, own == -np.inf or abs(log_sum(line, own) + own) <= _SUM_TOLERANCE

    return log_probability_loss


@helper(reorder=True)
def _probability_loss(line: Array, own: float) -> tuple[float, bool]:
    valid, total = True, 0.0
    for j in range(len(line)):
        probability = widened(line[j])
        valid &= (probability >= 0) & (probability <= 1)
        total += probability
    return -math.log(own) if valid else np.nan, abs(total - 1) <= _SUM_TOLERANCE


def from_probs(narrow: bool) -> Compiled:
    return _probability_loss


@functools.cache
def scoring_tokens(loss_of: Compiled) -> Compiled:
    @kernel
    def score_tokens(flat: Array, starts: Array, vocabulary: int, targets: Array, counted: Array, out: Array) -> None:
        """``out[0]`` gets the loss, and ``out[1]`` a 1 for each line that is no distribution."""
        for i in range(len(targets)):
            loss, normalised = 0.0, True
            if counted[i]:
                line, loss = flat[starts[i] : starts[i] + vocabulary], np.nan
                if 0 <= targets[i] < vocabulary:
                    loss, normalised = loss_of(line, widened(line[targets[i]]))
            out[0, i], out[1, i] = loss, not normalised

    return score_tokens


@kernel
def score_chosen(log_probs: Array, counted: Weights, out: Array) -> None:
    for i in range(len(out)):
        loss = _negated(np.float64(log_probs[i]))
        out[i] = loss if weight_at(counted, i) else 0.0
