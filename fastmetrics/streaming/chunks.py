"""One chunk of rows to summaries that merge with those of other chunks. The accumulator and Dask share this."""

import inspect
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from .._inputs.columns import ArrayLike, as_column, is_sparse, width
from .._rows.base import Layout, Rows
from .._selection import Keys, Metrics, Selection
from .._summaries.base import Bundle, Summary


def each_part(summary: Any, convert: Callable[[Any], Any]) -> Any:
    """The same bundles around converted summaries."""
    if isinstance(summary, Bundle):
        return Bundle([each_part(part, convert) for part in summary.parts])
    return convert(summary)


class Totals(NamedTuple):
    """The summaries of some chunks, and what further chunks must agree with. Empty before the first row."""

    summaries: dict[Keys, Summary]
    layouts: dict[Keys, Layout]

    def merge(self, other: "Totals") -> "Totals":
        if not (self.summaries and other.summaries):
            return self if self.summaries else other
        layouts = self.layouts
        if other.layouts != layouts:  # metrics are grouped otherwise only if some shape differs, which raises here
            theirs = {key: layout for keys, layout in other.layouts.items() for key in keys}
            layouts = {keys: layout.merge(theirs[keys[0]]) for keys, layout in layouts.items()}
        return Totals({keys: own.merge(other.summaries[keys]) for keys, own in self.summaries.items()}, layouts)

    def converted(self, convert: Callable[[Any], Any]) -> "Totals":
        return self._replace(summaries={keys: each_part(own, convert) for keys, own in self.summaries.items()})


def _is_empty(values: ArrayLike, axes: int | None) -> bool:
    """Whether one of the first `axes` has no length."""
    shape = getattr(values, "shape", None)
    return 0 in shape[:axes] if shape else hasattr(values, "__len__") and shape is None and len(values) == 0


class ChunkReader:
    """Pickles as its arguments."""

    def __init__(self, metrics: Metrics, options: Mapping[str, Any]) -> None:
        self.selection = Selection(metrics, options)
        self._positions: dict[str, int] = {}  # of the metrics' own names for their first two arguments
        self._lacking_labels = set()
        self._row_axes = None if all(m.takes == "tokens" for m in self.selection.measures.values()) else 1
        for key, measure in self.selection.measures.items():
            if "sample_weight" in measure.options or any(data is not None for data in measure.plan.data):
                raise TypeError(f"Weights and masks belong with their rows, not among the options of {key}.")
            if measure.traits:
                names = list(inspect.signature(measure.traits.plan).parameters)
                self._positions |= {name: i for i, name in enumerate(names[: 1 if measure.takes == "tokens" else 2])}
                if measure.takes == "scores" and measure.accepts("labels") and measure.options.get("labels") is None:
                    self._lacking_labels.add(key)

    def __reduce__(self) -> tuple:
        return ChunkReader, (self.selection.functions, self.selection.options)

    def read(
        self,
        summarize: Callable[[Keys, Rows], Summary],
        y_true: ArrayLike = None,
        y_pred: ArrayLike = None,
        sample_weight: ArrayLike = None,
        **data: ArrayLike,
    ) -> Totals:
        pair = [y_true, y_pred]
        for name in [name for name in data if name in self._positions]:
            if pair[self._positions[name]] is None:
                pair[self._positions[name]] = data.pop(name)
        rest, axes = (pair[1], sample_weight, *data.values()), self._row_axes
        if _is_empty(pair[0], axes) and all(x is None or _is_empty(x, axes) for x in rest):
            return Totals({}, {})
        summaries, layouts = {}, {}
        for keys, rows in self.selection.prepare(pair[0], pair[1], sample_weight, **data).items():
            if rows.columns[-1].ndim == 2 and not self._lacking_labels.isdisjoint(keys):
                _require_matrix(pair[0], keys[0])
            summaries[keys], layouts[keys] = summarize(keys, rows), rows.layout()
        return Totals(summaries, layouts)


def _require_matrix(y_true: ArrayLike, key: str) -> None:
    if not is_sparse(y_true) and width(as_column(y_true, "y_true")) == 1:
        raise ValueError(
            f"{key} has a column of scores per class, and a chunk may lack some class. "
            "Pass labels= with the class of every column, beside the metrics."
        )
