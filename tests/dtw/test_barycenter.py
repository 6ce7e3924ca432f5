import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import fastmetrics as fm
from fastmetrics.warping import barycenter

from . import naive
from .examples import walks


@pytest.mark.parametrize("task_cells", [100, barycenter._TASK_CELLS])
@pytest.mark.parametrize(
    ("channels", "options"), [(1, {}), (1, {"window": 2}), (2, {"step": "symmetric2", "penalty": 1.0})]
)
def test_agrees_with_naive_averaging(rng, monkeypatch, task_cells, channels, options):
    monkeypatch.setattr(barycenter, "_TASK_CELLS", task_cells)
    X = [row[: rng.integers(9, 20)] for row in walks(rng, 19, 20, channels)]
    weights = np.r_[0, rng.random(18)]
    medoid = X[1 + (naive.matrix(X[1:], X, **options) ** 2 @ weights).argmin()]
    average = fm.dtw_barycenter(X, weights=weights, max_iter=3, **options)
    assert average.ndim == 1 + (channels > 1)
    assert_allclose(naive.points(average), naive.barycenter(X, medoid, weights, 3, **options), atol=1e-12)


def test_no_round_makes_it_worse_and_threads_change_no_bit(rng, threads):
    X, init = walks(rng, 100, 300), np.linspace(0, 1, 250)
    threads(1)
    averages = [fm.dtw_barycenter(X, init=init, max_iter=rounds) for rounds in range(4)]
    assert (np.diff((fm.dtw_matrix(averages, X) ** 2).sum(1)) < 0).all()
    threads(7)
    assert_array_equal(fm.dtw_barycenter(X, init=init, max_iter=3), averages[-1])


def test_one_series_is_its_own_average():
    assert_array_equal(fm.dtw_barycenter([[1e308, -1e308, 1e308]]), [1e308, -1e308, 1e308])
