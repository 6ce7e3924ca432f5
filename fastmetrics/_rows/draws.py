"""Pointwise log-likelihoods, reduced over the draws in the order in which they lie in memory."""

import numpy as np

from .._kernels import draws as kernels
from .._runtime.progress import Progress
from .._runtime.threads import for_each, spans
from .base import Array
from .lines import Lines

_OBSERVATIONS = 1000  # in a task: their state fits in the cache, and is no power of two apart, which would collide
_MOST_DRAWS = 1 << 16  # in a kernel call


def _by_observation(draws: Lines) -> Lines | None:
    """The same values with a line per observation, if each one's draws lie together in memory."""
    array = draws.column
    if not isinstance(array, np.ndarray) or (draws.length > 1 and abs(array.strides[-1]) <= array.itemsize):
        return None
    if array.ndim == 3:
        array = array if array.strides[0] > array.strides[1] else array.swapaxes(0, 1)  # any order of draws will do
        if array.strides[0] != array.shape[1] * array.strides[1] and 1 not in array.shape[:2]:
            return None
        array = array.reshape(draws.count, draws.length)
    return Lines(array.T) if draws.length == 1 or abs(array.strides[0]) < abs(array.strides[1]) else None


def over_draws(draws: Lines, progress: bool | None) -> tuple[Array, Array]:
    """For each observation, the log of the mean likelihood and the sample variance of the log-likelihood."""
    log_means, variances = np.empty(draws.length), np.empty(draws.length)
    observations = _by_observation(draws)
    if observations is None:
        block_values, step = draws.block_values, min(_OBSERVATIONS, draws.length)
    else:
        block_values = observations.block_values
        step = min(max(block_values // draws.count, 1), _OBSERVATIONS, draws.length)

    def reduce(some: slice) -> int:
        state = np.zeros((kernels.FIELDS, some.stop - some.start))

        def absorb(batch: slice) -> None:
            if observations is None:
                kernels.absorb_draws(*draws.block(batch, some), batch.start, state)
            else:
                kernels.absorb_observations(*observations.block(some, batch), batch.start, state)

        for batch in spans(draws.count, min(block_values // step, _MOST_DRAWS)):
            for_each(absorb, [batch])  # one by one, in order; it notices when the whole job is stopped
        with np.errstate(all="ignore"):
            log_means[some] = state[kernels.PEAK] + np.log(state[kernels.EXPONENTIALS] / draws.count)
        variances[some] = state[kernels.SQUARES] / (draws.count - 1)
        return some.stop - some.start

    with Progress(progress, draws.length, "WAIC") as bar:
        for_each(reduce, spans(draws.length, step), bar.advance)
    return log_means, variances
