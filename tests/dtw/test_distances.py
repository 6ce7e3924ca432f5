"""Every traversal against one naive dynamic programme."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist, squareform

import fastmetrics as fm
from fastmetrics.warping import batches, long_pair, pair

from . import naive
from .examples import generators, tied, walks, windows


def cost_of(path, x, y, cost="squared", step="symmetric1", penalty=0.0, **_):
    steps = np.diff(path, axis=0)
    assert path[0].tolist() == [0, 0] and path[-1].tolist() == [len(x) - 1, len(y) - 1]
    assert {tuple(each) for each in steps.tolist()} <= {(0, 1), (1, 0), (1, 1)}
    local = np.linalg.norm(naive.points(x)[path[:, 0]] - naive.points(y)[path[:, 1]], axis=1)
    diagonal = steps.all(1)
    weights = np.r_[1, 1 + diagonal * (step == "symmetric2")]
    total = weights @ (local**2 if cost == "squared" else local) + penalty * (~diagonal).sum()
    return np.sqrt(total) if cost == "squared" else total


def check_all_traversals(X, Y, options):
    if "itakura" in options and any(naive.align(x, y, **options) is None for x in X for y in Y):
        with pytest.raises(ValueError, match="no admissible path"):
            fm.dtw_matrix(X, Y, **options)
        return
    expected = naive.matrix(X, Y, **options)
    matrix = fm.dtw_matrix(X, Y, **options)
    assert_allclose(matrix, expected, rtol=1e-13)
    count = min(len(X), len(Y))
    assert_array_equal(fm.dtw_paired(X[:count], Y[:count], **options), matrix.diagonal())
    for x, y, distance in zip(X, Y, matrix.diagonal(), strict=False):
        alignment = fm.dtw_path(x, y, **options)
        assert alignment.distance == distance == fm.dtw(x, y, **options)
        assert cost_of(alignment.path, x, y, **options) == pytest.approx(distance, rel=1e-13)
        if x.shape[1] == 1 or options.get("cost") != "absolute":  # no roots, so ties are exact
            assert_array_equal(alignment.path, naive.align(x, y, **options)[1])
    for limit in (matrix[0, 0], np.nextafter(matrix[0, 0], 0)):
        limited, expected = {"max_distance": limit, **options}, np.where(matrix <= limit, matrix, np.inf)
        assert_array_equal(fm.dtw_matrix(X, Y, **limited), expected)
        assert_array_equal(fm.dtw_paired(X[:count], Y[:count], **limited), expected.diagonal())
        assert fm.dtw(X[0], Y[0], **limited) == fm.dtw_path(X[0], Y[0], **limited).distance == expected[0, 0]


@settings(max_examples=30)
@given(rng=generators, window=windows, longest=st.integers(1, 40), ragged=st.booleans())
def test_traversals_agree(recurrence, rng, window, longest, ragged):
    channels, options = recurrence
    n, m = rng.integers(1, longest + 1, 2)
    X = tied(rng, rng.integers(1, 4), 1 if ragged else n, n, channels)
    Y = tied(rng, rng.integers(1, 11), 1 if ragged else m, m, channels)
    check_all_traversals(X, Y, {"window": window, **options})


@given(rng=generators, window=windows, itakura=st.sampled_from([1.0, 1.3, 2.0, 3.5]), n=st.integers(1, 25))
def test_parallelogram(recurrence, sloped, rng, window, itakura, n):
    if not sloped:
        pytest.skip("needs --all-variants")
    channels, options = recurrence
    X, Y = tied(rng, 2, n, n + 1, channels), tied(rng, 3, n, n + 2, channels)
    check_all_traversals(X, Y, {"window": window, "itakura": itakura, **options})


@pytest.mark.parametrize("window", [None, 0, 7, 150])
@pytest.mark.parametrize(
    ("n", "m", "itakura"), [(1100, 1250, None), (1301, 3, None), (2, 900, None), (1024, 1024, None), (700, 810, 2.0)]
)
def test_tiles_on_threads_give_the_bits_of_the_lanes(
    recurrence, sloped, rng, monkeypatch, threads, n, m, itakura, window
):
    itakura = itakura if sloped else None
    channels, options = recurrence[0], {"window": window, "itakura": itakura, **recurrence[1]}
    x, y = walks(rng, 1, n, channels)[0], walks(rng, 1, m, channels)[0]
    in_lanes, whole = fm.dtw_matrix([x], [y] * 5, **options)[0, 0], fm.dtw_path(x, y, **options)
    assert fm.dtw(x, y, **options) == in_lanes == pytest.approx(cost_of(whole.path, x, y, **options), rel=1e-12)
    monkeypatch.setattr(pair, "_SHORT_WORK", 0)
    monkeypatch.setattr(long_pair, "_TILE_SIDE", 200)
    monkeypatch.setattr(long_pair, "_LEAST_SHARED_CELLS", 64)
    for count in (1, 7):
        threads(count)
        tiled = fm.dtw_path(x, y, **options)
        assert fm.dtw(x, y, **options) == tiled.distance == in_lanes
        assert_array_equal(tiled.path, whole.path)


def test_long_pair_with_a_known_path(rng):
    x = rng.permutation(6000) * 1.0
    source = np.repeat(np.arange(len(x)), rng.integers(1, 3, len(x)))
    distance, path = fm.dtw_path(x, x[source])
    assert distance == 0
    assert_array_equal(path, np.c_[source, np.arange(len(source))])


@pytest.mark.parametrize("count", [1, 2, 9, 53])
@pytest.mark.parametrize("long_pair_work", [200, batches.LONG_PAIR_WORK])
def test_each_pair_once(rng, monkeypatch, threads, tmp_path, count, long_pair_work):
    X = tied(rng, count, 3, 12)
    expected = naive.matrix(X, X, window=2)
    monkeypatch.setattr(batches, "LEAST_TASK_WORK", 20_000)
    monkeypatch.setattr(batches, "LONG_PAIR_WORK", long_pair_work)
    for workers in (1, 7):
        threads(workers)
        out = np.memmap(tmp_path / str(workers), np.float64, "w+", shape=(count, count))
        out[:] = np.nan
        assert fm.dtw_matrix(X, window=2, out=out) is out
        assert_array_equal(out, expected)
        assert_array_equal(fm.dtw_matrix(X, window=2, condensed=True), squareform(expected))
        assert_array_equal(fm.dtw_matrix(X, X[:1], window=2), expected[:, :1])
        assert_array_equal(fm.dtw_paired(X, X[::-1], window=2), expected[:, ::-1].diagonal())


def test_radius_zero_is_euclidean(rng):
    X, Y = walks(rng, 301, 25), walks(rng, 203, 25)
    assert_allclose(fm.dtw_matrix(X, Y, window=0), cdist(X, Y), rtol=1e-13)


@pytest.mark.parametrize("scale", [1, 1e30, 1e-30])
def test_float32(rng, scale):
    X = [row[: 20 + index] for index, row in enumerate(walks(rng, 19, 40) * scale)]
    matrix = fm.dtw_matrix(X, window=3, dtype=np.float32)
    assert matrix.dtype == np.float32
    assert_allclose(matrix, naive.matrix(X, X, window=3), rtol=1e-5)


def test_a_distance_equal_to_max_distance_is_returned(rng):
    X, Y = walks(rng, 3, 30), walks(rng, 20, 33)
    matrix = fm.dtw_matrix(X, Y, window=4)
    for limit in [0, *matrix[0], *np.nextafter(matrix[0], 0)]:
        expected = np.where(matrix <= limit, matrix, np.inf)
        assert_array_equal(fm.dtw_matrix(X, Y, window=4, max_distance=limit), expected)
        assert fm.dtw(X[0], Y[0], window=4, max_distance=limit) == expected[0, 0]
    distance, path = fm.dtw_path(X[0], Y[0], max_distance=0)
    assert distance == np.inf and path.shape == (0, 2)


@pytest.mark.parametrize("scale", [2.0**-1000, 2.0**-600, 2.0**600, 2.0**1000])
def test_squares_neither_overflow_nor_vanish(rng, scale):
    X = walks(rng, 6, 10)
    expected = fm.dtw_matrix(X) * scale
    assert_array_equal(fm.dtw_matrix(X * scale), expected)
    assert fm.dtw(X[0] * scale, X[1] * scale) == fm.dtw_path(X[0] * scale, X[1] * scale).distance == expected[0, 1]


def test_a_tiny_gap_beside_large_values():
    assert fm.dtw([1, 1e-200], [1, 0]) == pytest.approx(1e-200, rel=1e-15, abs=0)
    assert fm.dtw([1e200, 1], [1e200, 3]) == 2
    with pytest.raises(ValueError, match="cannot hold the squares"):
        fm.dtw([1.7e308, 1], [1.7e308, 3])
