"""Metrics of rows that are spread over partitions."""

import contextlib
import functools
from collections.abc import Callable, Mapping
from typing import Any

import dask

from .._glossary import documented
from .._inputs.columns import ArrayLike
from .._selection import Metrics
from .._summaries.ordered import OrderedValues
from .._summaries.thresholds import ThresholdTable
from .._undefined import Undefined
from ..streaming.chunks import ChunkReader, Totals
from .partitions import aligned, rows_of
from .ranges import Sample, Shard, spread
from .tasks import Task, reduced

_TOKEN_DATA = ("logits", "probs", "log_probs", "mask")  # go with the rows, even as ordinary arrays
_REHEARSED_ROWS = 1 << 17  # enough to take the paths that large partitions take


def _each_table(totals: Totals, kind: type, convert: Callable[[Any], Any]) -> Totals:
    """Convert the tables of this kind, always in the same order."""

    def convert_part(part: Any) -> Any:
        if isinstance(part, OrderedValues):
            return _Values(convert(part.table))
        return convert(part) if isinstance(part, kind) else part

    return totals.converted(convert_part)


def _tables_in(totals: Totals, kind: type) -> list[Any]:
    tables: list[Any] = []
    _each_table(totals, kind, tables.append)
    return tables


class _Values(OrderedValues):
    """Ordered values whose table may be a `Sample`."""

    def merge(self, other: Any) -> "_Values":
        return _Values(self.table.merge(other.table))


def _read(reader: ChunkReader, rows: Mapping[str, slice], blocks: tuple) -> Totals:
    columns = {name: rows_of(block, own) for (name, own), block in zip(rows.items(), blocks, strict=True)}
    return reader.read(lambda _, prepared: prepared.summarize().settled(), **columns)


def _summarize(reader: ChunkReader, start: int, rows: Mapping[str, slice], *blocks: Any) -> tuple[Totals, Shard]:
    """What is small enough to merge, in which a sample stands in for each table, and the tables."""
    try:
        totals = _read(reader, rows, blocks)
    except (TypeError, ValueError) as error:
        raise type(error)(f"{error} Positions count from row {start}, where this partition starts.") from error
    tables: list[ThresholdTable] = []

    def set_aside(table: ThresholdTable) -> Sample:
        tables.append(table)
        return Sample.of(len(tables) - 1, table, start)

    return _each_table(totals, ThresholdTable, set_aside), Shard.of(tables)


def _merge(*parts: Totals) -> Totals:
    return functools.reduce(Totals.merge, parts)


def _rehearse(reader: ChunkReader, rows: Mapping[str, slice], *blocks: Any) -> None:
    """Run the kernels on one worker, so that the others find them in the disk cache instead of all compiling."""
    few = {name: slice(own.start, min(own.stop, own.start + _REHEARSED_ROWS)) for name, own in rows.items()}
    with contextlib.suppress(TypeError, ValueError):  # the real pass reports bad rows, and these few may be too few
        totals = _read(reader, few, blocks)
        for keys, summary in totals.merge(totals).summaries.items():
            if _tables_in(Totals({keys: summary}, {}), ThresholdTable):  # only their formulas run on workers
                for key in keys:
                    reader.selection.measures[key].plan.evaluate(summary, Undefined())


@documented
def evaluate(
    metrics: Metrics,
    y_true: ArrayLike,
    y_pred: ArrayLike = None,
    *,
    sample_weight: ArrayLike = None,
    **options: Any,
) -> dict[str, Any]:
    """Compute metrics of Dask arrays or dataframe columns, with the results of one call on all the rows.

    Metrics that rank scores or take a median are exact too: their values are dealt into ranges, which stay on the
    workers. Only a curve, or the rows for a function that is not of this package, must fit in this process.

    Parameters
    ----------
    $metrics
    y_true, y_pred : Dask array, series or dataframe
        The first two arguments of the metrics. Rows pair up by position, whatever the chunks. Unknown chunk sizes
        cost a pass to count them. A column may also be an ordinary array.
    sample_weight : Dask array or series, optional
        How much each row counts.
    $options
        A matrix of probabilities needs ``labels=``. A Dask collection here is further data, such as ``logits=``.

    Returns
    -------
    dict
        By metric name.

    Examples
    --------
    >>> import dask.array as da
    >>> import fastmetrics as fm
    >>> import fastmetrics.dask
    >>> y_true, y_score = da.from_array([0, 0, 1, 1], chunks=2), da.from_array([0.1, 0.6, 0.4, 0.9], chunks=3)
    >>> fastmetrics.dask.evaluate([fm.recall_score, fm.roc_auc_score], y_true, y_score, threshold=0.5)
    {'recall_score': 0.5, 'roc_auc_score': 0.75}
    """
    by_row = [name for name, value in options.items() if name in _TOKEN_DATA or dask.is_dask_collection(value)]
    data = {name: options.pop(name) for name in by_row}
    reader = ChunkReader(metrics, options)
    optional = {"y_pred": y_pred, "sample_weight": sample_weight, **data}
    partitions = aligned({"y_true": y_true} | {name: values for name, values in optional.items() if values is not None})
    if len(partitions) > 1:
        Task(_rehearse, reader, partitions[0].rows)(*partitions[0].blocks).compute()

    pairs = [Task(_summarize, reader, part.start, part.rows)(*part.blocks, outputs=2) for part in partitions]
    merged, *shards = dask.persist(reduced(Task(_merge), [pair[0] for pair in pairs]), *(pair[1] for pair in pairs))
    totals: Totals = merged.compute()
    samples = _tables_in(totals, Sample)
    tables = spread(shards, samples) if samples else []
    return reader.selection.finish(_each_table(totals, Sample, lambda sample: tables[sample.number]).summaries)
