"""Ways to resample: rows, whole clusters, or the cells of a confusion matrix.

A scheme draws *units* within strata and gives each model's summary of the draw. Models share the draws, which is
what pairs a comparison.
"""

import abc
import itertools
from collections.abc import Sequence

import numpy as np

from .._inputs import checks
from .._inputs.columns import ArrayLike
from .._inputs.keys import Grouping, key_columns
from .._kernels.resampling import count_draws
from .._rows.base import Resampler, Rows, bounds_of
from .._rows.labels import LabelPairs

Array = np.ndarray

_BATCH_VALUES = 1 << 18
_JACKKNIFE_PARTS = 256  # also the most strata: with more classes than this, the small ones could hardly vary
_FEW_CELLS = 1 << 10


class Scheme(abc.ABC):
    strata: Array  # the bounds of the strata among the units
    resamplers: list[Resampler]  # one for each model, from (resamples, units) counts
    units: int  # how many independent draws make a resample
    batch: int  # how many resamples fit in the cache

    @abc.abstractmethod
    def draw(self, seeds: Array) -> Array:
        """The counts of a resample for each seed."""

    @abc.abstractmethod
    def jackknife(self, rng: np.random.Generator) -> "Jackknife": ...


class Jackknife:
    """Parts of the units, to be left out one at a time. Each stands for `copies` equal parts of its stratum."""

    def __init__(self, whole: Array, part_of_unit: Array, strata: Array, copies: Array) -> None:
        self._whole, self._part_of_unit, self.strata, self.copies = whole, part_of_unit, strata, copies

    def counts(self, parts: slice) -> Array:
        return self._whole - (self._part_of_unit == np.arange(parts.start, parts.stop)[:, None])


def _batch(rows: Rows, size: int) -> int:
    return max(_BATCH_VALUES // (size * rows.row_cost + rows.segment_cost), 1)


class UnitScheme(Scheme):
    """Each unit is a row or a cluster."""

    def __init__(self, resamplers: list[Resampler], strata: Array, batch: int) -> None:
        self.resamplers, self.strata, self.units, self.batch = resamplers, strata, int(strata[-1]), batch

    def draw(self, seeds: Array) -> Array:
        counts = np.zeros((len(seeds), self.units), np.uint8)  # the chance of 256 draws of one unit is below 1e-500
        count_draws(seeds, self.strata, counts)
        return counts

    def jackknife(self, rng: np.random.Generator) -> Jackknife:
        """Random parts rather than single units, so that it takes a fixed number of passes."""
        sizes = np.diff(self.strata)
        parts = np.minimum(sizes, max(_JACKKNIFE_PARTS // len(sizes), 8))
        firsts = bounds_of(parts)
        numbers = [first + rng.permutation(size) % own for first, size, own in zip(firsts, sizes, parts, strict=False)]
        part_of_unit = np.concatenate(numbers).astype(np.int16)
        return Jackknife(np.ones(len(part_of_unit), np.uint8), part_of_unit, firsts, np.ones(firsts[-1]))


class CellScheme(Scheme):
    """Each unit is a combination of true and predicted labels, so a resample costs nothing per row."""

    def __init__(self, models: Sequence[Rows], cells: Grouping, stratify: bool) -> None:
        self._sizes, truth = cells.sizes(), cells.keys[0]
        changes = np.flatnonzero(np.diff(truth)) + 1
        self.strata = np.array([0, *(changes if stratify and len(changes) < _JACKKNIFE_PARTS else []), len(truth)])
        columns = zip(cells.keys[::2], cells.keys[1::2], strict=True)
        self.resamplers = [self._resampler(rows.derived(own, None)) for rows, own in zip(models, columns, strict=True)]
        self.units, self.batch = len(models[0]), _batch(models[0], 8 * len(truth))

    @staticmethod
    def _resampler(cells: Rows) -> Resampler:
        def resample(counts: Array) -> object:
            drawn = cells.take(counts.nonzero()[1])
            drawn.weights = counts[counts > 0]
            return drawn.summarize_segments(bounds_of(np.count_nonzero(counts, axis=1)))

        return resample  # type: ignore[return-value]

    def draw(self, seeds: Array) -> Array:
        rng, strata = np.random.default_rng(seeds[0]), np.split(self._sizes, self.strata[1:-1])
        return np.concatenate([rng.multinomial(own.sum(), own / own.sum(), len(seeds)) for own in strata], axis=1)

    def jackknife(self, rng: np.random.Generator) -> Jackknife:
        return Jackknife(self._sizes, np.arange(len(self._sizes)), self.strata, self._sizes)


def _of_clusters(models: Sequence[Rows], clusters: ArrayLike) -> Scheme:
    keys = key_columns(clusters, "clusters").values()
    for labels in keys:
        checks.require_same_length(models[0], "y_true", labels, labels.name)
    grouping = Grouping.of([labels.codes for labels in keys])
    if len(grouping.keys[0]) < 2:
        raise ValueError("clusters must name at least two clusters; one cannot be resampled.")
    cluster_of_row = grouping.codes.astype(np.intp)

    def by_cluster(resample: Resampler) -> Resampler:
        return lambda counts: resample(counts.take(cluster_of_row, axis=1))

    resamplers = [by_cluster(rows.resampler()) for rows in models]
    return UnitScheme(resamplers, np.array([0, len(grouping.keys[0])]), _batch(models[0], len(models[0])))


def choose_scheme(models: Sequence[Rows], clusters: ArrayLike | None, within_classes: bool) -> Scheme:
    if clusters is not None:
        return _of_clusters(models, clusters)
    first, size = models[0], len(models[0])
    stratify = within_classes and first.has_classes
    if first.weights is None and all(isinstance(rows, LabelPairs) for rows in models):
        cells = Grouping.of(list(itertools.chain.from_iterable(rows.columns for rows in models)))
        if len(cells.keys[0]) <= max(_FEW_CELLS, size // 64):
            return CellScheme(models, cells, stratify)
    strata = np.array([0, size])
    if stratify and len((classes := Grouping.of(first.columns[:1])).keys[0]) <= _JACKKNIFE_PARTS:
        order, sizes = classes.ordered()
        models, strata = [rows.for_random_access().take(order) for rows in models], bounds_of(sizes)
    return UnitScheme([rows.resampler() for rows in models], strata, _batch(first, size))
