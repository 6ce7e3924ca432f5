"""Other libraries' versions of a metric, by our name for it. Each takes (y_true, y_pred) and maybe the weights."""

import numpy as np
import sklearn.metrics


def rapidstats(function, field=None):
    def call(y_true, y_pred, sample_weight=None):
        import rapidstats

        options = {} if sample_weight is None else {"sample_weight": sample_weight}
        result = getattr(rapidstats.metrics, function)(y_true, y_pred, **options)
        return field(result) if field else result

    return call


def scors(function):
    def call(y_true, y_score, sample_weight=None):
        import scors

        return getattr(scors, function)(np.asarray(y_true, np.uint8), np.asarray(y_score), sample_weight)

    return call


def polars_ds(query):
    def call(y_true, y_pred):
        import polars
        import polars_ds

        return polars.DataFrame({"y": y_true, "p": y_pred}).select(getattr(polars_ds, query)("y", "p")).item()

    return call


def torch_log_loss(y_true, y_proba):
    import torch

    probabilities = torch.as_tensor(y_proba)
    return torch.nn.functional.binary_cross_entropy(probabilities, torch.as_tensor(y_true).to(probabilities)).item()


def scikit_learn(name, **options):
    if name == "average_precision_score":
        options.pop("labels", None)
    if name == "precision_recall_fscore_support":
        options.setdefault("average", None)

    def call(y_true, y_pred, sample_weight=None):
        weights = {} if sample_weight is None else {"sample_weight": sample_weight}
        return getattr(sklearn.metrics, name)(y_true, y_pred, **options, **weights)

    return call


#: For one output or two classes, with default options.
SPECIALISTS = {
    "roc_auc_score": {"rapidstats": rapidstats("roc_auc"), "scors": scors("roc_auc")},
    "average_precision_score": {"rapidstats": rapidstats("average_precision"), "scors": scors("average_precision")},
    "f1_score": {"rapidstats": rapidstats("confusion_matrix", lambda m: m.fbeta)},
    "confusion_matrix": {"rapidstats": rapidstats("confusion_matrix", lambda m: [[m.tn, m.fp], [m.fn, m.tp]])},
    "specificity_score": {"rapidstats": rapidstats("confusion_matrix", lambda m: m.tnr)},
    "false_positive_rate": {"rapidstats": rapidstats("confusion_matrix", lambda m: m.fpr)},
    "log_loss": {"polars-ds": polars_ds("query_log_loss"), "torch": torch_log_loss},
    "brier_score_loss": {"rapidstats": rapidstats("brier_loss")},
    "mean_squared_error": {"rapidstats": rapidstats("mean_squared_error"), "polars-ds": polars_ds("query_l2")},
    "r2_score": {"rapidstats": rapidstats("r2"), "polars-ds": polars_ds("query_r2")},
}
