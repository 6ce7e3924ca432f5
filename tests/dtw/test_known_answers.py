import numpy as np
import pytest
from numpy.testing import assert_allclose

import fastmetrics as fm

from . import naive
from .examples import ucr, walks

X, Y = [0, 3, 1, 0, 0, 0, 0, 2], [1, 0, 0, 0, 5, 1, 0, 0]


def test_conventions():
    assert [fm.dtw(X, Y, window=radius) ** 2 for radius in range(4)] == pytest.approx([41, 36, 29, 9])
    assert fm.dtw(X, [0, 0, 4, 1, 3], window=1) ** 2 == pytest.approx(6)
    assert fm.dtw([1, 1], [0, 0, 0], penalty=2) ** 2 == pytest.approx(5)
    # dtw-python's numbers, which tie down the oracle's reading of these options.
    assert naive.dtw(X, Y, cost="absolute") == 5
    assert naive.dtw(X, Y, cost="absolute", step="symmetric2") == 7


@pytest.mark.parametrize(
    ("name", "errors"),
    [
        ("GunPoint", {0: 0.0867, None: 0.0933}),
        ("Coffee", {0: 0, None: 0}),
        ("Trace", {0: 0.24, 9: 0.01, None: 0}),
        ("PigCVP", {0: 0.9183, 220: 0.8413, None: 0.8462}),
    ],
)
def test_error_rates_of_the_ucr_archive(name, errors):
    train, train_labels, test, test_labels = ucr(name)
    if name == "PigCVP":
        train, test = (naive.z_normalised(part.T).T for part in (train, test))
    for window, error in errors.items():
        predicted = train_labels[fm.dtw_neighbors(test, train, window=window).indices[:, 0]]
        assert np.mean(predicted != test_labels) == pytest.approx(error, abs=5e-5)


@pytest.mark.filterwarnings("ignore:h5py")
def test_agrees_with_tslearn(rng):
    from tslearn import metrics

    series = [row[: 30 + 2 * index] for index, row in enumerate(walks(rng, 7, 45, 3))]
    expected = [[metrics.dtw(x, y, sakoe_chiba_radius=3) for y in series] for x in series]
    assert_allclose(fm.dtw_matrix(series, window=3), expected, rtol=1e-12)
    for n, m, slope in [(199, 100, 2.0), (30, 41, 1.5), (50, 50, 3.0), (201, 200, 2.0)]:
        assert (naive.region(n, m, itakura=slope) == metrics.itakura_mask(n, m, slope)).all()
        x, y = rng.normal(size=n), rng.normal(size=m)
        assert fm.dtw(x, y, itakura=slope) == pytest.approx(naive.dtw(x, y, itakura=slope), rel=1e-12)
