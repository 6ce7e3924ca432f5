"""Every function of scikit-learn's, and our two other rates, on few rows and on many."""

from functools import partial

import numpy as np
import sklearn.metrics

import fastmetrics as fm

from ..case import Case
from ..data import MILLIONS, amounts, class_probabilities, classified, decided, label_scores, scored
from ..peers import SPECIALISTS, scikit_learn

BY_DATA = {
    decided: """accuracy_score class_likelihood_ratios cohen_kappa_score f1_score false_positive_rate fbeta_score
        hamming_loss jaccard_score matthews_corrcoef precision_score recall_score specificity_score zero_one_loss""",
    classified: """balanced_accuracy_score classification_report confusion_matrix multilabel_confusion_matrix
        precision_recall_fscore_support""",
    scored: """average_precision_score brier_score_loss confusion_matrix_at_thresholds d2_brier_score d2_log_loss_score
        det_curve hinge_loss log_loss precision_recall_curve roc_auc_score roc_curve""",
    class_probabilities: "top_k_accuracy_score",
    label_scores: "coverage_error dcg_score label_ranking_average_precision_score label_ranking_loss ndcg_score",
    amounts: """d2_absolute_error_score d2_pinball_score d2_tweedie_score explained_variance_score max_error
        mean_absolute_error mean_absolute_percentage_error mean_gamma_deviance mean_pinball_loss mean_poisson_deviance
        mean_squared_error mean_squared_log_error mean_tweedie_deviance median_absolute_error r2_score
        root_mean_squared_error root_mean_squared_log_error""",
}
OPTIONS = {
    "classification_report": {"output_dict": True},
    "d2_pinball_score": {"alpha": 0.9},
    "d2_tweedie_score": {"power": 1},
    "fbeta_score": {"beta": 2},
    "mean_tweedie_deviance": {"power": 1.5},
}


def case(section, size, name, data, **options):
    options = options or OPTIONS.get(name, {})
    title = f"{name}, power {options['power']}" if "power" in options else name
    if data is label_scores and size == MILLIONS:  # scikit-learn loops over the rows, and would take half an hour
        size = 1_000_000 if name == "coverage_error" else 20_000
        title += f", {size:,} × 10"
    peers = {"scikit-learn": scikit_learn(name, **options)} if hasattr(sklearn.metrics, name) else SPECIALISTS[name]
    target = 10 if "scikit-learn" in peers else 1
    return Case(section, title, partial(data, size), partial(getattr(fm, name), **options), peers, target)


def cases(size):
    section = f"Every drop-in function, {size:,} rows"

    def rounded():  # scikit-learn calls the metric once per distinct score
        y, scores = scored(size)
        return y, scores.round(1)

    def curve():
        return tuple(np.sort(column) for column in amounts(size))

    found = [case(section, size, name, data) for data, names in BY_DATA.items() for name in names.split()]
    found += [
        case(section, size, "mean_tweedie_deviance", amounts, power=1.7),
        Case(section, "auc", curve, fm.auc, {"scikit-learn": sklearn.metrics.auc}, 10),
        Case(
            section,
            "metric_at_thresholds, 11 distinct scores",
            rounded,
            partial(fm.metric_at_thresholds, metric_func=fm.accuracy_score),
            {"scikit-learn": scikit_learn("metric_at_thresholds", metric_func=sklearn.metrics.accuracy_score)},
            10,
        ),
    ]
    return sorted(found, key=lambda each: each.name)


CASES = cases(1000) + cases(MILLIONS)
