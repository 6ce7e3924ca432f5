import tracemalloc

import numpy as np
import pytest
from scipy import special, stats

import fastmetrics as fm

quietly = pytest.mark.filterwarnings("ignore:WAIC may be unreliable")


def pointwise(log_likelihood):
    draws = np.asarray(log_likelihood, np.float64).reshape(-1, np.shape(log_likelihood)[-1])
    return -2 * (special.logsumexp(draws, axis=0) - np.log(len(draws)) - (draws - draws[-1]).var(axis=0, ddof=1))


def test_known_criteria():
    assert fm.aic(-6.273432498593275, n_params=3) == pytest.approx(18.54686499718655, rel=1e-15)
    assert fm.bic(-6.273432498593275, n_params=3, n_samples=5) == pytest.approx(17.37517873448885, rel=1e-15)
    assert fm.aicc(-10.0, n_params=3, n_samples=5) == 50.0


def test_longley():
    data = pytest.importorskip("statsmodels.datasets.longley").load()
    y, x = data.endog.to_numpy(), stats.zscore(data.exog.to_numpy())
    design = np.column_stack([np.ones(len(y)), x])
    fitted = design @ np.linalg.lstsq(design, y)[0]
    log_likelihood = fm.gaussian_log_likelihood(y, fitted)
    assert log_likelihood == pytest.approx(-109.61743480847835, rel=1e-11)
    assert fm.aic(log_likelihood, 7) == pytest.approx(233.2348696169567, rel=1e-11)
    assert fm.bic(log_likelihood, 7, 16) == pytest.approx(238.64299067263516, rel=1e-11)
    assert fm.r2_score(y, fitted) == pytest.approx(0.995479004577, rel=1e-11)


def test_many_models_against_the_formulas(rng):
    fit, k, n = rng.normal(-500, 50, 1001), rng.integers(0, 20, 1001), rng.integers(22, 10**9, 1001)
    np.testing.assert_allclose(fm.aic(fit, k), 2 * k - 2 * fit, rtol=1e-15)
    np.testing.assert_allclose(fm.aicc(fit, k, n), 2 * k * n / (n - k - 1) - 2 * fit, rtol=1e-15)
    np.testing.assert_allclose(fm.bic(fit[::-1], k, n), k * np.log(n) - 2 * fit[::-1], rtol=1e-15)


def test_models_broadcast():
    fits, sizes = np.float16([[-40000], [-12.5]]), np.uint8([1, 200, 255])
    for criterion, extra in [(fm.aic, ()), (fm.aicc, (300,)), (fm.bic, (np.int16(300),))]:
        right = [[criterion(float(fit), int(k), *extra) for k in sizes] for fit in fits[:, 0]]
        np.testing.assert_array_equal(criterion(fits, sizes, *extra), right)
        assert type(criterion(np.float32(-1), np.array(2), *extra)) is float


@pytest.mark.parametrize(
    ("criterion", "arguments", "message"),
    [
        (fm.aicc, (-10.0, 3, 4), r"n_samples above n_params \+ 1, but n_samples is 4 and n_params 3\."),
        (fm.aicc, (-10.0, [1, 9], 5), "n_params 9 at position 1"),
        (fm.aic, ([-1, np.nan], 1), "log_likelihood must be finite, but has NaN at position 1"),
        (fm.aic, (-np.inf, 1), "log_likelihood must be finite"),
        (fm.aic, (-1, -1), "n_params must be at least 0"),
        (fm.aic, ("a", 1), "log_likelihood must hold numbers"),
        (fm.aic, (None, 1), "log_likelihood must be"),
        (fm.aic, ([], 1), "log_likelihood is empty"),
        (fm.aic, ([-1, -2], [1, 2, 3]), r"n_params has shape \(3,\). They must broadcast"),
        (fm.aic, ([-1, -1e308], 1), "so large at position 1 that the criterion overflows"),
        (fm.bic, (-1, 1, [5, np.inf]), "n_samples must be finite"),
        (fm.bic, (-1, 1, 0), "n_samples must be at least 1"),
        (fm.gaussian_log_likelihood, ([1, 2], [1, np.nan]), "y_pred must be finite"),
        (fm.waic, ([[-1.0, -2.0]],), "at least 2 draws"),
        (fm.waic, ([-1.0, -2.0],), r"must have shape \(draws, observations\)"),
        (fm.waic, (np.empty((3, 0)),), "empty"),
        (fm.waic, ([[-1e200], [0.0]],), "overflows"),
    ],
)
def test_bad_input(criterion, arguments, message):
    with pytest.raises((ValueError, TypeError), match=message):
        criterion(*arguments)


def test_gaussian_log_likelihood(rng):
    y, fitted = rng.normal(size=(2, 600_000))
    right = stats.norm.logpdf(y, fitted, np.sqrt(np.mean((y - fitted) ** 2))).sum()
    assert fm.gaussian_log_likelihood(y, fitted) == pytest.approx(right, rel=1e-12)
    with pytest.warns(fm.UndefinedMetricWarning, match="perfect fit"):
        assert fm.gaussian_log_likelihood(y, y) == np.inf


@quietly
@pytest.mark.parametrize("order", "CF")
def test_waic_as_r_loo(order):
    i, j = np.ogrid[:400, :50]
    draws = -0.5 * (2 * np.sin(1.3 * j + 1) - 0.4 * np.cos(0.7 * i + 0.3 * j)) ** 2 - 0.9
    result = fm.waic(np.asarray(draws, order=order))
    right = (204.247825183349, 10.7861573182719, -102.123912591674, 8.192146925083)
    assert (result.waic, result.se, result.elpd, result.p_waic) == pytest.approx(right, rel=1e-12)
    assert result.pointwise.sum() == result.waic


@quietly
@pytest.mark.parametrize("order", "CF")
def test_waic_hard_inputs(rng, order):
    assert fm.waic([[-1, -2], [-2, -1], [-3, -3]]).waic == pytest.approx(10.764025296894918, rel=1e-14)
    assert fm.waic(np.array([[-1e9, -1.0], [-1e9 - 1, -1.0], [-1e9 - 2, -1.0]], order=order)).p_waic == 1.0
    far = np.asarray(rng.normal(-1e9, 0.1, (5000, 9)), order=order)
    assert fm.waic(far).p_waic == pytest.approx((far + 1e9).var(axis=0, ddof=1).sum(), rel=1e-12)
    climbing = np.asarray(np.linspace(-5000, 0, 5000)[:, None] * [1, -1, 1e-3], order=order)
    np.testing.assert_allclose(fm.waic(climbing).pointwise, pointwise(climbing), rtol=1e-12)


@pytest.mark.parametrize(
    "view",
    [
        lambda x: x,
        np.asfortranarray,
        lambda x: np.asfortranarray(x)[:, 5:],
        lambda x: np.ascontiguousarray(x.transpose(2, 0, 1)).transpose(1, 2, 0),
        lambda x: x[:, 5:, 3:],
        lambda x: x[::-1, ::2, ::-3],
        lambda x: x[:1],
        lambda x: x[0].T,
        lambda x: x[0].T[::2],
        lambda x: x.astype(x.dtype.newbyteorder()),
        lambda x: x[0].tolist(),
    ],
)
@pytest.mark.parametrize("dtype", [np.float16, np.float64])
def test_waic_in_any_layout(rng, view, dtype):
    draws = view(rng.normal(-2, 0.3, (3, 45, 1100)).astype(dtype))
    np.testing.assert_allclose(fm.waic(draws).pointwise, pointwise(draws), rtol=1e-12)


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("shape", [(4300, 1200), (140_000, 3)])
def test_waic_of_a_memory_map_on_threads(rng, threads, tmp_path, order, shape):
    np.save(tmp_path / "draws.npy", np.asarray(rng.normal(-2, 0.3, shape), np.float32, order=order))
    draws = np.load(tmp_path / "draws.npy", mmap_mode="r")
    threads(1)
    alone = fm.waic(draws).pointwise
    threads(3)
    tracemalloc.start()
    together = fm.waic(draws).pointwise
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    np.testing.assert_array_equal(together, alone)
    np.testing.assert_allclose(together, pointwise(draws), rtol=1e-11)
    assert peak < 4_000_000


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("bad", [np.nan, np.inf, -np.inf])
@pytest.mark.parametrize("draw", [0, 69])
def test_waic_names_a_bad_value(order, bad, draw):
    draws = np.zeros((70, 20), order=order)
    draws[draw, 11] = bad
    with pytest.raises(ValueError, match=rf"log_likelihood must be finite, .* \({draw}, 11\)"):
        fm.waic(draws)


def test_waic_warnings(rng):
    draws = rng.normal(-2, 0.1, (100, 30))
    draws[:, [4, 17]] *= 10
    with pytest.warns(UserWarning, match=r"above 0.4 at observations 4, 17\."):
        fm.waic(draws)
    with pytest.warns(UserWarning, match="8, 9 and 20 more"):
        fm.waic(draws * 10)
    with pytest.warns(fm.UndefinedMetricWarning, match="one observation"):
        result = fm.waic(draws[:, :1])
    assert np.isnan(result.se)
    assert result.waic == pytest.approx(pointwise(draws[:, :1])[0], rel=1e-12)


def test_torch_tensors(rng):
    torch = pytest.importorskip("torch")
    draws = torch.from_numpy(rng.normal(-2, 0.3, (2, 50, 60))).requires_grad_().bfloat16()
    for view in (draws, draws[0].T):
        np.testing.assert_allclose(fm.waic(view).pointwise, pointwise(view.detach().double().numpy()), rtol=1e-12)
    assert fm.aic(draws[0, 0, 0], torch.tensor(2)) == 4 - 2 * draws[0, 0, 0].item()
