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


@kernel
def placements(negatives: Array, positives: Array, above: Array, totals: Array, out: Array) -> None:
    """DeLong's placements, (entries, 2): the share of the other class that a negative and a positive beat."""
    fp, tp, per_negative, per_positive = above[0], above[1], 1 / totals[0], 1 / totals[1]
    for i in range(len(negatives)):
        out[i, 0] = (tp + positives[i] / 2) * per_positive
        out[i, 1] = (totals[0] - fp - negatives[i] / 2) * per_negative
        fp += negatives[i]
        tp += positives[i]


@kernel
def bin_sums(
    scores: Array,
    negatives: Array,
    positives: Array,
    bounds: Array,
    above: Array,
    totals: Array,
    edges: Array,
    by_weight: bool,
    out: Array,
) -> None:
    """Fill (segments, bins, 4) with each bin's weight, positive weight, weighted scores and lowest score.

    An entry lies above an edge if its score does or, `by_weight`, if the weight below it is at least that share.
    """
    for segment in range(len(out)):
        total = totals[segment, 0] + totals[segment, 1]
        below, own = total - above[segment, 0] - above[segment, 1], len(edges)
        for i in range(bounds[segment], bounds[segment + 1]):
            weight = negatives[i] + positives[i]
            below -= weight
            while own and (below < (edges[own - 1] - 2.0**-40) * total if by_weight else scores[i] <= edges[own - 1]):
                own -= 1
            if weight > 0:
                sums = out[segment, own]
                sums[0] += weight
                sums[1] += positives[i]
                sums[2] += weight * scores[i]
                sums[3] = scores[i]


@kernel
def sum_gaps(first: Array, second: Array, cells: Array, out: Array) -> None:
    """Fill (3, class) with the count, the sum and the squares of ``first - second[cells]``."""
    rows = total = squares = positive_rows = positive_total = positive_squares = 0.0
    for i in range(len(cells)):
        gap, positive = first[i] - second[np.uint64(cells[i])], np.float64(cells[i] & 1)
        rows, total, squares = rows + (1 - positive), total + gap * (1 - positive), squares + gap * gap * (1 - positive)
        positive_rows += positive
        positive_total += gap * positive
        positive_squares += gap * gap * positive
    out[0, 0], out[1, 0], out[2, 0] = rows, total, squares
    out[0, 1], out[1, 1], out[2, 1] = positive_rows, positive_total, positive_squares


@kernel
def precision_influence(negatives: Array, positives: Array, through: Array, area: float, out: Array) -> None:
    """How one more row would move average precision, times the positives, as far as this stretch can tell.

    Fills (4, class) with the rows, the sum and the squares of that influence, and what it adds to all higher rows'.
    """
    fp, tp, on_negative, on_positive = through[0], through[1], 0.0, 0.0
    for i in range(len(negatives) - 1, -1, -1):
        per_alert = 1 / (tp + fp)
        on_negative -= positives[i] * tp * per_alert * per_alert
        on_positive += positives[i] * fp * per_alert * per_alert
        for side, weight, influence in (
            (0, negatives[i], on_negative),
            (1, positives[i], on_positive + tp * per_alert - area),
        ):
            out[0, side] += weight
            out[1, side] += weight * influence
            out[2, side] += weight * influence * influence
        fp -= negatives[i]
        tp -= positives[i]
    out[3, 0], out[3, 1] = on_negative, on_positive
