"""On real data, and inside scikit-learn's own machinery."""

import inspect

import numpy as np
import pytest
import sklearn
import sklearn.metrics
from sklearn import datasets
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV, cross_val_predict, cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.preprocessing import scale

import fastmetrics as fm

from .registry import assert_same
from .test_invariants import SHARED, needs_sklearn_1_10, scikit_learn

FAMILIES = ("_classification", "_ranking", "_regression")


@needs_sklearn_1_10
def test_all_52_signatures():
    theirs = [getattr(sklearn.metrics, name) for name in sklearn.metrics.__all__]
    theirs = [function for function in theirs if getattr(function, "__module__", "").endswith(FAMILIES)]
    assert len(theirs) == 52
    for function in theirs:
        ours = inspect.signature(getattr(fm, function.__name__)).parameters
        for name, parameter in inspect.signature(function).parameters.items():
            if parameter.default != "deprecated":
                assert ours[name].kind == parameter.kind
                if name != "y_proba" and (name, parameter.default) != ("average", "warn"):  # defaults for deprecations
                    assert repr(ours[name].default) == repr(parameter.default)


@pytest.fixture(scope="module")
def predictions():
    cancer, digits = datasets.load_breast_cancer(), datasets.load_digits()
    binary = cross_val_predict(LogisticRegression(), scale(cancer.data), cancer.target, method="predict_proba")[:, 1]
    classes = cross_val_predict(GaussianNB(), digits.data, digits.target, method="predict_proba")
    return {
        "binary_labels": (cancer.target, (binary > 0.5).astype(int)),
        "binary_scores": (cancer.target, -cancer.data[:, 0]),
        "binary_probabilities": (cancer.target, binary),
        "class_labels": (digits.target, classes.argmax(axis=1)),
        "class_probabilities": (digits.target, classes),
    }


@needs_sklearn_1_10
@pytest.mark.parametrize("case", [c for c in SHARED if c.data.__name__.startswith(("binary", "class"))], ids=str)
def test_breast_cancer_and_digits(case, predictions):
    if case.data.__name__ == "class_probabilities":
        case = case._replace(options=case.options | {"labels": range(10)})
    data = predictions[case.data.__name__]
    assert_same(case(*data), scikit_learn(case, *data, None), rtol=1e-9)


SCORERS = [
    ("f1_score", {"pos_label": "malignant"}),
    ("average_precision_score", {"pos_label": "benign", "response_method": "decision_function"}),
    ("brier_score_loss", {"pos_label": "benign", "response_method": "predict_proba", "greater_is_better": False}),
    ("roc_auc_score", {"response_method": ("decision_function", "predict_proba")}),
    ("log_loss", {"response_method": "predict_proba", "greater_is_better": False}),
]


@pytest.mark.parametrize(("name", "options"), SCORERS, ids=[name for name, _ in SCORERS])
def test_grid_search_in_two_processes_with_weights(name, options, rng):
    cancer = datasets.load_breast_cancer()
    X, y, weights = scale(cancer.data[:, :3]), cancer.target_names[cancer.target], rng.uniform(0.1, 3, 569)

    def search(library):
        with sklearn.config_context(enable_metadata_routing=True):
            scorer = sklearn.metrics.make_scorer(getattr(library, name), **options).set_score_request(
                sample_weight=True
            )
            model = LogisticRegression().set_fit_request(sample_weight=False)
            grid = GridSearchCV(
                model, {"fit_intercept": [False, True]}, scoring=scorer, cv=3, n_jobs=2, error_score="raise"
            )
            return grid.fit(X, y, sample_weight=weights).cv_results_["mean_test_score"]

    np.testing.assert_allclose(search(fm), search(sklearn.metrics), rtol=1e-9)


def test_cross_val_score():
    X, y = datasets.load_diabetes(return_X_y=True)
    ours = cross_val_score(Ridge(), X, y, scoring=sklearn.metrics.make_scorer(fm.r2_score), n_jobs=2)
    np.testing.assert_allclose(ours, cross_val_score(Ridge(), X, y, scoring="r2"), rtol=1e-12)
