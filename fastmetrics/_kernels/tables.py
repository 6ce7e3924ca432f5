"""Building threshold tables: the keys of the distinct scores, highest score first, and each class's weight at each.

`bounds` cuts the entries into segments.
"""

import numpy as np

from .._runtime.jit import kernel
from .sorting import SIGN, untag
from .weights import Array, Weights, part


@kernel
def tabulate(
    tagged: Array,
    weights: Weights,
    buckets: Array,
    below_zero: int,
    keys: Array,
    negatives: Array,
    positives: Array,
    bounds: Array,
    totals: Array,
) -> int:
    """Collapse the ties of sorted buckets, and drop rows of no weight. Returns the number of entries.

    Every segment has as many buckets, of which the first `below_zero` hold negative keys.
    """
    per_segment = (len(buckets) - 1) // (len(bounds) - 1)
    entries = bounds[0] = 0
    for segment in range(len(bounds) - 1):
        all_negative = all_positive = 0.0
        for number in range(per_segment):
            start, stop = buckets[segment * per_segment + number], buckets[segment * per_segment + number + 1]
            rows, w, sign = tagged[start:stop], part(weights, start, stop), SIGN if number < below_zero else 0
            if len(rows) == 0:
                continue
            following, plain = rows[1:], weights is None
            for i in range(len(following)):
                plain &= rows[i] | 1 != following[i] | 1
            if plain:  # an entry per row, which vectorises
                own_keys, own_negatives, own_positives, count = (
                    keys[entries:],
                    negatives[entries:],
                    positives[entries:],
                    0,
                )
                for i in range(len(rows)):
                    own_keys[i] = untag(rows[i], sign)
                    own_positives[i] = 1.0 if rows[i] & 1 else 0.0
                    own_negatives[i] = 0.0 if rows[i] & 1 else 1.0
                    count += rows[i] & 1
                entries += len(rows)
                all_negative += len(rows) - count
                all_positive += count
                continue
            negative = positive = 0.0
            for i in range(len(rows)):  # written as arithmetic, since ties and classes come at random
                weight = 1.0 if weights is None else w[i]
                of_positive = weight * (rows[i] & 1)
                negative, positive = negative + (weight - of_positive), positive + of_positive
                all_negative, all_positive = all_negative + (weight - of_positive), all_positive + of_positive
                at = np.uint64(entries)
                keys[at], negatives[at], positives[at] = untag(rows[i], sign), negative, positive
                tied = np.int64(i < len(following) and rows[i] | 1 == following[i] | 1)
                entries += (1 - tied) & np.int64(negative + positive > 0)
                negative, positive = negative * tied, positive * tied
        bounds[segment + 1], totals[segment, 0], totals[segment, 1] = entries, all_negative, all_positive
    return entries


@kernel
def find_cells(tagged: Array, buckets: Array, out: Array) -> None:
    """For each sorted row, twice its entry in the unweighted table, plus its class."""
    entry = -1
    for bucket in range(len(buckets) - 1):
        rows, cells = tagged[buckets[bucket] : buckets[bucket + 1]], out[buckets[bucket] :]
        previous = 0  # no key with its low bit set
        for i in range(len(rows)):
            entry += rows[i] | 1 != previous
            previous = rows[i] | 1
            cells[i] = 2 * entry + (rows[i] & 1)


@kernel
def recount(
    counts: Array, rows: Array, ends: Array, weights: Weights, running: Array, table: Array, totals: Array
) -> None:
    """Fill `table`, (class, resample, entry), where each row counts ``counts[resample, row]`` times.

    `rows` and their `weights` are ordered by class and entry, and `ends` cuts them so. `running` is scratch.
    """
    entries = table.shape[2]
    for resample in range(len(counts)):
        drawn, total = counts[resample], 0
        if weights is None:  # a difference of running counts is exact, and needs no branch
            running[0], after = 0, running[1:]
            for i in range(len(rows)):
                total += drawn[rows[i]]
                after[i] = total
        for side in range(2):
            out, starts, stops = table[side, resample], ends[side * entries :], ends[side * entries + 1 :]
            if weights is None:
                first = before = np.int64(running[starts[0]])
                for entry in range(entries):
                    through = np.int64(running[stops[entry]])
                    out[entry], before = through - before, through
                totals[resample, side] = before - first
            else:
                totals[resample, side] = 0.0
                for entry in range(entries):
                    weight = 0.0
                    for i in range(starts[entry], stops[entry]):
                        weight += drawn[rows[i]] * weights[i]
                    out[entry] = weight
                    totals[resample, side] += weight


@kernel(reorder=True)
def add_up(negatives: Array, positives: Array, bounds: Array, totals: Array) -> None:
    for segment in range(len(totals)):
        start, stop = bounds[segment], bounds[segment + 1]
        own_negatives, own_positives = negatives[start:stop], positives[start:stop]
        negative = positive = 0.0
        for i in range(len(own_negatives)):
            negative += own_negatives[i]
            positive += own_positives[i]
        totals[segment, 0], totals[segment, 1] = negative, positive


@kernel
def merge(a: tuple[Array, Array, Array], b: tuple[Array, Array, Array], out: tuple[Array, Array, Array]) -> int:
    """Merge two (keys, negatives, positives). Returns the number of entries."""
    i = j = entries = 0
    while i < len(a[0]) and j < len(b[0]):
        in_a, in_b, at = np.uint64(i), np.uint64(j), np.uint64(entries)
        from_a, from_b = np.int64(a[0][in_a] <= b[0][in_b]), np.int64(b[0][in_b] <= a[0][in_a])
        out[0][at] = min(a[0][in_a], b[0][in_b])
        out[1][at] = a[1][in_a] * from_a + b[1][in_b] * from_b
        out[2][at] = a[2][in_a] * from_a + b[2][in_b] * from_b
        i, j, entries = i + from_a, j + from_b, entries + 1
    rest, start = (a, i) if i < len(a[0]) else (b, j)
    for k in range(start, len(rest[0])):
        out[0][entries], out[1][entries], out[2][entries] = rest[0][k], rest[1][k], rest[2][k]
        entries += 1
    return entries
