"""Each observation's log mean likelihood and variance of log-likelihood, over a posterior's draws.

Draws are taken in batches that fit in the cache, and each batch is passed over twice: for its maximum and mean, and
then for the exponentials and squares about them. `state` has a column per observation, and `seen` draws are in it.
"""

import numpy as np

from .._runtime.jit import helper, kernel
from .log_sums import exp_above, largest
from .weights import Array
from .widening import widened

# Rows of the state. The sum and the mean are measured from the origin, which is the first draw, so that they keep
# their digits far from zero. The exponentials are measured from the peak; the top is the peak to be.
ORIGIN, SUM, MEAN, SQUARES, TOP, PEAK, EXPONENTIALS = range(7)
FIELDS = 7

_DRAWS_ACROSS, _DRAWS_ALONG = 32, 2048  # in a batch, where the lines in memory are draws and observations


@helper
def _gap(value: float, origin: float, mean: float) -> float:
    return (value - origin) - mean  # out of reach of the caller's reordering


@helper
def _begin(state: Array, j: int, first_draw: float) -> None:
    state[ORIGIN, j] = state[TOP, j] = state[PEAK, j] = first_draw


@helper
def _recentre(state: Array, j: int, before: int, after: int) -> None:
    """Move what the earlier draws gave to the mean and the peak of all so far."""
    mean = state[SUM, j] / after
    state[SQUARES, j] += before * (mean - state[MEAN, j]) * (mean - state[MEAN, j])
    state[EXPONENTIALS, j] *= exp_above(state[PEAK, j], state[TOP, j])
    state[MEAN, j], state[PEAK, j] = mean, state[TOP, j]


@kernel
def absorb_draws(flat: Array, starts: Array, length: int, seen: int, state: Array) -> None:
    """Each line is a draw, of `length` observations."""
    origin, sums, mean, squares = state[ORIGIN], state[SUM], state[MEAN], state[SQUARES]
    top, peak, exponentials = state[TOP], state[PEAK], state[EXPONENTIALS]
    if seen == 0:
        for j in range(length):
            _begin(state, j, widened(flat[starts[0] + j]))
    for first in range(0, len(starts), _DRAWS_ACROSS):
        last = min(first + _DRAWS_ACROSS, len(starts))
        for draw in range(first, last):
            line = flat[starts[draw] :]
            for j in range(length):
                value = widened(line[j])
                top[j] = value if value > top[j] else top[j]
                sums[j] += value - origin[j]
        for j in range(length):
            _recentre(state, j, seen + first, seen + last)
        for draw in range(first, last):
            line = flat[starts[draw] :]
            for j in range(length):
                value = widened(line[j])
                gap = _gap(value, origin[j], mean[j])
                exponentials[j] += exp_above(value, peak[j])
                squares[j] += gap * gap


@kernel(reorder=True)
def absorb_observations(flat: Array, starts: Array, length: int, seen: int, state: Array) -> None:
    """Each line is an observation, with `length` draws."""
    for j in range(len(starts)):
        line = flat[starts[j] : starts[j] + length]
        if seen == 0:
            _begin(state, j, widened(line[0]))
        for first in range(0, length, _DRAWS_ALONG):
            batch, origin = line[first : first + _DRAWS_ALONG], state[ORIGIN, j]
            sum_ = squares = exponentials = 0.0
            for i in range(len(batch)):
                sum_ += _gap(widened(batch[i]), origin, 0.0)
            state[SUM, j] += sum_
            state[TOP, j] = np.maximum(state[TOP, j], largest(batch))
            _recentre(state, j, seen + first, seen + first + len(batch))
            mean, peak = state[MEAN, j], state[PEAK, j]
            for i in range(len(batch)):
                value = widened(batch[i])
                gap = _gap(value, origin, mean)
                exponentials += exp_above(value, peak)
                squares += gap * gap
            state[EXPONENTIALS, j] += exponentials
            state[SQUARES, j] += squares
