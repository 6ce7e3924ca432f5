"""Metrics by segment: the rows are ordered by group, and many groups are summarized and finished as one batch."""

import itertools
from typing import Any

import numpy as np

from ._glossary import documented
from ._inputs import checks
from ._inputs.columns import ArrayLike
from ._inputs.keys import Grouping, key_columns
from ._inputs.labels import Labels
from ._rows.base import CHUNK_VALUES, Rows, bounds_of
from ._runtime.progress import Progress
from ._runtime.threads import for_each
from ._selection import Keys, Measure, Metrics, Selection
from ._undefined import Undefined

Array = np.ndarray
_BATCH_VALUES = 1 << 15


def _batches(rows: Rows, sizes: Array) -> list[slice]:
    """Runs of groups that fit in the cache together. A larger group is a batch of its own."""
    costs = sizes * rows.row_cost + rows.segment_cost // 8
    large = np.flatnonzero(costs > _BATCH_VALUES)
    cuts = np.unique([0, len(sizes), *np.flatnonzero(np.diff(costs.cumsum() // _BATCH_VALUES)) + 1, *large, *large + 1])
    return list(itertools.starmap(slice, itertools.pairwise(cuts.tolist())))


def _measure_groups(
    rows: Rows, measures: list[Measure], order: Array, sizes: Array, undefined: Undefined, bar: Progress
) -> Array:
    rows, bounds, values = rows.for_groups(), bounds_of(sizes), np.empty((len(measures), len(sizes)))
    if rows.weights is not None and not np.any(rows.weights):
        rows.summarize().require_weight()

    def measure_batch(groups: slice) -> int:
        own = bounds[groups.start : groups.stop + 1]
        summary = rows.take(order[own[0] : own[-1]]).summarize_segments(own - own[0])
        if rows.can_be_weightless and not summary.weight.all():
            undefined.note("Some groups have no weight.")
        values[:, groups] = [measure.numbers(summary, undefined) for measure in measures]
        return own[-1] - own[0]

    # Very large groups come one at a time, and use the threads within.
    for huge, batches in itertools.groupby(
        _batches(rows, sizes), lambda groups: sizes[groups.start] > 4 * CHUNK_VALUES
    ):
        for some in [[batch] for batch in batches] if huge else [list(batches)]:
            for_each(measure_batch, some, bar.advance)
    return values


def _key_values(labels: Labels, codes: Array) -> Array:
    values = labels.decode(codes)
    return values.astype(str) if isinstance(values[0], str) else values


def table_by_group(
    measures: dict[str, Measure],
    prepared: dict[Keys, Rows],
    keys: dict[str, Labels],
    undefined: Undefined,
    progress: bool | None,
) -> dict[str, Array]:
    """`by_group` for rows that are already prepared. It does not warn."""
    names = [*keys, "count", *measures]
    if len(set(names)) < len(names):
        raise ValueError(f"The columns {names} need different names. Pass groups or metrics as a dict to rename them.")
    for rows, labels in itertools.product(prepared.values(), keys.values()):
        checks.require_same_length(rows, "y_true", labels, labels.name)
    grouping = Grouping.of([labels.codes for labels in keys.values()])
    order, sizes = grouping.ordered()
    table = {name: _key_values(keys[name], codes) for name, codes in zip(keys, grouping.keys, strict=True)}
    table["count"] = sizes
    with Progress(progress, len(order) * len(prepared), "groups") as bar:
        for shared, rows in prepared.items():
            values = _measure_groups(rows, [measures[key] for key in shared], order, sizes, undefined, bar)
            table |= dict(zip(shared, values, strict=True))
    return {name: table[name] for name in names}


@documented
def by_group(
    metrics: Metrics,
    y_true: ArrayLike,
    y_pred: ArrayLike = None,
    *,
    groups: ArrayLike,
    sample_weight: ArrayLike | None = None,
    progress: bool | None = None,
    **options: Any,
) -> dict[str, Array]:
    """Metrics for each group of rows.

    The classes are those of all the data. A group on which a metric is undefined gets NaN, unless `zero_division`
    is given, and the call warns once.

    Parameters
    ----------
    $metrics
    y_true, y_pred : array-like
        As for the metrics, each of which must give a single number.
    groups : array-like of shape (n,), or a list, dict or dataframe of them
        The key of each row: strings, numbers, categoricals, dates or anything else that sorts.
    $sample_weight $progress $options

    Returns
    -------
    dict of ndarray
        The keys, "count" (of rows) and a column per metric, sorted by key. `pandas.DataFrame` and
        `polars.DataFrame` take it as it is. A key column with no name is called "group".

    Examples
    --------
    >>> import fastmetrics as fm
    >>> fm.by_group(fm.recall_score, [1, 1, 1, 0], [1, 0, 1, 0], groups={"shop": ["a", "a", "b", "b"]})
    {'shop': array(['a', 'b'], dtype='<U1'), 'count': array([2, 2]), 'recall_score': array([0.5, 1. ])}
    """
    selection, keys, undefined = Selection(metrics, options), key_columns(groups), Undefined(as_nan=True)
    table = table_by_group(
        selection.measures, selection.prepare(y_true, y_pred, sample_weight), keys, undefined, progress
    )
    if lacking := [f"{key} in {count}" for key in selection.measures if (count := np.isnan(table[key]).sum())]:
        undefined.warn(f"Of {len(table['count'])} groups, some are NaN: {', '.join(lacking)}. ")
    return table
