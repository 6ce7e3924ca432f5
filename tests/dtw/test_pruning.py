"""Lower bounds and early abandoning never change an answer."""

from unittest import mock

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import fastmetrics as fm
from fastmetrics.warping import elastic, neighbors, sliding

from . import naive
from .examples import generators, slopes, tied, walks, windows


def check_neighbors(queries, candidates, k, **options):
    matrix = fm.dtw_matrix(queries, queries if candidates is None else candidates, **options)
    found = fm.dtw_neighbors(queries, candidates, k=k, **options)
    for ours, expected in zip(found, naive.neighbors(matrix, k, candidates is None), strict=True):
        assert_array_equal(ours, expected)
    return found


@given(rng=generators, window=windows, itakura=slopes, k=st.integers(1, 12), ragged=st.booleans(), among=st.booleans())
def test_neighbors(recurrence, sloped, rng, window, itakura, k, ragged, among):
    itakura = itakura if sloped else None
    channels, options = recurrence[0], {"window": window, "itakura": itakura, **recurrence[1]}
    longest, offset, grain = rng.integers(1, 40), rng.choice([0, 1e15]), rng.choice([1, 0.1])
    spread = 9 if itakura is None else int(longest * (1 - 1 / itakura) / 3)  # so that most pairs have a path
    series = tied(rng, 40, max(longest - spread, 1) if ragged else longest, longest, channels)
    series = [(each.cumsum(0) if longest % 2 else each) * grain + offset for each in series]
    series += series[::3]
    strangers = tied(rng, 2, *((1, 45) if itakura is None else (longest, longest)), channels)
    queries, candidates = (series, None) if among else (series[:5] + strangers, series)
    lengths = {len(each) for each in series + queries}
    assume(itakura is None or all(naive.align([0] * n, [0] * m, window, itakura) for n in lengths for m in lengths))
    settings = {"_LEAST_PRUNED_WORK": 0, "_TRIAL_SHARE": 0, "_BLOCK_CANDIDATES": int(rng.choice([30, 1000]))}
    with mock.patch.multiple(neighbors, **settings):
        distances, _ = check_neighbors(queries, candidates, k, **options)
        check_neighbors(queries, candidates, k, max_distance=distances[0, k // 2], **options)


@pytest.mark.parametrize("count", [1, 7])
@pytest.mark.parametrize("options", [{}, {"window": 6}, {"itakura": 2.0}])
def test_neighbors_whether_pruning_pays_or_not(rng, threads, count, options):
    threads(count)
    for series in (walks(rng, 300, 64), rng.normal(size=(150, 30))):
        check_neighbors(series, None, 3, **options)
        check_neighbors(series[:50], series[50:], 1, **options)
        check_neighbors(series[:1], series, len(series), **options)


@pytest.mark.parametrize("queries", [1, 3])
@pytest.mark.parametrize("pays", [True, False])
def test_trial_on_some_of_the_candidates(rng, queries, pays):
    series = walks(rng, 4000, 64) if pays else rng.normal(size=(4000, 64))
    with mock.patch.object(neighbors, "_measure_all", wraps=neighbors._measure_all) as measure_all:
        check_neighbors(series[:queries], series[queries:], 2, window=20 if pays else None)
    assert measure_all.called != pays


def test_most_walks_are_never_measured(rng, threads):
    threads(1)
    with mock.patch.object(neighbors, "measure", wraps=neighbors.measure) as measure:
        fm.dtw_neighbors(walks(rng, 10, 128), walks(rng, 2000, 128), window=12)
    assert 0 < sum(len(call.args[1]) for call in measure.call_args_list) < 0.05 * 10 * 2000


def check_search(query, series, k, normalize, **options):
    prepare, length = naive.z_normalised if normalize else naive.points, len(query)
    starts = range(len(series) - length + 1)
    distances = fm.dtw_matrix([prepare(query)], [prepare(series[at : at + length]) for at in starts], **options)[0]
    expected = np.reshape(naive.greedy([(distances[at], at, at + length) for at in starts], k), (-1, 3))
    found = fm.dtw_search(query, series, k=k, normalize=normalize, **options)
    assert_allclose(found.distance, expected[:, 0], rtol=1e-10, atol=1e-12)
    assert_array_equal(np.c_[found.start, found.stop], expected[:, 1:])
    return found


@settings(max_examples=30)
@given(rng=generators, window=windows, itakura=slopes, k=st.sampled_from([1, 2, 5, 99]), normalize=st.booleans())
def test_search(recurrence, sloped, rng, window, itakura, k, normalize):
    itakura = itakura if sloped else None
    channels, options = recurrence[0], {"window": window, "itakura": itakura, **recurrence[1]}
    length = rng.integers(8 if normalize else 1, 25)
    query, series = (
        walks(rng, 1, size, channels)[0] if normalize else tied(rng, 1, size, size, channels)[0]
        for size in (length, length + rng.integers(300))
    )
    with mock.patch.object(sliding, "_BLOCK_WINDOWS", 77):
        found = check_search(query, series, k, normalize, **options)
        if not normalize:
            check_search(query, series, k, normalize, max_distance=np.median(found.distance), **options)


@pytest.mark.parametrize(("offset", "scale"), [(0, 1), (1e13, 1), (0, 1e-306), (0, 1e200)])
def test_search_among_spikes_and_flat_stretches(rng, threads, tmp_path, offset, scale):
    threads(3)
    series = np.memmap(tmp_path / "series", np.float64, "w+", shape=100_000)
    series[:] = walks(rng, 1, len(series))[0]
    query = rng.integers(-9, 9, 50) * 1.0
    series[[100, 69_990]], series[5000:6000] = 1e15, 0.1
    series[70_000:70_050], series[32_750:32_800] = (offset + query) * scale, 4 * query + 8
    found = fm.dtw_search(query, series, k=3, window=5)
    assert sorted(found.start[:2]) == [32_750, 70_000]
    assert found.distance[1] < 1e-12 < found.distance[2]
    flat = fm.dtw_search(np.ones(50), series[:7000], k=2, window=5)
    assert flat.start.tolist() == [5000, 5050] and not flat.distance.any()


@settings(max_examples=25)
@given(rng=generators, k=st.sampled_from([1, 3, 99]))
def test_elastic_search(rng, k):
    query, series = tied(rng, 1, 1, 7)[0], tied(rng, 1, 1, 22)[0]
    stretches = [(start, stop) for stop in range(len(series) + 1) for start in range(stop)]
    expected = naive.greedy([(naive.dtw(query, series[start:stop]), start, stop) for start, stop in stretches], k)
    found = fm.dtw_search(query, series, k=k, normalize=False, elastic=True)
    assert list(zip(found.distance, found.start, found.stop, strict=True)) == expected


def test_elastic_match_across_blocks(rng):
    query, series = np.arange(30.0) + 50, rng.normal(size=2 * elastic._BLOCK_POINTS + 77)
    start = elastic._BLOCK_POINTS - 400
    series[start : start + 842] = np.repeat(query, [1, *[30] * 28, 1])
    found = fm.dtw_search(query, series, normalize=False, elastic=True)
    assert (found.start[0], found.stop[0], found.distance[0]) == (start, start + 842, 0)
