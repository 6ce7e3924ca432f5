"""Every metric of rows, with options and seeded data. The tests that hold for all metrics run over `CASES`."""

import functools
import inspect
from typing import NamedTuple

import numpy as np

import fastmetrics as fm

CLASSES = 4


def _labels(rng, n, classes):
    """Every class occurs once there are enough rows."""
    return rng.permutation(np.concatenate([np.arange(classes), rng.integers(0, classes, n)])[:n])


def _noisy(rng, truth, classes):
    return np.where(rng.random(truth.shape) < 0.6, truth, rng.integers(0, classes, truth.shape))


def _tied(rng, values):
    """Half of them are rounded, so that there are ties as well as distinct scores."""
    return np.where(rng.random(values.shape) < 0.5, values.round(1), values)


def binary_labels(rng, n):
    return (y := _labels(rng, n, 2)), _noisy(rng, y, 2)


def class_labels(rng, n):
    return (y := _labels(rng, n, CLASSES)), _noisy(rng, y, CLASSES)


def indicators(rng, n):
    return (y := np.stack([_labels(rng, n, 2) for _ in range(CLASSES)], axis=1)), _noisy(rng, y, 2)


def binary_scores(rng, n):
    return (y := _labels(rng, n, 2)), _tied(rng, rng.normal(y - 0.5))


def binary_probabilities(rng, n):
    return (y := _labels(rng, n, 2)), _tied(rng, rng.beta(2 + y, 3 - y)).clip(0.01, 0.99)


def class_probabilities(rng, n):
    y = _labels(rng, n, CLASSES)
    votes = rng.integers(1, 6, (n, CLASSES)) + 2 * (y[:, None] == np.arange(CLASSES))
    return y, votes / votes.sum(axis=1, keepdims=True)


def label_scores(rng, n):
    y = indicators(rng, n)[0]
    return y, _tied(rng, rng.normal(y - 0.5))


def mixed_label_scores(rng, n):
    """Each row has a true label and a false one."""
    y = rng.permuted(np.c_[np.zeros(n, int), np.ones(n, int), rng.integers(0, 2, (n, CLASSES - 2))], axis=1)
    return y, _tied(rng, rng.normal(y - 0.5))


def gains(rng, n):
    y = rng.integers(0, 4, (n, 6))
    return y, _tied(rng, rng.normal(y / 2 - 0.5))


def amounts(rng, n):
    return (y := _tied(rng, rng.gamma(3, size=n)) + 0.1), _tied(rng, y * rng.lognormal(0, 0.3, n)) + 0.1


def outputs(rng, n):
    return tuple(column.reshape(n, 3) for column in amounts(rng, 3 * n))


class Case(NamedTuple):
    name: str
    data: object  # (rng, n) -> (y_true, y_pred)
    options: dict
    scalar: bool = True

    @property
    def function(self):
        return getattr(fm, self.name)

    @property
    def metric(self):
        return functools.partial(self.function, **self.options)

    @property
    def weighted(self):
        return "sample_weight" in inspect.signature(self.function).parameters

    def __call__(self, y_true, y_pred, sample_weight=None):
        return self.metric(y_true, y_pred, **({} if sample_weight is None else {"sample_weight": sample_weight}))

    def __str__(self):
        return "-".join(
            [self.name, self.data.__name__, *(f"{k}={v}" for k, v in self.options.items() if k != "labels")]
        )


def _cases(names, datas, *option_sets, scalar=True):
    return [Case(n, data, o, scalar) for n in names.split() for data in datas for o in option_sets or [{}]]


def _averages(*averages, **options):
    return [{"average": average, **options} for average in averages]


_RATES = "precision_score recall_score f1_score jaccard_score specificity_score false_positive_rate"
_ERRORS = """mean_absolute_error mean_squared_error root_mean_squared_error mean_absolute_percentage_error
    mean_squared_log_error root_mean_squared_log_error median_absolute_error r2_score explained_variance_score
    d2_absolute_error_score"""
_ALL = {"labels": list(range(CLASSES))}
_PAIRS = [binary_labels, class_labels]
_THINNED = [{"drop_intermediate": True}, {"drop_intermediate": False}]

CASES = [
    *_cases(_RATES, [binary_labels]),
    *_cases(_RATES, [class_labels, indicators], *_averages("micro", "macro", "weighted")),
    *_cases(_RATES, [indicators], *_averages("samples", zero_division=1)),
    *_cases(_RATES, [class_labels], *_averages(None), scalar=False),
    *_cases("f1_score", [class_labels], *_averages("macro_harmonic")),
    *_cases("f1_score", [class_labels, indicators], *_averages("macro", "micro", labels=[2, 0])),
    *_cases("fbeta_score", [binary_labels], {"beta": 2}, {"beta": 0.5}),
    *_cases("accuracy_score zero_one_loss hamming_loss", [*_PAIRS, indicators]),
    *_cases("balanced_accuracy_score matthews_corrcoef cohen_kappa_score", _PAIRS),
    *_cases("balanced_accuracy_score", [class_labels], {"adjusted": True}),
    *_cases("cohen_kappa_score", [class_labels], {"weights": "linear"}, {"weights": "quadratic", "labels": [3, 0, 1]}),
    *_cases("class_likelihood_ratios", [binary_labels], scalar=False),
    *_cases("confusion_matrix", _PAIRS, {}, {"normalize": "true", "labels": [1, 7, 0]}, scalar=False),
    *_cases("multilabel_confusion_matrix precision_recall_fscore_support", [class_labels, indicators], scalar=False),
    *_cases("multilabel_confusion_matrix", [indicators], {"samplewise": True}, scalar=False),
    *_cases(
        "classification_report", [class_labels, indicators], {"output_dict": True, "zero_division": 0}, scalar=False
    ),
    *_cases("roc_auc_score average_precision_score hinge_loss", [binary_scores]),
    *_cases("roc_auc_score", [binary_scores], {"max_fpr": 0.3}),
    *_cases(
        "roc_auc_score", [class_probabilities], *_averages("macro", "weighted", "micro", multi_class="ovr", **_ALL)
    ),
    *_cases("roc_auc_score", [class_probabilities], *_averages("macro", "weighted", multi_class="ovo", **_ALL)),
    *_cases("average_precision_score", [class_probabilities], *_averages("macro", "micro", "samples", **_ALL)),
    *_cases("roc_auc_score average_precision_score", [label_scores], *_averages("macro", "weighted", "micro")),
    *_cases("roc_auc_score average_precision_score", [label_scores], *_averages(None), scalar=False),
    *_cases("roc_auc_score average_precision_score", [mixed_label_scores], *_averages("samples")),
    *_cases("roc_curve precision_recall_curve det_curve", [binary_scores], *_THINNED, scalar=False),
    *_cases("confusion_matrix_at_thresholds", [binary_scores], scalar=False),
    *_cases("label_ranking_average_precision_score label_ranking_loss coverage_error", [label_scores]),
    *_cases("dcg_score ndcg_score", [gains], {}, {"k": 3}),
    *_cases("log_loss brier_score_loss d2_log_loss_score d2_brier_score", [binary_probabilities]),
    *_cases("log_loss brier_score_loss d2_log_loss_score d2_brier_score hinge_loss", [class_probabilities], _ALL),
    *_cases("expected_calibration_error", [binary_probabilities], {}, {"strategy": "uniform", "n_bins": 7}),
    *_cases("expected_calibration_error", [class_probabilities], _ALL),
    *_cases("top_k_accuracy_score", [class_probabilities], _ALL),
    *_cases("top_k_accuracy_score", [binary_scores, binary_probabilities], {"k": 1}),
    *_cases(_ERRORS, [amounts, outputs]),
    *_cases(_ERRORS, [outputs], {"multioutput": "raw_values"}, scalar=False),
    *_cases("r2_score", [outputs], {"multioutput": "variance_weighted"}, {"multioutput": [1, 0, 2]}),
    *_cases("mean_pinball_loss d2_pinball_score", [amounts, outputs], {"alpha": 0.8}),
    *_cases("max_error gaussian_log_likelihood mean_poisson_deviance mean_gamma_deviance", [amounts]),
    *_cases("mean_tweedie_deviance d2_tweedie_score", [amounts], *({"power": p} for p in (-1, 0, 1, 1.5, 2, 3))),
]


def weights(rng, n):
    """Some are zero. They are multiples of 1/8, so sums of them are exact and curves thin out alike."""
    return rng.integers(0, 17, n) / 8


def assert_same(got, want, rtol=1e-12, atol=1e-14):
    """For any result: a number, an array, or a tuple or dict of them."""
    if isinstance(want, dict):
        assert list(got) == list(want)
        got, want = tuple(got.values()), tuple(want.values())
    if isinstance(want, tuple):
        for mine, theirs in zip(got, want, strict=True):
            assert_same(mine, theirs, rtol, atol)
    elif want is None or isinstance(want, str):
        assert got == want
    else:
        assert np.shape(got) == np.shape(want)
        np.testing.assert_allclose(got, want, rtol=rtol, atol=atol)
