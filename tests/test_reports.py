import json
import pickle
import subprocess
import sys
from html.parser import HTMLParser

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn import metrics as sk

import fastmetrics as fm
from fastmetrics._rows.ranks import RankRows


def binary(rng, size=3000):
    proba = 1 / (1 + np.exp(3 - 2 * rng.normal(size=size)))
    return (rng.random(size) < proba).astype(int), proba


def multiclass(rng, size=2000, classes=4):
    truth, logits = rng.integers(0, classes, size), rng.normal(size=(size, classes))
    logits[np.arange(size), truth] += 2
    return truth, np.exp(logits) / np.exp(logits).sum(axis=1, keepdims=True)


def values(report, field="value"):
    return {key: getattr(line, field) for key, line in report.metrics.items()}


def assert_has(report, expected, field="value"):
    assert {key: values(report, field)[key] for key in expected} == pytest.approx(expected, rel=1e-9, abs=1e-12)


def oracle(names, *data, **options):
    return {name: getattr(sk, name)(*data, **options) for name in names}


def strict(report):
    return json.loads(json.dumps(report.to_dict(), allow_nan=False))


OF_SCORES = ("roc_auc_score", "average_precision_score", "log_loss", "brier_score_loss")
AGREEMENT = ("accuracy_score", "balanced_accuracy_score", "matthews_corrcoef")
RATES = ("precision_score", "recall_score", "f1_score")


@pytest.mark.parametrize("size", [500, 300_000])
@pytest.mark.parametrize("weighted", [False, True])
def test_binary_report_agrees_with_scikit_learn(rng, size, weighted):
    truth, proba = binary(rng, size)
    w = {"sample_weight": rng.integers(0, 4, size) / 3 if weighted else None}
    report = fm.evaluate_classifier(truth, y_score=proba, threshold=0.3, **w)
    assert_has(report, oracle(OF_SCORES, truth, proba, **w) | oracle(AGREEMENT + RATES, truth, proba >= 0.3, **w))
    np.testing.assert_allclose(report.confusion.counts, sk.confusion_matrix(truth, proba >= 0.3, **w))
    share = np.average(truth, weights=w["sample_weight"])
    assert report.facts["prevalence"] == pytest.approx(share)
    assert_has(report, oracle(OF_SCORES, truth, np.full(size, share), **w) | {"accuracy_score": 1 - share}, "baseline")
    assert any(values(report, "method").values()) != weighted
    np.testing.assert_allclose(report.calibration.high, fm.calibration_table(truth, proba, **w).high)


def test_intervals_are_those_of_confidence_interval(rng):
    truth, proba = binary(rng)
    report = fm.evaluate_classifier(truth, y_score=proba, confidence_level=0.9)
    for key in ("roc_auc_score", "average_precision_score", "accuracy_score", *RATES):
        y_pred = proba if key in OF_SCORES else proba >= 0.5
        interval = fm.confidence_interval(getattr(fm, key), truth, y_pred, confidence_level=0.9)
        assert report.metrics[key][1:4] == (pytest.approx(interval.low), pytest.approx(interval.high), interval.method)
    assert "90% interval" in str(report)


def test_scores_are_sorted_once_and_not_kept(rng, monkeypatch):
    truth, proba = binary(rng, 1_000_000)
    sorted_rows, summarize = [], RankRows.summarize
    monkeypatch.setattr(RankRows, "summarize", lambda rows: sorted_rows.append(len(rows)) or summarize(rows))
    report = fm.evaluate_classifier(truth, y_score=proba)
    assert sorted_rows.count(len(truth)) == 1
    assert len(pickle.dumps(report)) < len(truth)
    assert str(pickle.loads(pickle.dumps(report))) == str(report)
    assert len(pickle.dumps(fm.evaluate_regressor(truth, proba))) < 100_000


def test_any_number_of_threads_gives_the_same_report(rng, threads):
    truth, proba = binary(rng, 600_000)
    found = []
    for count in (1, 3):
        threads(count)
        found.append(
            [strict(fm.evaluate_classifier(truth, y_score=proba)), strict(fm.evaluate_regressor(truth, proba))]
        )
    assert found[0] == found[1]


def test_containers_and_names_do_not_matter(rng):
    truth, proba = binary(rng)
    expected, names = values(fm.evaluate_classifier(truth, y_score=proba)), np.array(["legit", "fraud"])
    flagged = (proba >= 0.5).astype(int)
    for report in (
        fm.evaluate_classifier(pd.Series(names[truth], dtype="category"), y_score=pl.Series(proba), pos_label="fraud"),
        fm.evaluate_classifier(names[truth], list(names[flagged]), y_score=proba[:, None], pos_label=names[1]),
        fm.evaluate_classifier(names[truth], y_score=np.c_[proba, 1 - proba], pos_label="fraud"),
        fm.evaluate_classifier(truth == 1, y_score=np.c_[1 - proba, proba]),
        fm.evaluate_classifier(2.0 * truth - 1, 2 * flagged - 1, y_score=proba.tolist()),
        fm.evaluate_classifier(1 - truth, y_score=proba, pos_label=0),
    ):
        assert_has(report, expected)
        assert strict(report)["confusion"]["counts"] == sk.confusion_matrix(truth, flagged).tolist()


def test_margins_leave_out_what_they_cannot_give(rng):
    truth, proba = binary(rng)
    report = fm.evaluate_classifier(truth, y_score=10 * proba - 1)
    assert list(report.metrics) == ["roc_auc_score", "average_precision_score"]
    assert "need a threshold" in str(report) and "need probabilities" in str(report)
    report = fm.evaluate_classifier(truth, y_score=(10 * proba).astype(int), threshold=np.int64(3))
    assert_has(report, oracle(RATES, truth, (10 * proba).astype(int) >= 3))
    assert strict(report)["facts"]["threshold"] == 3


@pytest.mark.parametrize("label", [0, 1])
def test_one_class_gives_nan_and_one_warning(label):
    with pytest.warns(fm.UndefinedMetricWarning) as caught:
        report = fm.evaluate_classifier([label] * 4, y_score=[0.1, 0.2, 0.3, 0.9], groups=list("aabb"))
    assert len(caught) == 1 and caught[0].filename == __file__
    assert strict(report)["metrics"]["roc_auc_score"]["value"] is None
    assert report.confusion.counts[label].tolist() == [3, 1]
    assert "only one class" in str(report) and "n/a" in report.to_html()


@pytest.mark.parametrize("truth", [[0, 1, 1, 2], [0, 1, 1, 1], [1, 1, 1, 1]])
def test_baselines_are_the_report_on_constant_scores(rng, truth):
    shares = np.bincount(truth, minlength=3) / 4
    with pytest.warns(fm.UndefinedMetricWarning):
        constant = fm.evaluate_classifier(truth, y_score=np.tile(shares, (4, 1)), labels=[0, 1, 2])
        report = fm.evaluate_classifier(truth, y_score=rng.dirichlet([1, 1, 1], 4), labels=[0, 1, 2])
    assert values(report, "baseline") == pytest.approx(values(constant, "value"), nan_ok=True)


def test_one_named_class_needs_no_positive_one():
    with pytest.warns(fm.UndefinedMetricWarning):
        assert strict(fm.evaluate_classifier(["a", "a"], ["a", "a"]))["confusion"] == {"labels": ["a"], "counts": [[2]]}


@pytest.mark.parametrize("weighted", [False, True])
def test_multiclass_report_agrees_with_scikit_learn(rng, weighted):
    codes, proba = multiclass(rng)
    names, w = np.array(list("abcd")), {"sample_weight": rng.random(len(codes)) if weighted else None}
    truth, predicted = names[codes], names[proba.argmax(axis=1)]
    report = fm.evaluate_classifier(truth, y_score=proba, **w)
    assert_has(report, oracle(AGREEMENT, truth, predicted, **w) | oracle(RATES, truth, predicted, average="macro", **w))
    assert_has(report, oracle(OF_SCORES[1:], truth, proba, **w))
    assert_has(report, oracle(OF_SCORES[:1], truth, proba, multi_class="ovr", **w))
    shares = np.bincount(codes, w["sample_weight"])
    constant = np.tile(shares / shares.sum(), (len(codes), 1))
    assert_has(report, oracle(OF_SCORES[1:], truth, constant, **w) | {"accuracy_score": constant.max()}, "baseline")
    table = pl.DataFrame(report.classes)
    np.testing.assert_allclose(table["f1_score"], sk.f1_score(truth, predicted, average=None, **w))
    np.testing.assert_allclose(
        table["roc_auc_score"], [sk.roc_auc_score(codes == i, proba[:, i], **w) for i in range(4)]
    )
    np.testing.assert_allclose(report.confusion.counts, sk.confusion_matrix(truth, predicted, **w))


def test_multiclass_logits_and_absent_classes(rng):
    truth, proba = multiclass(rng)
    assert "log_loss" not in fm.evaluate_classifier(truth, y_score=np.log(proba)).metrics
    assert "log_loss" not in fm.evaluate_classifier(truth, y_score=proba / 2).metrics
    with pytest.warns(fm.UndefinedMetricWarning):
        report = fm.evaluate_classifier(truth[truth != 1], y_score=proba[truth != 1], labels=range(4))
    assert_has(report, oracle(["log_loss"], truth[truth != 1], proba[truth != 1], labels=range(4)))
    assert np.isnan(report.classes["roc_auc_score"]).tolist() == [False, True, False, False]


def test_many_classes_and_groups_stay_readable(rng):
    truth = rng.integers(0, 20_000, 100_000)
    predicted = np.where(rng.random(len(truth)) < 0.7, truth, rng.permutation(truth))
    report = fm.evaluate_classifier(truth, predicted, groups=truth % 300, zero_division=0)
    assert_has(report, oracle(RATES, truth, predicted, average="macro", zero_division=0))
    assert len(report.groups["count"]) == 300 and len(report.classes["class"]) == len(np.unique(truth))
    assert len(str(report).splitlines()) < 80 and len(report.to_html()) < 500_000


def test_groups_equal_a_loop(rng):
    truth, proba = binary(rng)
    days = np.datetime64("2024-01-01", "ns") + rng.integers(0, 3, len(truth)) * np.timedelta64(1, "D")
    report = fm.evaluate_classifier(truth, proba > 0.2, y_score=proba, groups={"day": days})
    for row in pd.DataFrame(report.groups).itertuples():
        own = days == row.day
        assert row.roc_auc_score == pytest.approx(sk.roc_auc_score(truth[own], proba[own]))
        assert row.f1_score == pytest.approx(sk.f1_score(truth[own], proba[own] > 0.2))
    assert strict(report)["groups"]["day"][0].startswith("2024-01-01")


@pytest.mark.parametrize(("size", "weighted"), [(101, False), (101, True), (300_001, False)])
def test_regression_report_agrees_with_scikit_learn(rng, size, weighted):
    truth = rng.normal(50, 10, size)
    predicted, w = truth + rng.normal(1, 3, size), {"sample_weight": rng.random(size) if weighted else None}
    report = fm.evaluate_regressor(pd.Series(truth), predicted, groups=truth > 50, **w)
    names = [key for key in report.metrics if key != "max_error"]
    assert_has(report, oracle(names, truth, predicted, **w))
    mean = np.average(truth, weights=w["sample_weight"])
    assert_has(report, oracle(names, truth, np.full(size, mean), **w), "baseline")
    assert strict(report)["groups"]["group"] == [False, True]


def test_constant_target():
    with pytest.warns(fm.UndefinedMetricWarning):
        report = fm.evaluate_regressor([0.1] * 3, [0.1] * 3)
    assert strict(report)["metrics"]["r2_score"]["value"] is None and "<img" in report.to_html()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({}, "y_pred.*y_score"),
        ({"y_true": ["fraud", "legit"], "y_score": [0.9, 0.1]}, "pos_label"),
        ({"y_score": [0.1, np.nan]}, "y_score.*NaN at position 1"),
        ({"y_score": [[1, 0, 0], [0, np.nan, 1]], "labels": [0, 1, 2]}, "y_score.*NaN"),
        ({"y_score": [[2.0, 1.0], [3.0, 4.0]]}, "sum of 1"),
        ({"y_score": [0.1]}, "equally long"),
        ({"y_pred": [0.1, 0.9]}, "not scores"),
        ({"y_pred": ["a", "b"]}, "one type"),
        ({"y_pred": [0, 2], "y_score": [0.1, 0.9]}, "two classes"),
        ({"y_true": [0, 1, 2], "y_score": [0.1, 0.5, 0.9], "pos_label": 1}, "3 classes"),
        ({"y_pred": [0, 1], "threshold": 0.5}, "not both"),
        ({"y_score": [0.1, 0.9], "threshold": np.nan}, "threshold"),
        ({"y_pred": [0, 1], "sample_weight": [0, 0]}, "zero for every row"),
        ({"y_score": [0, 1], "sample_weight": [1, -1]}, "negative"),
        ({"y_pred": [0, 1], "groups": [1]}, "equally long"),
    ],
)
def test_bad_input(arguments, message):
    with pytest.raises((TypeError, ValueError), match=message):
        fm.evaluate_classifier(**{"y_true": [0, 1]} | arguments)


def test_bad_regression_input():
    with pytest.raises(ValueError, match="y_pred must be finite"):
        fm.evaluate_regressor([1, 2], [1, np.inf])
    with pytest.raises(ValueError, match="one value per row"):
        fm.evaluate_regressor(np.eye(3), np.eye(3))


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.links, self.texts = set(), [], set()
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.links += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.texts.add(data)


def test_page_is_self_contained_and_keeps_text_as_text(rng, tmp_path):
    truth, proba = binary(rng)
    names, groups = np.array([r"$\oops$", "<b>é</b>"]), rng.choice(["<script>", "{{ 1 }}"], len(truth))
    report = fm.evaluate_classifier(names[truth], y_score=proba, pos_label=names[1], groups={"<i>": groups})
    report.to_html(tmp_path / "report.html", title="<u>")
    page = Page((tmp_path / "report.html").read_text("utf-8"))
    assert not page.tags & {"b", "i", "u", "script", "link"}
    assert {"<b>é</b>", "<script>", "{{ 1 }}", "<i>", "<u>"} <= page.texts
    assert len(page.links) == 5 and all(link.startswith("data:image/png") for link in page.links)
    assert not Page(fm.evaluate_regressor(truth, proba)._repr_html_()).tags & {"html", "body"}


WITHOUT_EXTRAS = """
import sys
import pytest
sys.modules["matplotlib"] = sys.modules["jinja2"] = None
from fastmetrics import *
report = evaluate_classifier([0, 1, 0, 1], y_score=[0.1, 0.9, 0.6, 0.7])
assert "ROC AUC" in str(report) and report.to_dict() and report._repr_html_() is None
with pytest.raises(ImportError, match="pip install jinja2"):
    report.to_html()
with pytest.raises(ImportError, match="pip install matplotlib"):
    plot.roc([0, 1], [0, 1])
del sys.modules["matplotlib"], sys.modules["jinja2"]
import matplotlib
before = dict(dict.items(matplotlib.rcParams))
report.to_html()
assert "matplotlib.pyplot" not in sys.modules and dict(dict.items(matplotlib.rcParams)) == before
"""


def test_extras_are_needed_only_for_pictures_and_pyplot_never():
    subprocess.run([sys.executable, "-c", WITHOUT_EXTRAS], check=True)
