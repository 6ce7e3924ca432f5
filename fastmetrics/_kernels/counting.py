"""Confusion counts. Labels arrive as codes from `low` up, and `bounds` cuts the rows into segments.

The last axis of a table of counts is `add_to`'s cell.
"""

import numpy as np

from .._runtime.jit import helper, kernel
from .weights import Array, Weights, add_to, part, weight_at

TP, FP, FN, _UNUSED = range(4)
PATTERN_BITS = 21  # a multilabel row's tp, fp and fn are packed into one integer, with this many bits each


@kernel
def count_binary(truth: Array, prediction: Array) -> tuple[bool, int, int, int]:
    """Whether all codes are 0 or 1 and, if so, the ones in the truth, in the prediction and in both."""
    in_truth = in_prediction = in_both = 0
    for start in range(0, len(truth), 4096):
        t, p, seen = truth[start : start + 4096], prediction[start : start + 4096], 0
        for i in range(len(t)):
            a, b = np.int64(t[i]), np.int64(p[i])
            seen |= a | b
            in_truth += a
            in_prediction += b
            in_both += a & b
        if seen >> 1:
            return False, 0, 0, 0
    return True, in_truth, in_prediction, in_both


@kernel
def count_outcomes(truth: Array, prediction: Array, low: int, weights: Weights, bounds: Array, out: Array) -> bool:
    """Fill (segments, classes, 4, cell) with each class's TP, FP and FN. Returns whether a weight was zero."""
    any_zero = False
    for segment in range(len(out)):
        start, stop = bounds[segment], bounds[segment + 1]
        t, p, w, table = truth[start:stop], prediction[start:stop], part(weights, start, stop), out[segment]
        for i in range(len(t)):
            a, b = np.uint64(t[i] - low), np.uint64(p[i] - low)
            wrong = np.int64(a != b)  # arithmetic, since a branch on it would be mispredicted
            add_to(table[a, np.uint64(TP + wrong * (FN - TP))], w, i)
            add_to(table[b, np.uint64(_UNUSED + wrong * (FP - _UNUSED))], w, i)
            any_zero |= weight_at(w, i) == 0
    return any_zero


@kernel
def count_pairs(truth: Array, prediction: Array, weights: Weights, bounds: Array, out: Array) -> None:
    """Add to (segments, true class, predicted class, cell). Rows with a negative code are left out."""
    for segment in range(len(out)):
        start, stop = bounds[segment], bounds[segment + 1]
        t, p, w, table = truth[start:stop], prediction[start:stop], part(weights, start, stop), out[segment]
        for i in range(len(t)):
            if (t[i] | p[i]) >= 0:
                add_to(table[np.uint64(t[i]), np.uint64(p[i])], w, i)


@helper
def _pattern(tp: int, fp: int, fn: int) -> int:
    return tp << (PATTERN_BITS * TP) | fp << (PATTERN_BITS * FP) | fn << (PATTERN_BITS * FN)


@kernel
def count_dense_indicators(
    truth: Array, prediction: Array, weights: Weights, bounds: Array, out: Array, patterns: Array
) -> bool:
    """Fill (segments, labels, 4, cell) and each row's pattern. Returns whether all entries are 0 or 1."""
    seen = 0
    for segment in range(len(out)):
        table = out[segment]
        for row in range(bounds[segment], bounds[segment + 1]):
            t, p, pattern = truth[row], prediction[row], 0
            for label in range(len(t)):
                seen |= np.int64(t[label]) | np.int64(p[label])
                a, b = np.int64(t[label]) & 1, np.int64(p[label]) & 1
                add_to(table[label, np.uint64(_UNUSED - a - 2 * b)], weights, row)  # the outcomes are numbered to suit
                pattern += _pattern(a & b, b & ~a, a & ~b)
            patterns[row] = pattern
    return seen >> 1 == 0


@kernel
def count_sparse_indicators(
    truth: tuple[Array, Array],
    prediction: tuple[Array, Array],
    weights: Weights,
    bounds: Array,
    out: Array,
    patterns: Array,
) -> None:
    """The same for the (row starts, sorted column indices) of two CSR matrices."""
    for segment in range(len(out)):
        table = out[segment]
        for row in range(bounds[segment], bounds[segment + 1]):
            t = truth[1][truth[0][row] : truth[0][row + 1]]
            p = prediction[1][prediction[0][row] : prediction[0][row + 1]]
            i = j = pattern = 0
            while i < len(t) or j < len(p):
                next_true = t[i] if i < len(t) else len(table)
                next_predicted = p[j] if j < len(p) else len(table)
                a, b = np.int64(next_true <= next_predicted), np.int64(next_predicted <= next_true)
                add_to(table[min(next_true, next_predicted), _UNUSED - a - 2 * b], weights, row)
                pattern += _pattern(a & b, b & ~a, a & ~b)
                i += a
                j += b
            patterns[row] = pattern
