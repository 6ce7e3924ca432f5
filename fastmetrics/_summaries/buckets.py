"""Sorting scores into a threshold table: in one go if they fit in the cache, or else by way of buckets."""

import threading
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from .._kernels import sorting, tables
from .._runtime.threads import for_each, map_tasks, spans
from .thresholds import Block, Thresholds, ThresholdTable, Visit, Wanted, running, wanted_blocks

Array = np.ndarray

IN_ONE_GO = 1 << 16  # rows
_BUCKET_ROWS = 1 << 14  # with its scratch, a bucket fits in the L2 cache
_BLOCK_ROWS = 1 << 16
_MOST_BUCKETS = 1 << 12
_SAMPLES_PER_BUCKET = 16
_CHUNK_ROWS = (1 << 15, 1 << 18)  # the least and the most
_GUIDE_BITS = 14


class Keyed(NamedTuple):
    """Rows ready for sorting. The payload is each row's weight or number, if either is needed."""

    keys: Array
    is_positive: Array
    payload: Array | None


class Sorted(NamedTuple):
    """Tagged keys in order, with their payload. Each segment has as many buckets."""

    tagged: Array
    payload: Array | None
    buckets: Array
    below_zero: int  # how many of a segment's buckets hold negative keys

    def cells(self) -> Array:
        """For each row, twice its entry in the unweighted table, plus its class."""
        cells = np.empty(len(self.tagged), np.int64)
        tables.find_cells(self.tagged, self.buckets, cells)
        return cells


class Scratch(threading.local):
    """Buffers that each thread keeps from task to task, so that they stay in its cache and are not paged in again."""

    def __call__(self, name: str, size: int, dtype: type = np.float64) -> Array:
        buffer = self.__dict__.get(name)
        if buffer is None or len(buffer) < size:
            buffer = self.__dict__[name] = np.empty(size + size // 4, dtype)
        return buffer[:size]


Allocate = Callable[..., Array]


def fresh(_: str, size: int, dtype: type = np.float64) -> Array:
    return np.empty(size, dtype)


def _sort(rows: Sorted, longest: int, allocate: Allocate) -> Sorted:
    tagged, payload, buckets, _ = rows
    padded, work = (
        allocate("padded", longest + sorting.EXTRA_ROOM, np.int64),
        allocate("work", 3 * longest + 8, np.uint32),
    )
    sorting.sort_buckets(
        tagged, payload, buckets, padded, None if payload is None else allocate("spare", longest), work
    )
    return rows


def sort_segments(rows: Keyed, bounds: Array) -> Sorted:
    keys, is_positive, payload = rows
    tagged, buckets = np.empty(len(keys), np.int64), np.empty(2 * len(bounds) - 1, np.int64)
    moved = None if payload is None else np.empty(len(keys))
    sorting.deal_by_sign(keys, is_positive, payload, bounds, tagged, moved, buckets)
    return _sort(Sorted(tagged, moved, buckets, 1), len(keys), fresh)


def tabulate(
    rows: Sorted, weights: Array | None, segments: int, allocate: Allocate = fresh
) -> tuple[tuple[Array, Array, Array], Array, Array]:
    """The (keys, negatives, positives), bounds and totals of a table."""
    tagged, _, buckets, below_zero = rows
    size, bounds, totals = len(tagged), np.empty(segments + 1, np.int64), np.empty((segments, 2))
    keys, negatives, positives = (
        allocate("keys", size, np.int64),
        allocate("negatives", size),
        allocate("positives", size),
    )
    used = tables.tabulate(tagged, weights, buckets, below_zero, keys, negatives, positives, bounds, totals)
    entries = (keys, negatives, positives) if used == size else (keys[:used], negatives[:used], positives[:used])
    return entries, bounds, totals


def table_of(rows: Keyed, bounds: Array, dtype: np.dtype) -> ThresholdTable:
    ordered = sort_segments(rows, bounds)
    entries, bounds, totals = tabulate(ordered, ordered.payload, len(bounds) - 1)
    return ThresholdTable(entries, bounds, totals, dtype)


def sample_rows(size: int, count: int) -> Array:
    """Rows spread evenly but with no period that data could share. They affect speed and rounding only."""
    steps = np.arange(count)
    jitter = (steps * steps * 0x9E3779B9 & 0xFFFFFFFF) * 2.0**-32  # the fractions of the golden ratio times a square
    return np.minimum(((steps + jitter) * (size / count)).astype(np.int64), size - 1)


def _grid(sample: Array) -> tuple[tuple[int, int, int, int], Array]:
    """The grid of `find_buckets` over a sorted sample, and the first key of each cell."""
    low, span = int(sample[0]), int(sample[-1]) - int(sample[0])
    widest = int(np.diff(sample.view(np.uint64)).argmax())
    gap, resume = int(sample[widest]), int(sample[widest + 1])
    if resume - gap < span // 2:  # between the two signs it is nearly all of the span
        resume = gap
    shift = max((span - resume + gap).bit_length() - _GUIDE_BITS, 0)
    cells = np.arange(((span - resume + gap) >> shift) + 1, dtype=np.uint64) << np.uint64(shift)
    cells[cells > gap - low] += np.uint64(resume - gap)
    return (low, gap, resume, shift), cells.view(np.int64) + low


class _Splitters:
    """Cuts the keys into buckets of about equal size, judged by a sample. A frequent key gets a bucket to itself."""

    def __init__(self, sample: Array) -> None:
        sample, half = np.sort(sample), _SAMPLES_PER_BUCKET // 2
        grid, cells = _grid(sample)
        at = np.arange(_SAMPLES_PER_BUCKET, len(sample), _SAMPLES_PER_BUCKET)
        # A cut between two cells needs no search, so it moves there unless that is far.
        borders = cells[np.searchsorted(cells, sample[at], "right") - 1]
        picks = np.where(borders > sample[at - _SAMPLES_PER_BUCKET], borders - 1, sample[at])
        frequent = np.unique(sample[half:][sample[half:] == sample[:-half]])
        # Each bucket but the last ends on one of these. -1 parts the two signs.
        ends = np.unique(np.concatenate([picks, frequent, np.maximum(frequent, sorting.SIGN + 1) - 1, [-1]]))
        self.count = len(ends) + 1
        self.below_zero = int(np.searchsorted(ends, 0))
        self.single_key = {int(i) + 1: int(ends[i + 1]) for i in np.flatnonzero(ends[:-1] + 1 == ends[1:])}

        searched = ends[ends != -1]
        guide = np.searchsorted(searched, cells)
        guide[0] = 0  # the outer cells also take whatever lies beyond the sample
        within = np.append(np.searchsorted(searched, cells[1:] - 1), len(searched)) - guide
        steps = int(within.max()).bit_length()
        padded = np.concatenate([searched, np.full(1 << steps, sorting.MAGNITUDE)])
        self.search = (padded, guide.astype(np.uint16), grid, steps)


class BucketedScores(Thresholds):
    """Many rows dealt into buckets, in 8 bytes a row and as many for a payload. A scan sorts one block at a time.

    Each chunk of rows is ordered by bucket within its own stretch of one array, so the input is read once and
    written in sequence. `read` gives the keyed rows of a slice or an index array. With `numbered`, the payload holds
    row numbers rather than weights, and a visit also gets the `Sorted` rows.
    """

    def __init__(
        self, read: Callable[[Any, Allocate], Keyed], size: int, dtype: np.dtype, *, numbered: bool = False
    ) -> None:
        self.dtype, self.most_entries, self._numbered = dtype, size, numbered
        sample = read(sample_rows(size, min(size // _BUCKET_ROWS + 1, _MOST_BUCKETS) * _SAMPLES_PER_BUCKET), fresh)
        self._splitters = _Splitters(sample.keys)
        self._chunk = min(max(size // 16, _CHUNK_ROWS[0]), _CHUNK_ROWS[1])
        chunks = spans(size, self._chunk)
        self._tagged = np.empty(size, np.int64)
        self._payload = None if sample.payload is None else np.empty(size)
        self._starts = np.empty((len(chunks), self._splitters.count + 1), np.uint32)
        scratch = Scratch()
        self._weights = np.sum(map_tasks(lambda rows: self._deal(read(rows, scratch), rows, scratch), chunks), axis=0)
        self._sizes = np.diff(self._starts, axis=1).sum(axis=0, dtype=np.int64)
        self._blocks = self._group_buckets()
        self._sums = running(np.add.reduceat(self._weights, self._blocks[:-1]))
        self.totals = self._sums[-1]

    def _deal(self, keyed: Keyed, rows: slice, scratch: Scratch) -> Array:
        """Returns the chunk's weight by bucket and class."""
        buckets = scratch("buckets", len(keyed.keys), np.uint16)
        sorting.find_buckets(keyed.keys, *self._splitters.search, buckets)
        counts = np.zeros((self._splitters.count, 2), np.uint32)
        moved = None if self._payload is None else self._payload[rows]
        sorting.deal(*keyed, buckets, counts, self._tagged[rows], moved, self._starts[rows.start // self._chunk])
        if keyed.payload is None or self._numbered:
            return counts.astype(np.float64)
        weights = np.zeros((self._splitters.count, 2, 2))
        sorting.weigh_buckets(buckets, keyed.is_positive, keyed.payload, weights)
        return weights.sum(axis=2)

    def _group_buckets(self) -> list[int]:
        """The first bucket of each block, and the end. A bucket of a single key is a block of its own."""
        limit = min(_BLOCK_ROWS, self._chunk)
        filled = np.cumsum(self._sizes) // limit
        single = self._splitters.single_key
        cuts = {0, len(filled), *(np.flatnonzero(np.diff(filled)) + 1).tolist(), *single, *(i + 1 for i in single)}
        return sorted(cuts)

    def _sorted(self, first: int, last: int, scratch: Scratch) -> Sorted:
        size = int(self._sizes[first:last].sum())
        moved = None if self._payload is None else scratch("moved", size)
        buckets = np.empty(last - first + 1, np.int64)
        rows = Sorted(scratch("tagged", size, np.int64), moved, buckets, self._splitters.below_zero - first)
        sorting.gather(self._tagged, self._payload, self._starts, self._chunk, first, *rows[:3])
        return _sort(rows, int(self._sizes[first:last].max()), scratch)

    def scan(self, visit: Visit | Any, collect: Callable[[Any], object], wanted: Wanted | None = None) -> None:
        scratch = Scratch()

        def visit_block(i: int) -> Any:
            first, last = self._blocks[i : i + 2]
            place: tuple = (self._sums[i], self._sums[i + 1], self.totals, self.dtype)
            if first in self._splitters.single_key and not self._numbered:  # its totals say all, however long it is
                weights = self._weights[first:last][: int(self._weights[first].any())].T.copy()
                key = np.full(weights.shape[1], self._splitters.single_key[first])
                return visit(Block(key, weights[0], weights[1], np.array([0, len(key)]), *place))
            rows = self._sorted(first, last, scratch)
            entries, bounds, _ = tabulate(rows, None if self._numbered else rows.payload, 1, scratch)
            block = Block(*entries, bounds, *place)
            return visit(block, rows) if self._numbered else visit(block)  # type: ignore[call-arg]

        used = [
            i
            for i in wanted_blocks(self._sums, wanted)
            if i == 0 or self._sizes[self._blocks[i] : self._blocks[i + 1]].any()
        ]
        for_each(visit_block, used, collect)
