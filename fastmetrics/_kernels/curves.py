"""Scans down a stretch of threshold table. `above` holds each segment's (negative, positive) weight at scores higher
than the stretch, `through` the same with the stretch included, and `totals` that of all scores."""

import numpy as np

from .._runtime.bits import bits_of_float, float_of_bits
from .._runtime.jit import helper, kernel
from .sorting import MAGNITUDE
from .weights import Array

_EXPONENT = 0x7FF << 52


@helper
def _scale_for(total: float) -> float:
    """A power of two near 1 / total. It rounds nothing, and keeps products of extreme weights in range."""
    return 1.0 / max(float_of_bits(bits_of_float(total) & _EXPONENT), 2.0**-1022)


Run = tuple[float, float, float, float, float]  # of entries: negatives, positives, and right, wrong and tied pairs


@helper
def _entry(negative: float, positive: float) -> Run:
    return negative, positive, -0.0, -0.0, negative * positive  # LLVM may leave out the addition of -0.0, not of 0.0


@helper
def _followed_by(a: Run, b: Run) -> Run:
    return a[0] + b[0], a[1] + b[1], a[2] + (b[2] + a[1] * b[0]), a[3] + (b[3] + a[0] * b[1]), a[4] + b[4]


@helper
def _two_entries(negatives: Array, positives: Array, first: int, scale: float) -> Run:
    i, j = np.uint64(first), np.uint64(first + 1)
    return _followed_by(_entry(negatives[i] * scale, positives[i]), _entry(negatives[j] * scale, positives[j]))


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
        run, done = (above[segment, 0] * scale, above[segment, 1], 0.0, 0.0, 0.0), 0
        if limit == np.inf:  # four entries are joined apart from the run, so that additions do not wait on each other
            done = len(own_negatives) // 4 * 4
            for i in range(0, done, 4):
                first = _two_entries(own_negatives, own_positives, i, scale)
                run = _followed_by(run, _followed_by(first, _two_entries(own_negatives, own_positives, i + 2, scale)))
        beyond = 0.0  # the area above the curve that the positives past the limit leave
        for i in range(done, len(own_negatives)):
            negative, positive, share = own_negatives[i] * scale, own_positives[i], 1.0
            if run[0] + negative > limit:
                share = (limit - run[0]) / negative if run[0] < limit else 0.0
                beyond += positive * (1.0 - share) * limit
            run = _followed_by(run, _entry(negative * share, positive * share))
            if share < 1:
                run = (max(run[0], limit), run[1], run[2], run[3], run[4])
        _, _, right, wrong, tied = run
        out[segment, 0], out[segment, 1] = right + tied * tie_credit, wrong + beyond + tied * (1.0 - tie_credit)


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
    keys: Array, negatives: Array, positives: Array, above: Array, through: Array, keep: Array | None, out: tuple
) -> int:
    """Fill (keys, false positives, true positives) at the entries to `keep`, and return their number.

    The totals end exactly on `through`, whatever the rounding, so that curves never step back and end at 1.
    """
    last_negative, last_positive = _last_used(negatives), _last_used(positives)
    fp, tp, all_fp, all_tp, kept = above[0, 0], above[0, 1], through[0, 0], through[0, 1], np.uint64(0)
    for i in range(len(keys)):
        fp += negatives[i]
        tp += positives[i]
        out[0][kept] = keys[i]
        out[1][kept] = fp if (fp < all_fp) & (i < last_negative) else all_fp
        out[2][kept] = tp if (tp < all_tp) & (i < last_positive) else all_tp
        kept += np.uint64(1 if keep is None else keep[i])
    return np.int64(kept)


@kernel
def first_beyond(
    keys: Array, weights: Array, bounds: Array, above: Array, through: Array, marks: Array, out: Array
) -> None:
    """For each segment's rising marks, the first key at which the running weight passes the mark.

    For a mark beyond this stretch it is the greatest key, which is that of NaN.
    """
    for segment in range(len(out)):
        running, i, key = above[segment, 0], bounds[segment], MAGNITUDE
        for mark in range(marks.shape[1]):
            while i < bounds[segment + 1] and (running <= marks[segment, mark] or key == MAGNITUDE):
                running += weights[i]
                key = keys[i] if weights[i] > 0 else key
                i += 1
            out[segment, mark] = key if marks[segment, mark] < through[segment, 0] else MAGNITUDE


@kernel
def placements(
    negatives: Array, positives: Array, above: Array, totals: Array, area: float, out: Array | None
) -> tuple[float, float]:
    """DeLong's placements, (entries, 2): the share of its pairs in which a negative and a positive are ranked right.

    Returns each class's summed squares of them about `area`.
    """
    fp, tp, per_negative, per_positive = above[0], above[1], 1 / totals[0], 1 / totals[1]
    all_negatives, of_negatives, of_positives = totals[0], 0.0, 0.0
    for i in range(len(negatives)):
        negative = (tp + positives[i] / 2) * per_positive
        positive = (all_negatives - fp - negatives[i] / 2) * per_negative
        of_negatives += negatives[i] * (negative - area) ** 2
        of_positives += positives[i] * (positive - area) ** 2
        fp += negatives[i]
        tp += positives[i]
        if out is not None:
            out[i, 0], out[i, 1] = negative, positive
    return of_negatives, of_positives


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
        below, i, stop = total - above[segment, 0] - above[segment, 1], bounds[segment], bounds[segment + 1]
        for own in range(len(edges), -1, -1):
            least_below = (edges[own - 1] - 2.0**-40) * total if own and by_weight else -np.inf
            edge = edges[own - 1] if own and not by_weight else -np.inf
            weight = positive = predicted = 0.0
            lowest = np.inf
            while i < stop:
                at = np.uint64(i)
                entry = negatives[at] + positives[at]
                if below - entry < least_below or scores[at] <= edge:
                    break
                below, weight, positive = below - entry, weight + entry, positive + positives[at]
                predicted += entry * scores[at]
                lowest = scores[at] if entry > 0 else lowest
                i += 1
            sums = out[segment, own]
            sums[0], sums[1], sums[2], sums[3] = weight, positive, predicted, lowest


@helper
def _with_powers(sums: tuple[float, float, float], weight: float, value: float) -> tuple[float, float, float]:
    return sums[0] + weight, sums[1] + weight * value, sums[2] + weight * value * value


@kernel
def sum_gaps(first: Array, second: Array, cells: Array, out: Array) -> None:
    """Fill (3, class) with the count, the sum and the squares of ``first - second[cells]``."""
    of_negatives = of_positives = (0.0, 0.0, 0.0)
    for i in range(len(cells)):
        gap, positive = first[i] - second[np.uint64(cells[i])], np.float64(cells[i] & 1)
        of_negatives, of_positives = (
            _with_powers(of_negatives, 1 - positive, gap),
            _with_powers(of_positives, positive, gap),
        )
    out[0, 0], out[1, 0], out[2, 0] = of_negatives
    out[0, 1], out[1, 1], out[2, 1] = of_positives


@kernel
def precision_influence(negatives: Array, positives: Array, through: Array, area: float, out: Array) -> None:
    """How one more row would move average precision, times the positives, as far as this stretch can tell.

    Fills (4, class) with the rows, the sum and the squares of that influence, and what it adds to all higher rows'.
    """
    fp, tp, on_negative, on_positive = through[0], through[1], 0.0, 0.0
    of_negatives = of_positives = (0.0, 0.0, 0.0)
    for i in range(len(negatives) - 1, -1, -1):
        negative, positive, per_alert = negatives[np.uint64(i)], positives[np.uint64(i)], 1 / (tp + fp)
        on_negative -= positive * tp * per_alert * per_alert
        on_positive += positive * fp * per_alert * per_alert
        of_negatives = _with_powers(of_negatives, negative, on_negative)
        of_positives = _with_powers(of_positives, positive, on_positive + tp * per_alert - area)
        fp -= negative
        tp -= positive
    out[0, 0], out[1, 0], out[2, 0] = of_negatives
    out[0, 1], out[1, 1], out[2, 1] = of_positives
    out[3, 0], out[3, 1] = on_negative, on_positive
