"""Scores that are checked and copied but not yet sorted. Sorting many chunks at once beats merging them."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from .._inputs.columns import frozen
from .buckets import IN_ONE_GO, Allocate, BucketedScores, Keyed, fresh, table_of
from .thresholds import Thresholds, ThresholdTable

Array = np.ndarray
_SMALL_PIECE = 1 << 12  # rows; such pieces are joined, so that their headers never outweigh them


def _joined(pieces: list[Keyed], weighted: bool, allocate: Allocate = fresh) -> Keyed:
    size = sum([len(piece.keys) for piece in pieces])
    keys = np.concatenate([piece.keys for piece in pieces], out=allocate("new keys", size, np.int64))
    classes = np.concatenate([piece.is_positive for piece in pieces], out=allocate("classes", size, np.uint8))
    if not weighted:
        return Keyed(keys, classes, None)
    weights = [np.ones(len(piece.keys)) if piece.payload is None else piece.payload for piece in pieces]
    return Keyed(keys, classes, frozen(np.concatenate(weights, out=allocate("weights", size))))


def as_piece(table: ThresholdTable) -> Keyed:
    """A weighted row for each class at each score."""
    keys, *weights = table.entries
    used = [np.flatnonzero(side) for side in weights]
    return _joined([Keyed(keys[at], np.full(len(at), i, np.uint8), weights[i][at]) for i, at in enumerate(used)], True)


class Backlog(NamedTuple):
    """A linked list, so that a longer one is made in constant time and leaves this one as it was."""

    last: Keyed = Keyed(np.empty(0, np.int64), np.empty(0, np.uint8), None)
    earlier: "Backlog | None" = None
    rows: int = 0
    weighted: bool = False

    @property
    def nbytes(self) -> int:
        return self.rows * (17 if self.weighted else 9)

    def plus(self, piece: Keyed) -> "Backlog":
        rows, weighted = self.rows + len(piece.keys), self.weighted or piece.payload is not None
        if not self.rows:
            return Backlog(piece, None, rows, weighted)
        if len(self.last.keys) + len(piece.keys) <= _SMALL_PIECE:
            return Backlog(_joined([self.last, piece], weighted), self.earlier, rows, weighted)
        return Backlog(piece, self, rows, weighted)

    def pieces(self, after: int = 0) -> Iterator[Keyed]:
        """Newest first, all that hold rows beyond the first `after`."""
        link: Backlog | None = self
        while link is not None and link.rows > after:
            yield link.last
            link = link.earlier

    def in_order(self, dtype: np.dtype) -> Thresholds:
        pieces = list(self.pieces()) or [self.last]
        if self.rows <= IN_ONE_GO:
            return table_of(_joined(pieces, self.weighted), np.array((0, self.rows)), dtype)
        starts = np.cumsum([0, *(len(piece.keys) for piece in pieces)])

        def part(number: int, rows: slice | Array) -> Keyed:
            keys, classes, weights = pieces[number]
            return Keyed(keys[rows], classes[rows], None if weights is None else weights[rows])

        def read(rows: slice | Array, allocate: Allocate) -> Keyed:
            if isinstance(rows, slice):
                numbers = range(starts.searchsorted(rows.start, "right") - 1, starts.searchsorted(rows.stop))
                parts = [part(i, slice(max(rows.start - starts[i], 0), rows.stop - starts[i])) for i in numbers]
            else:
                cuts = rows.searchsorted(starts)
                parts = [
                    part(i, rows[cuts[i] : cuts[i + 1]] - starts[i]) for i in np.flatnonzero(np.diff(cuts)).tolist()
                ]
            return _joined(parts, self.weighted, allocate)

        return BucketedScores(read, self.rows, dtype)
