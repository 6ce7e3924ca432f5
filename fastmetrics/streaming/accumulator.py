"""The accumulator."""

import functools
import operator
from typing import Any, Self

import numpy as np

from .._glossary import documented
from .._inputs import checks
from .._inputs.columns import ArrayLike, frozen
from .._rows.base import CHUNK_VALUES, Rows
from .._rows.ranks import RankRows
from .._runtime.threads import map_tasks, spans
from .._selection import Keys, Metrics, Selection
from .._summaries.base import Summary
from .._summaries.bins import BinnedPile
from .._summaries.buckets import Keyed
from .._summaries.running import Balanced, ExactPile
from .bounds import bounded_keys, limits, widened
from .chunks import ChunkReader, Totals

_FREE_BYTES = 1 << 22  # of unsorted scores, however few of them are distinct; the columns of a matrix share them
_LEAST_FREE_BYTES = 1 << 16


def _own_piece(rows: RankRows, span: slice) -> Keyed:
    piece = rows.keyed(span)
    return piece if piece.payload is None else piece._replace(payload=frozen(piece.payload.copy()))


def _same(first: Any, second: Any) -> bool:
    """Equality that also holds for what has been pickled: arrays, NaN and partial functions."""
    if isinstance(first, functools.partial) and isinstance(second, functools.partial):
        return all(_same(getattr(first, part), getattr(second, part)) for part in ("func", "args", "keywords"))
    if isinstance(first, dict) and isinstance(second, dict):
        return first.keys() == second.keys() and all(_same(value, second[name]) for name, value in first.items())
    mine, theirs = np.array(first, object), np.array(second, object)
    return mine.shape == theirs.shape and bool(((mine == theirs) | ((mine != mine) & (theirs != theirs))).all())


def _recipes(selection: Selection) -> dict[str, dict[str, Any]]:
    cut = {name: selection.options.get(name) for name in ("threshold", "pos_label")}
    return {
        key: {"function": m.traits.plan if m.traits else m.function, **(cut if "threshold" in m.used else {})}
        | {"options": m.options}
        for key, m in selection.measures.items()
    }


@documented
class Accumulator:
    """Metrics of rows that arrive in chunks. The results are those of one call on all the rows.

    Counts and sums take next to no memory. Metrics that rank scores or take a median keep up to 24 bytes for each
    distinct value, and three times that at the peak. A function that is not of this package keeps all rows.
    An accumulator can be pickled, to travel between processes of one version. Give each thread its own.

    Parameters
    ----------
    $metrics
    max_bins : int, optional
        Caps the memory of ROC AUC and average precision, which are then known within `bounds`. Curves are refused,
        and all other metrics stay exact.
    $options

    Examples
    --------
    >>> import fastmetrics as fm
    >>> total = fm.Accumulator([fm.recall_score, fm.roc_auc_score], threshold=0.5)
    >>> total.update([0, 0], [0.1, 0.6])
    >>> total.update([1, 1], [0.4, 0.9])
    >>> total.result()
    {'recall_score': 0.5, 'roc_auc_score': 0.75}
    """

    def __init__(self, metrics: Metrics, *, max_bins: int | None = None, **options: Any) -> None:
        self._max_bins = 0 if max_bins is None else checks.integer(max_bins, "max_bins", 2)
        self._reader = ChunkReader(metrics, options)
        self._bounded = bounded_keys(self._reader.selection) if self._max_bins else frozenset()
        self._totals = Totals({}, {})

    def __repr__(self) -> str:
        cap = f", max_bins={self._max_bins}" if self._max_bins else ""
        return f"Accumulator([{', '.join(map(str, self._reader.selection.measures))}]{cap})"

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_totals": self._totals.converted(operator.methodcaller("settled"))}

    def _summarize(self, keys: Keys, whole: Rows) -> Summary:
        def summarize(rows: Rows) -> Summary:
            if not isinstance(rows, RankRows):
                return Balanced([(1, rows.summarize().settled())])
            pieces = map_tasks(functools.partial(_own_piece, rows), spans(len(rows), CHUNK_VALUES))
            if keys[0] in self._bounded:
                return BinnedPile(rows.dtype, pieces[:1], self._max_bins).plus(pieces[1:])
            free_bytes = max(_FREE_BYTES // whole.row_cost, _LEAST_FREE_BYTES)
            return ExactPile(rows.dtype, pieces[:1], free_bytes, as_values=not rows.has_classes).plus(pieces[1:])

        return whole.summarize_by(summarize)

    def update(
        self, y_true: ArrayLike = None, y_pred: ArrayLike = None, sample_weight: ArrayLike = None, **data: ArrayLike
    ) -> None:
        """Add a chunk of rows. It may be empty, hold one class or bring a new one, and its buffers may be reused.

        A chunk that is refused leaves the accumulator as it was.

        Parameters
        ----------
        y_true, y_pred : array-like
            The first two arguments of the metrics.
        sample_weight : array-like of shape (n,), optional
            Without it, the rows of this chunk weigh 1 each.
        **data : array-like
            Data under the metric's own names, such as ``logits=`` and ``mask=`` for perplexity.

        Examples
        --------
        >>> import fastmetrics as fm
        >>> total = fm.Accumulator(fm.mean_absolute_error)
        >>> total.update([1, 2], [1, 4])
        >>> total.update([5], [6], sample_weight=[2])
        >>> total.result()
        {'mean_absolute_error': 1.0}
        """
        self._totals = self._totals.merge(self._reader.read(self._summarize, y_true, y_pred, sample_weight, **data))

    def merge(self, other: "Accumulator") -> Self:
        """Add the rows of another accumulator, which stays as it is.

        Parameters
        ----------
        other : Accumulator
            With the same metrics, options and `max_bins`.

        Returns
        -------
        Accumulator
            This one.

        Examples
        --------
        >>> import fastmetrics as fm
        >>> first, second = fm.Accumulator(fm.accuracy_score), fm.Accumulator(fm.accuracy_score)
        >>> first.update(["cat"], ["cat"])
        >>> second.update(["dog"], ["cat"])
        >>> first.merge(second).result()
        {'accuracy_score': 0.5}
        """
        if not isinstance(other, Accumulator):
            raise TypeError(f"Only an Accumulator can be merged; got {type(other).__name__}.")
        mine, theirs = _recipes(self._reader.selection), _recipes(other._reader.selection)
        if list(mine) != list(theirs) or self._max_bins != other._max_bins:
            raise ValueError(f"{self} cannot merge {other}. They need the same metrics, in order, and max_bins.")
        for key, recipe in mine.items():
            if not _same(recipe, theirs[key]):
                raise ValueError(f"The accumulators cannot merge: {key} differs, {recipe} against {theirs[key]}.")
        self._totals = self._totals.merge(other._totals)
        return self

    def _limits(self) -> dict[str, tuple]:
        if not self._totals.summaries:
            raise ValueError("The accumulator has no rows yet, so there is nothing to measure.")
        summaries = self._totals.converted(operator.methodcaller("current")).summaries
        return limits(self._reader.selection, summaries, self._bounded)

    def result(self) -> dict[str, Any]:
        """The metrics of all rows so far. More may be added afterwards.

        Returns
        -------
        dict
            By metric name, what one call would return. Where `max_bins` applies, the midpoint of `bounds`.

        Examples
        --------
        >>> import fastmetrics as fm
        >>> total = fm.Accumulator({"worst": fm.max_error})
        >>> total.update([1, 2], [1, 5])
        >>> total.result()
        {'worst': 3.0}
        """
        return {key: (low + high) / 2 if key in self._bounded else low for key, (low, high) in self._limits().items()}

    def bounds(self) -> dict[str, tuple[Any, Any]]:
        """Guaranteed limits of the exact values.

        Returns
        -------
        dict
            By metric name, (low, high). Both are the result itself unless `max_bins` applies to the metric.

        Examples
        --------
        >>> import numpy as np
        >>> import fastmetrics as fm
        >>> y_true, y_score = np.arange(100_000) % 3 == 0, np.sin(np.arange(100_000))
        >>> total = fm.Accumulator(fm.roc_auc_score, max_bins=1000)
        >>> for start in range(0, 100_000, 10_000):
        ...     total.update(y_true[start : start + 10_000], y_score[start : start + 10_000])
        >>> low, high = total.bounds()["roc_auc_score"]
        >>> low < fm.roc_auc_score(y_true, y_score) < high < low + 0.005
        True
        """
        return {key: widened(*ends) if key in self._bounded else ends for key, ends in self._limits().items()}
