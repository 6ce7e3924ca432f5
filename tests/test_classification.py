import tracemalloc

import numpy as np
import pytest
import scipy.sparse
import sklearn.metrics
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

import fastmetrics as fm

from . import naive


def rows_of(matrix):
    matrix = np.array(matrix)
    return tuple(np.repeat(index.ravel(), matrix.ravel()) for index in np.indices(matrix.shape))


@pytest.mark.parametrize(
    ("matrix", "want"),
    [
        ([[40, 10], [5, 45]], [0.85, 9 / 11, 0.9, 0.2, 6 / 7, 15 / 17]),
        ([[900, 90], [2, 8]], [0.908, 4 / 49, 0.8, 1 / 11, 4 / 27, 20 / 69]),
    ],
    ids=["oranges", "cancer screening"],
)
def test_textbook_examples(matrix, want):
    data = rows_of(matrix)
    metrics = [fm.accuracy_score, fm.precision_score, fm.recall_score, fm.false_positive_rate, fm.f1_score]
    assert [*(metric(*data) for metric in metrics), fm.fbeta_score(*data, beta=2)] == approx(want, rel=1e-15)
    assert fm.specificity_score(*data) == approx(1 - want[3])
    assert fm.confusion_matrix(*data).tolist() == matrix


def test_always_negative():
    data = rows_of([[995, 0], [5, 0]])
    assert (fm.accuracy_score(*data), fm.recall_score(*data), fm.f1_score(*data)) == (0.995, 0, 0)
    with pytest.warns(fm.UndefinedMetricWarning, match="nothing predicted") as caught:
        assert fm.precision_score(*data) == 0
    assert [warning.filename for warning in caught] == [__file__]
    assert np.isnan(fm.precision_score(*data, zero_division=np.nan))


def test_three_fruits():
    data = rows_of([[91, 5, 4], [1, 17, 2], [3, 1, 1]])
    assert fm.precision_recall_fscore_support(*data, average="micro")[:3] == approx([109 / 125] * 3)
    assert fm.precision_recall_fscore_support(*data, average="macro")[:3] == approx([28141 / 45885, 49 / 75, 271 / 430])
    assert fm.balanced_accuracy_score(*data) == approx(49 / 75)
    assert fm.f1_score(*data, average="macro_harmonic") == approx(0.63268, abs=5e-6)
    for beta, same in [(0, fm.precision_score), (np.inf, fm.recall_score), (1e200, fm.recall_score)]:
        for average in ("macro", "macro_harmonic"):
            assert fm.fbeta_score(*data, beta=beta, average=average) == approx(same(*data, average="macro"))


labels = st.sampled_from([-3, 0, 1, 2, 300, 2**62])


@given(st.lists(st.tuples(labels, labels, st.sampled_from([0, 1e-12, 0.1, 1, 7, 1e12])), min_size=1, max_size=30))
def test_counts_against_naive(rows):
    y_true, y_pred, weights = zip(*[*rows, (0, 0, 1)], strict=True)
    classes = sorted({*y_true, *y_pred})
    for w in (None, weights):
        got = fm.multilabel_confusion_matrix(y_true, y_pred, sample_weight=w).reshape(-1, 4)
        want = np.array([naive.outcomes(y_true, y_pred, label, w) for label in classes], float)
        np.testing.assert_allclose(got[:, 1:], want[:, 1:], rtol=1e-14)
        np.testing.assert_allclose(got[:, 0], want[:, 0], rtol=1e-14, atol=1e-15 * want[:, 1].max())


def test_a_row_of_no_weight_keeps_its_class():
    assert fm.f1_score([0, 1, 2], [0, 1, 2], average="macro", sample_weight=[1, 1, 0], zero_division=0) == approx(2 / 3)


def test_equal_fractional_weights_do_not_drift():
    ones = np.ones(1_000_000, np.uint8)
    assert fm.accuracy_score(ones, ones, sample_weight=ones * 0.1, normalize=False) == approx(100_000, rel=1e-15)


def test_many_classes_build_no_square_matrix(rng):
    y_true = rng.integers(0, 100_000, 600_000)
    y_pred = np.where(rng.random(len(y_true)) < 0.5, y_true, rng.permutation(y_true))
    fm.f1_score(y_true[:9], y_pred[:9], average="macro")
    tracemalloc.start()
    got = fm.f1_score(y_true, y_pred, average="macro"), fm.matthews_corrcoef(y_true, y_pred)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 100e6
    assert got == approx((sklearn.metrics.f1_score(y_true, y_pred, average="macro"), 0.5), abs=0.005)
    assert got[0] == approx(sklearn.metrics.f1_score(y_true, y_pred, average="macro"))
    assert fm.confusion_matrix(y_true, y_pred, labels=[5, 3])[0, 0] == np.sum((y_true == 5) & (y_pred == 5))


def test_a_matrix_that_cannot_fit_is_refused():
    with pytest.raises(MemoryError, match=r"8,000.0 GB.*labels="):
        fm.confusion_matrix(np.arange(10**6), np.arange(10**6))


@pytest.mark.parametrize("classes", [7, 400])
@pytest.mark.parametrize("spacing", [1, 10**12])
def test_large_matrices_with_late_classes(classes, spacing, rng):
    y_true, y_pred = np.sort(rng.integers(0, classes, 600_000)), rng.integers(0, classes, 600_000)
    weights = rng.random(600_000)
    want = np.zeros((classes, classes))
    np.add.at(want, (y_true, y_pred), weights)
    np.testing.assert_allclose(fm.confusion_matrix(y_true * spacing, y_pred * spacing, sample_weight=weights), want)


def test_wide_sparse_labels_are_not_made_dense(rng):
    shape = (200_000, 200_000)
    truth = scipy.sparse.csr_array((np.ones(shape[0]), (np.arange(shape[0]), rng.integers(0, 9, shape[0]))), shape)
    assert fm.f1_score(truth, truth, average="micro") == fm.accuracy_score(truth, truth) == 1


@pytest.mark.parametrize(
    "options", [{}, {"digits": 4, "labels": ["b", "a"]}, {"target_names": ["a long, long name", "y", "z"]}]
)
def test_report_text_is_scikit_learns(options, rng):
    y_true, y_pred = rng.choice(["a", "b", "c"], (2, 200))
    assert fm.classification_report(y_true, y_pred, **options) == sklearn.metrics.classification_report(
        y_true, y_pred, **options
    )


def test_report_loses_no_class_to_a_name():
    with pytest.raises(ValueError, match="called 'accuracy'"):
        fm.classification_report(["accuracy", "speed"], ["accuracy", "speed"], output_dict=True)


@pytest.mark.parametrize(
    ("call", "want"),
    [
        (lambda: fm.precision_recall_fscore_support([0, 0], [0, 0], average="binary")[:3], (0, 0, 0)),
        (lambda: fm.matthews_corrcoef([0, 1], [1, 1]), 0),
        (lambda: fm.cohen_kappa_score([1, 1], [1, 1], replace_undefined_by=1), 1),
        (lambda: fm.specificity_score([1, 1], [1, 0]), 0),
        (lambda: fm.balanced_accuracy_score([0, 0], [0, 1]), 0.5),
        (lambda: fm.class_likelihood_ratios([0, 1], [0, 1], replace_undefined_by={"LR+": 9, "LR-": 1}), (9, 0)),
    ],
)
def test_undefined_warns_once(call, want):
    with pytest.warns(fm.UndefinedMetricWarning) as caught:
        assert call() == want
    assert len(caught) == 1
