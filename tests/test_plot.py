import subprocess
import sys

import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from sklearn import metrics as sk

import fastmetrics as fm


def new_axes():
    return FigureCanvasAgg(Figure((5, 4), dpi=100)).figure.add_subplot()


@pytest.fixture
def ax():
    return new_axes()


def pixels(ax):
    ax.figure.canvas.draw()
    return np.array(ax.figure.canvas.buffer_rgba(), float)


def scored(rng, size, prevalence=0.1):
    truth = rng.random(size) < prevalence
    return truth, 1 / (1 + np.exp(2 - rng.normal(1.5 * truth)))


def legend(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def test_small_curves_have_the_exact_areas(rng):
    truth, scores = scored(rng, 400)
    scores, weights = scores.round(2), rng.integers(0, 3, 400)
    weights[scores == scores.max()] = 0
    fpr, tpr = fm.plot.roc(truth, scores, sample_weight=weights, ax=new_axes()).lines[0].get_data()
    assert np.trapezoid(tpr, fpr) == pytest.approx(sk.roc_auc_score(truth, scores, sample_weight=weights))
    recall, precision = (
        fm.plot.precision_recall(truth, scores, sample_weight=weights, ax=new_axes()).lines[0].get_data()
    )
    assert np.diff(recall) @ precision[1:] == pytest.approx(
        sk.average_precision_score(truth, scores, sample_weight=weights)
    )


def test_thresholds_show_each_metric(rng, ax):
    truth, scores = scored(rng, 40, 0.4)
    fm.plot.thresholds(truth, scores, ax=ax)
    for line, metric in zip(ax.lines, (sk.precision_score, sk.recall_score, sk.f1_score), strict=True):
        np.testing.assert_allclose(line.get_ydata(), [metric(truth, scores >= cut) for cut in line.get_xdata()])


@pytest.mark.parametrize(("prevalence", "weighted"), [(0.001, False), (0.4, False), (0.05, True)])
def test_thinned_curves_stay_close_to_every_point(rng, prevalence, weighted):
    truth, scores = scored(rng, 1_000_000, prevalence)
    scores[::7] = 0.2  # a jump
    w = {"sample_weight": rng.exponential(size=len(truth)) if weighted else None}
    precision, recall, cuts = sk.precision_recall_curve(truth, scores, **w)
    lines = fm.plot.thresholds(truth, scores, ax=new_axes(), **w).lines
    for line, exact in zip(lines, (precision, recall), strict=False):
        x, y = (column[::-1] for column in line.get_data())
        assert len(x) < 40_000
        assert abs(y[np.searchsorted(x, cuts)] - exact[:-1]).max() < 1.01e-3


def test_thinned_roc_has_the_same_pixels(rng, ax):
    truth, scores = scored(rng, 1_000_000)
    thinned = pixels(fm.plot.roc(truth, scores, ax=ax))
    ax.lines[0].set_data(*sk.roc_curve(truth, scores)[:2])
    assert abs(pixels(ax) - thinned).max() < 64


def test_long_regret_keeps_its_spikes(rng, ax):
    curve = rng.normal(size=2_000_000).cumsum()
    curve[[17, 1_234_567]] = 1e5, -1e5
    rounds, drawn = fm.plot.regret(curve, ax=ax).lines[0].get_data()
    assert len(rounds) < 20_000 and {1, 18, 1_234_568, len(curve)} <= set(rounds)
    np.testing.assert_array_equal(drawn, curve[rounds - 1])


def test_residuals_count_every_row(rng, ax):
    predicted, weights = rng.normal(size=200_000), rng.random(200_000)
    truth = 1.5 * predicted + rng.normal(size=200_000)
    truth[0] = 40
    mesh = fm.plot.residuals(truth, predicted, sample_weight=weights, ax=ax).collections[0]
    corners = mesh.get_coordinates()
    edges = [corners[:, 0, 1], corners[0, :, 0]]
    expected = np.histogram2d(truth - predicted, predicted, edges, weights=weights)[0]
    np.testing.assert_allclose(np.exp(mesh.get_array()).filled(0), expected)
    x, mean = ax.lines[0].get_data()
    np.testing.assert_allclose(mean, x / 2, atol=0.06)
    assert ax.get_ylim()[1] > truth[0] - predicted[0]


def test_calibration_shows_bins_without_positives(rng, ax):
    proba = np.sort(rng.random(1000) ** 8 / 5)
    truth = rng.random(1000) < proba
    x, y = fm.plot.calibration(truth, proba, ax=ax).lines[0].get_data()
    np.testing.assert_allclose([x, y], [proba.reshape(10, -1).mean(axis=1), truth.reshape(10, -1).mean(axis=1)])
    assert ax.get_yscale() == "symlog" and y[0] == ax.get_ylim()[0] == 0


@pytest.mark.parametrize("classes", [3, 200])
def test_confusion_matrix(rng, ax, classes):
    truth, predicted = rng.integers(0, classes, (2, 5000))
    labels = np.arange(classes)[::-1]
    fm.plot.confusion_matrix(truth, predicted, labels=labels, ax=ax)
    expected = sk.confusion_matrix(truth, predicted, labels=labels, normalize="true")
    np.testing.assert_allclose(ax.images[0].get_array(), expected)
    assert ax.get_yticklabels()[0].get_text() == str(classes - 1) and len(ax.get_yticks()) <= 30


def test_alignment_links_the_matched_points(ax):
    fm.plot.alignment([0, 4, 0], [0, 0, 4, 1], ax=ax)
    assert [link[:, 0].tolist() for link in ax.collections[0].get_segments()] == [[0, 0], [0, 1], [1, 2], [2, 3]]
    assert ax.lines[0].get_ydata().min() > ax.lines[1].get_ydata().max()
    beyond = fm.plot.alignment(np.eye(3), np.ones((5, 3)), channel=2, max_distance=0.1, ax=new_axes())
    assert not beyond.collections[0].get_segments()


@pytest.mark.parametrize("name", ["roc", "precision_recall", "thresholds", "calibration", "residuals", "regret"])
def test_several_models_share_an_axes_and_keep_their_names(rng, name):
    truth, scores = scored(rng, 500)
    models, data = {"_first": scores, r"$\oops$ <b>": scores**2}, () if name == "regret" else (truth,)
    together, in_turn = new_axes(), new_axes()
    assert getattr(fm.plot, name)(*data, models, ax=together) is together
    for label, model in models.items():
        getattr(fm.plot, name)(*data, model, label=label, ax=in_turn)
    np.testing.assert_array_equal(pixels(together), pixels(in_turn))  # drawing fails if \oops is read as mathematics
    assert len(set(legend(together))) == len(legend(together))
    together.legend()
    assert "_first" in legend(together)[0]


def test_names_on_ticks_are_not_mathematics():
    names = [r"$\oops$", "_b"]
    pixels(fm.plot.confusion_matrix(names, names, ax=new_axes()))
    pixels(fm.plot.alignment([1], [1], names=names, ax=new_axes()))


def test_one_class_warns(ax):
    with pytest.warns(fm.UndefinedMetricWarning):
        assert legend(fm.plot.roc([0, 0], [0.1, 0.2], ax=ax))[0] == "AUC undefined"


@pytest.mark.parametrize(
    ("name", "arguments", "options", "message"),
    [
        *[
            (name, (["fraud", "legit"], [0.9, 0.1]), {}, "pos_label")
            for name in ("roc", "precision_recall", "thresholds", "calibration")
        ],
        ("roc", ([0, 1], {"a": [0, 1]}), {"label": "b"}, "single model"),
        ("roc", ([0, 1], {"a": [0, 1], "b": [0, np.nan]}), {}, "NaN at position 1"),
        ("residuals", ([0, np.nan], [0, 1]), {}, "y_true must be finite"),
        ("regret", ([0, np.inf],), {}, "curve must be finite"),
        ("alignment", ([0, 1], [0, 1]), {"channel": 1}, "channel"),
    ],
)
def test_bad_input_draws_nothing(ax, name, arguments, options, message):
    with pytest.raises(ValueError, match=message):
        getattr(fm.plot, name)(*arguments, **options, ax=ax)
    assert not ax.has_data()


def test_matplotlib_is_imported_on_use():
    script = "import sys, fastmetrics as fm; fm.plot.roc, fm.Report; assert 'matplotlib' not in sys.modules"
    subprocess.run([sys.executable, "-c", script], check=True)
