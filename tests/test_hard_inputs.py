"""Small inputs of the kinds on which other libraries are silently wrong, with the right answers."""

import numpy as np
import pandas as pd
import pytest

import fastmetrics as fm

VALUES = [
    ("unsigned subtraction", lambda: fm.mean_squared_error(np.uint8([3, 200]), np.uint8([40, 10])), 18734.5),
    ("unsigned subtraction", lambda: fm.max_error(np.uint8([3, 200]), np.uint8([5, 190])), 10.0),
    ("unsigned subtraction", lambda: fm.median_absolute_error(np.uint8([3, 7, 9]), np.uint8([4, 8, 10])), 1.0),
    ("small-int overflow", lambda: fm.r2_score(np.int16([300, -200, 50]), np.int16([0, 100, 40])), -0.4408),
    (
        "y_true cast down to y_pred dtype",
        lambda: fm.mean_absolute_error(np.float64([1700000001, 1700000003]), np.float32([1.7e9, 1.7e9])),
        2.0,
    ),
    (
        "y_true cast down to y_pred dtype",
        lambda: fm.mean_squared_error(np.float64([2049, 2051]), np.float16([2048, 2052])),
        1.0,
    ),
    ("float16 overflow", lambda: fm.mean_squared_error(np.float16([0, 0]), np.float16([300, 100])), 50000.0),
    (
        "float32 underflow",
        lambda: fm.r2_score(np.float32([1e-24, 2e-24, 3e-24]), np.float32([3e-24, 2e-24, 1e-24])),
        -2.999999999999997,
    ),
    (
        "float32 accumulation, multi-output",
        lambda: fm.mean_absolute_error(np.zeros((10**6, 2), "f4"), np.full((10**6, 2), 0.1, "f4")),
        0.10000000149011612,
    ),
    ("constant target, inexact mean", lambda: fm.r2_score([0.1, 0.1, 0.1], [0.1, 0.1, 0.2]), 0.0),
    ("constant target, perfect fit", lambda: fm.r2_score([4.0, 4.0, 4.0], [4.0, 4.0, 4.0]), 1.0),
    (
        "one-pass variance cancellation",
        lambda: fm.r2_score(np.float32([500001, 500002, 500006]), np.float32([500002, 500002, 500004])),
        0.6428571428571429,
    ),
    (
        "(n,1) against (n,)",
        lambda: fm.mean_squared_error(np.array([1.0, 2.0, 4.0]), np.array([[1.0], [2.0], [5.0]])),
        0.3333333333333333,
    ),
    (
        "big-endian",
        lambda: fm.mean_squared_error(np.array([1, 2, 4], ">f8"), np.array([1, 3, 6], ">f8")),
        1.6666666666666667,
    ),
    (
        "uint8 index overflow",
        lambda: fm.confusion_matrix(np.arange(20, dtype="u1"), np.arange(20, dtype="u1")).trace(),
        20,
    ),
    (
        "sparse huge labels (no dense table)",
        lambda: fm.f1_score([0, 10**12, 10**12], [0, 10**12, 0], average="macro"),
        0.6666666666666666,
    ),
    (
        "nullable boolean labels",
        lambda: fm.f1_score(
            pd.Series([True, False, True, True], dtype="boolean"), pd.Series([1, 1, 0, 1], dtype="Int64")
        ),
        0.6666666666666666,
    ),
    (
        "categoricals with different code order",
        lambda: fm.accuracy_score(
            pd.Categorical(["a", "b", "b"], ["a", "b"]), pd.Categorical(["a", "b", "a"], ["b", "a"])
        ),
        0.6666666666666666,
    ),
    (
        "big-endian labels",
        lambda: fm.f1_score(np.array([1, 0, 1, 1], ">i4"), np.array([1, 1, 0, 1], ">i4")),
        0.6666666666666666,
    ),
    ("labels -1/+1", lambda: fm.f1_score([-1, -1, 1, 1], [-1, 1, 1, -1]), 0.5),
    ("zero_division applied to a defined F", lambda: fm.f1_score([1, 1, 0], [0, 0, 1], zero_division=1.0), 0.0),
    ("MCC with constant prediction", lambda: fm.matthews_corrcoef([0, 1, 1], [1, 1, 1]), 0.0),
    (
        "MCC product overflow",
        lambda: fm.matthews_corrcoef(
            np.repeat([0, 0, 1, 1], [90000, 10000, 10000, 90000]), np.repeat([0, 1, 0, 1], [90000, 10000, 10000, 90000])
        ),
        0.8,
    ),
    (
        "uint8 weights",
        lambda: fm.confusion_matrix([0, 0, 1], [0, 0, 1], sample_weight=np.uint8([200, 200, 1])),
        [[400, 0], [0, 1]],
    ),
    (
        "float32 weight accumulation",
        lambda: fm.accuracy_score([1, 1, 1, 1], [1, 0, 0, 0], sample_weight=np.float32([2**24, 1, 1, 1])),
        0.9999998211860976,
    ),
    ("beta direction", lambda: fm.fbeta_score([1, 1, 1, 1, 0], [1, 0, 0, 0, 0], beta=2), 0.29411764705882354),
    (
        "counts stored in float32 score dtype",
        lambda: fm.average_precision_score([1, 0, 1, 0, 0, 1, 1], np.float32([7, 6, 5, 4, 3, 2, 1])),
        0.6845238095238095,
    ),
    (
        "counts stored in float16 score dtype",
        lambda: fm.roc_auc_score(
            np.repeat([0, 1, 0, 1], [60000, 10000, 10000, 60000]),
            np.repeat(np.float16([0.25, 0.25, 0.75, 0.75]), [60000, 10000, 10000, 60000]),
        ),
        0.8571428571428571,
    ),
    (
        "counts stored in float16 score dtype",
        lambda: fm.confusion_matrix_at_thresholds(
            np.repeat([1, 0], [2049, 1]), np.repeat(np.float16([0.75, 0.25]), [2049, 1])
        )[3],
        [2049, 2049],
    ),
    (
        "float32 weight accumulation",
        lambda: fm.roc_auc_score([0, 1, 0, 0], [0.9, 0.5, 0.3, 0.1], sample_weight=np.float32([2**24, 1, 1, 1])),
        1.1920927533992823e-07,
    ),
    ("all scores tied", lambda: fm.roc_auc_score([1, 0, 0, 1, 0], [0.3, 0.3, 0.3, 0.3, 0.3]), 0.5),
    ("AP with all scores tied", lambda: fm.average_precision_score([1, 0, 0, 0], [0.2, 0.2, 0.2, 0.2]), 0.25),
    (
        "AP with partial ties",
        lambda: fm.average_precision_score([1, 0, 1, 0, 1], [0.9, 0.9, 0.5, 0.5, 0.1]),
        0.5333333333333333,
    ),
    ("-0.0 ties with 0.0", lambda: fm.roc_auc_score([0, 1, 0, 1], [-0.0, 0.0, -0.0, 0.0]), 0.5),
    ("tiny score gaps", lambda: fm.roc_auc_score([0, 1, 0, 1], [1e-300, 3e-300, 2e-300, 4e-300]), 1.0),
    ("large logits", lambda: fm.roc_auc_score([0, 0, 1, 1], np.float32([50, 70, 60, 80])), 0.75),
    ("int64 scores above 2**53", lambda: fm.roc_auc_score([0, 1], np.int64([2**60, 2**60 + 1])), 1.0),
    ("unsigned scores with a zero", lambda: fm.roc_auc_score([0, 1, 0, 1], np.uint8([0, 200, 100, 255])), 1.0),
    ("bool scores", lambda: fm.roc_auc_score([0, 1, 0, 1], np.array([False, True, True, True])), 0.75),
    (
        "zero weight on the top score",
        lambda: fm.average_precision_score([0, 1, 0, 1], [0.9, 0.7, 0.5, 0.3], sample_weight=[0.0, 1.0, 1.0, 2.0]),
        0.8333333333333334,
    ),
    ("labels -1/+1", lambda: fm.roc_auc_score([-1, 1, -1, 1], [0.1, 0.4, 0.5, 0.8]), 0.75),
    (
        "string labels",
        lambda: fm.average_precision_score(
            np.array(["ham", "spam", "spam"], object), [0.6, 0.9, 0.3], pos_label="spam"
        ),
        0.8333333333333334,
    ),
    (
        "strided and reversed views",
        lambda: fm.roc_auc_score(np.array([1, 0, 0, 0, 1, 0, 0, 0])[::2], np.array([0.1, 0.5, 0.6, 0.9])[::-1]),
        0.75,
    ),
    ("auc with unsigned decreasing x", lambda: fm.auc(np.uint8([2, 1, 0]), [1.0, 1.0, 1.0]), 2.0),
    ("float32 probability of exactly 1", lambda: fm.log_loss([1, 0], np.float32([1, 0.5])), 0.34657359027997264),
    ("clip depends on dtype (float32)", lambda: fm.log_loss([1, 0], np.float32([1e-12, 0.5])), 14.162084150242148),
    ("one class only", lambda: fm.log_loss([1, 1], [0.25, 0.5], labels=[0, 1]), 1.0397207708399179),
    (
        "float16 sum overflow",
        lambda: fm.log_loss(np.tile([0, 1], 50000), np.full(100000, 0.5, "f2"), normalize=False),
        69314.71805599453,
    ),
    (
        "positive class named",
        lambda: fm.roc_auc_score(["fraud", "legit", "legit"], [0.9, 0.2, 0.1], pos_label="fraud"),
        1.0,
    ),
]
ERRORS = [
    ("length 1 broadcast", lambda: fm.mean_squared_error([1.0, 2.0, 4.0], [2.0])),
    (
        "masked array",
        lambda: fm.mean_squared_error(np.ma.array([1.0, 2.0, -999.0], mask=[0, 0, 1]), np.array([1.0, 3.0, 5.0])),
    ),
    ("NaN", lambda: fm.mean_squared_error([1.0, np.nan, 3.0], [1.0, 2.0, 5.0])),
    ("empty", lambda: fm.mean_squared_error(np.array([]), np.array([]))),
    ("negative weight", lambda: fm.mean_squared_error([0.0, 0.0], [1.0, 3.0], sample_weight=[2, -1])),
    ("all weights zero", lambda: fm.mean_squared_error([0.0, 0.0], [1.0, 3.0], sample_weight=[0, 0])),
    ("missing label", lambda: fm.accuracy_score(pd.Series([1, None, 0], dtype="Int64"), [1, 0, 0])),
    (
        "NaN in a list of strings becomes the class nan",
        lambda: fm.accuracy_score(["a", np.nan, "b"], ["a", np.nan, "a"]),
    ),
    ("three classes in a binary metric", lambda: fm.f1_score([0, 1, 2, 2], [0, 2, 1, 2])),
    ("probabilities passed as labels", lambda: fm.f1_score([0, 1, 1], [0.2, 0.9, 0.4])),
    ("negative weight", lambda: fm.precision_score([1, 0], [1, 1], sample_weight=[2, -1])),
    ("duplicate entries in labels", lambda: fm.confusion_matrix([0, 1, 1], [0, 1, 0], labels=[0, 1, 1])),
    ("NaN score", lambda: fm.roc_auc_score([0, 1, 0, 1], [0.1, np.nan, 0.3, 0.2])),
    ("infinite scores", lambda: fm.roc_auc_score([0, 1, 0, 1], [-np.inf, np.inf, np.inf, 0.2])),
    ("negative weight", lambda: fm.roc_auc_score([1, 0, 1], [0.9, 0.5, 0.1], sample_weight=[2.0, 1.0, -1.0])),
    ("length mismatch", lambda: fm.roc_auc_score([0, 1, 1], [0.1, 0.9])),
    ("scores are strings", lambda: fm.roc_auc_score([0, 1], np.array(["9", "10"], object))),
    ("auc with NaN", lambda: fm.auc([0, np.nan, 1], [0, 0.5, 1])),
    (
        "unsorted labels make the column order ambiguous",
        lambda: fm.log_loss(["z", "a"], [[0.8, 0.2], [0.3, 0.7]], labels=["z", "a"]),
    ),
    ("probability above 1", lambda: fm.log_loss([1, 0], [1.5, 0.5])),
]


@pytest.mark.filterwarnings("ignore::fastmetrics.UndefinedMetricWarning")
@pytest.mark.parametrize(("kind", "call", "right"), VALUES, ids=[case[0] for case in VALUES])
def test_right_answer(kind, call, right):
    np.testing.assert_allclose(call(), right, rtol=1e-11, atol=0)


@pytest.mark.parametrize(("kind", "call"), ERRORS, ids=[case[0] for case in ERRORS])
def test_clear_error(kind, call):
    with pytest.raises((ValueError, TypeError), match=r"\b(y_true|y_pred|y_score|y_proba|sample_weight|labels|x)\b"):
        call()
