"""A value for each row of a matrix with a column per class or label. NaN marks a row with an invalid entry."""

import functools

import numpy as np

from .._runtime.jit import Compiled, helper, kernel
from .elementary import log_of_normal
from .losses import clipped, hinge, is_probability, squared_error
from .weights import Array

# Rows of probabilities that were rounded to bfloat16 still pass. The tolerance does not depend on the dtype.
_SUM_TOLERANCE = 2.0**-7


@helper
def log_loss(row: Array, truth: int, _: float) -> float:
    return -log_of_normal(clipped(row[truth]))


@helper(reorder=True)
def brier(row: Array, truth: int, _: float) -> float:
    loss = 0.0
    for j in range(len(row)):
        loss += squared_error(1.0 if j == truth else 0.0, row[j], 0.0)
    return loss


@helper
def crammer_singer_hinge(row: Array, truth: int, _: float) -> float:
    rival = -np.inf
    for j in range(len(row)):
        score = np.float64(row[j]) if j != truth else -np.inf
        rival = score if score > rival else rival
    return hinge(row[truth] - rival)


@helper
def in_top(row: Array, truth: int, k: float) -> float:
    """Among tied scores the later column ranks higher, as in scikit-learn."""
    own, ahead = row[truth], 0
    for j in range(len(row)):
        ahead += (row[j] > own) | ((row[j] == own) & (j > truth))
    return 1.0 if ahead < k else 0.0


@helper
def nothing(row: Array, truth: int, _: float) -> float:
    return 0.0


@functools.cache
def scoring_rows(term: Compiled, probabilities: bool) -> Compiled:
    @kernel(reorder=True)
    def score_rows(truth: Array, matrix: Array, parameter: float, out: Array) -> None:
        """``out[0]`` gets the term, and ``out[1]`` a 1 for each row of probabilities that does not sum to 1."""
        flat, valid = matrix.reshape(-1), True
        for i in range(len(flat)):
            valid &= is_probability(flat[i]) if probabilities else abs(flat[i]) < np.inf
        for i in range(len(matrix)):
            row, total = matrix[i], 0.0 if probabilities else 1.0
            if probabilities:
                for j in range(len(row)):
                    total += row[j]
            out[0, i] = term(row, truth[i], parameter) if valid and 0 <= truth[i] < len(row) else np.nan
            out[1, i] = abs(total - 1.0) > _SUM_TOLERANCE

    return score_rows


@kernel
def coverage(truth: Array, scores: Array, out: Array) -> None:
    """How many labels score at least as high as the row's lowest true one."""
    for i in range(len(scores)):
        relevant, row = truth[i], scores[i]
        highest, valid, seen = row[0], True, 0
        for j in range(len(row)):
            highest = max(highest, row[j])
            valid &= abs(row[j]) < np.inf
            seen |= np.int64(relevant[j])
        lowest, covered = highest, 0
        for j in range(len(row)):
            lowest = min(lowest, row[j] if relevant[j] else highest)
        for j in range(len(row)):
            covered += row[j] >= lowest
        out[i] = covered * seen if valid and seen >> 1 == 0 else np.nan


@kernel
def discounted_gains(tagged: Array, gains: Array, buckets: Array, discounts: Array, share: bool, out: Array) -> None:
    """DCG of rows that were sorted as two buckets each. Tied items `share` their gains, or else go last one first."""
    for row in range(len(out)):
        first, total = buckets[2 * row], 0.0
        for bucket in range(2 * row, 2 * row + 2):
            start = buckets[bucket]
            while start < buckets[bucket + 1]:
                stop = start + 1
                while stop < buckets[bucket + 1] and tagged[stop] == tagged[start]:
                    stop += 1
                gain = discount = unshared = 0.0
                for i in range(start, stop):
                    gain += gains[i]
                    discount += discounts[i - first]
                    unshared += gains[start + stop - 1 - i] * discounts[i - first]
                total += gain * discount / (stop - start) if share and stop - start > 1 else unshared
                start = stop
        out[row] = total
