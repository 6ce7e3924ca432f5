"""Scans down a stretch of threshold table. `above` holds each segment's (negative, positive) weight at scores higher
than the stretch, `through` the same with the stretch included, and `totals` that of all scores."""

import numpy as np

from .._runtime.bits import bits_of_float, float_of_bits
from .._runtime.jit import helper, kernel
from .weights import Array

_EXPONENT = 0x7FF << 52


@helper
def _scale_for(total: float) -> float:
    """A power of two near 1 / total. It rounds nothing, and keeps products of extreme weights in range."""
    return 1.0 / max(float_of_bits(bits_of_float(total) & _EXPONENT), 2.0**-1022)


@kernel
def roc_areas(
    negatives: Array,
    positives: Array,
    bounds: Array,
    above: Array,
    totals: Array,
    max_fpr: float,
    tie_credit: float,
    out: Array,
) -> None:
    """The areas below and above the ROC curve, up to `max_fpr`: the weight of pairs ranked rightly and wrongly.

    A tied pair counts as right by `tie_credit`. Both areas are summed so that a perfect ranking gives exactly 1.
    """
    for segment in range(len(out)):
        start, stop = bounds[segment], bounds[segment + 1]
        own_negatives, own_positives, scale = (
            negatives[start:stop],
            positives[start:stop],
            _scale_for(totals[segment, 0]),
        )
        limit = max_fpr * totals[segment, 0] * scale if max_fpr < 1 else np.inf
        fp, tp, right, wrong, tied = above[segment, 0] * scale, above[segment, 1], 0.0, 0.0, 0.0
        for i in range(len(own_negatives)):
            negative, positive = own_negatives[i] * scale, own_positives[i]
            if fp + negative > limit:  # the part of this step beyond the limit lies wholly above the curve
                share = (limit - fp) / negative if fp < limit else 0.0
                wrong += positive * (1.0 - share) * limit
                negative, positive = negative * share, positive * share
            right += negative * tp
            wrong += positive * fp
            tied += negative * positive
            fp += own_negatives[i] * scale
            tp += positive
        out[segment, 0], out[segment, 1] = right + tied * tie_credit, wrong + tied * (1.0 - tie_credit)


@kernel
def precision_sums(negatives: Array, positives: Array, bounds: Array, above: Array, out: Array) -> None:
    """The positives' weight times the precision at their score, summed, and that weight alone."""
    for segment in range(len(out)):
        start, stop = bounds[segment], bounds[segment + 1]
        own_negatives, own_positives = negatives[start:stop], positives[start:stop]
        fp, tp, weighted, weight = above[segment, 0], above[segment, 1], 0.0, 0.0
        for i in range(len(own_negatives)):
            fp += own_negatives[i]
            tp += own_positives[i]
            weighted += own_positives[i] * (tp / (tp + fp) if tp + fp > 0 else 0.0)
            weight += own_positives[i]
        out[segment, 0], out[segment, 1] = weighted, weight


@helper
def _last_used(weights: Array) -> int:
    last = len(weights) - 1
    while last >= 0 and weights[last] == 0:
        last -= 1
    return last


@kernel
def running_totals(
    keys: Array, negatives: Array, positives: Array, above: Array, through: Array, keep: Array, out: tuple
) -> int:
    """Fill (keys, false positives, true positives) at the entries to `keep`, and return their number.

    The totals end exactly on `through`, whatever the rounding, so that curves never step back and end at 1.
    """
    last_negative, last_positive = _last_used(negatives), _last_used(positives)
    fp, tp, all_fp, all_tp, kept = above[0], above[1], through[0], through[1], np.uint64(0)
    for i in range(len(keys)):
        fp += negatives[i]
        tp += positives[i]
        out[0][kept] = keys[i]
        out[1][kept] = fp if (fp < all_fp) & (i < last_negative) else all_fp
        out[2][kept] = tp if (tp < all_tp) & (i < last_positive) else all_tp
        kept += np.uint64(keep[i])
    return np.int64(kept)


@kernel
def first_beyond(keys: Array, weights: Array, bounds: Array, above: Array, marks: Array, out: Array) -> None:
    """For each (segment, mark), the first key at which the running weight passes the mark, or else the last key."""
    for segment in range(len(out)):
        for mark in range(marks.shape[1]):
            running = above[segment, 0]
            for i in range(bounds[segment], bounds[segment + 1]):
                if weights[i] > 0:
                    running += weights[i]
                    out[segment, mark] = keys[i]
                    if running > marks[segment, mark]:
                        break
