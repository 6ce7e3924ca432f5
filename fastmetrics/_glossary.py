"""Descriptions of the parameters that many functions share. A docstring line such as ``$labels $average`` stands
for their numpydoc entries."""

import re
from collections.abc import Callable
from typing import TypeVar

Function = TypeVar("Function", bound=Callable)

_ENTRIES = {
    "label_pair": """y_true, y_pred : array-like of shape (n,)
    True and predicted labels: integers, bools, whole floats, strings or categoricals.""",
    "label_pair_or_matrices": """y_true, y_pred : array-like of shape (n,), or of shape (n, labels)
    True and predicted labels or, for multilabel data, dense or sparse matrices of 0s and 1s.""",
    "binary_scores": """y_true : array-like of shape (n,)
    True labels.
y_score : array-like of shape (n,)
    Any finite scores that rise with the chance of the positive class.""",
    "label_scores": """y_true : array-like or sparse matrix of shape (n, labels)
    1 where a label is true of a sample, else 0.
y_score : array-like of shape (n, labels)
    Any finite scores, higher for likelier labels.""",
    "gain_scores": """y_true : array-like of shape (n, items)
    The true gain of each item, for each query.
y_score : array-like of shape (n, items)
    Any finite scores, higher for items to be ranked first.
k : int, optional
    Count only the first k places.""",
    "probabilities": """y_true : array-like of shape (n,)
    True labels, or a one-hot matrix of them.
y_proba : array-like of shape (n,) or (n, classes)
    The probability of the positive class, or of each class in sorted order.""",
    "targets": """y_true, y_pred : array-like of shape (n,) or (n, outputs)
    True and predicted values.""",
    "target": """y_true, y_pred : array-like of shape (n,)
    True and predicted values.""",
    "sample_weight": """sample_weight : array-like of shape (n,), optional
    How much each row counts. Finite, not negative, and not all zero.""",
    "labels": """labels : array-like, optional
    The classes to report, in this order; column numbers for multilabel data. By default all, sorted.""",
    "column_labels": """labels : array-like, optional
    All classes, sorted. Needed when some class does not occur in `y_true`.""",
    "pos_label": """pos_label : label, default 1
    The class to report when `average` is "binary".""",
    "curve_pos_label": """pos_label : label, optional
    The positive class, against all others. It may be left out if the labels are 0 and 1, or -1 and 1.""",
    "greater_pos_label": """pos_label : label, optional
    The class that one score per row speaks for. By default the greater label.""",
    "average": """average : {"binary", "micro", "macro", "weighted", "samples", None}
    "binary" reports `pos_label` alone. "micro" pools the counts of the classes, "macro" is the mean over classes,
    and "weighted" weighs them by their true rows. "samples" is the mean over multilabel rows. None gives an array.""",
    "zero_division": """zero_division : {"warn", 0, 1, nan}, default "warn"
    The value of 0/0. "warn" is 0 with a warning, and NaN is left out of averages.""",
    "normalize": """normalize : bool, default True
    False gives the weighted sum instead of the mean.""",
    "multioutput": """multioutput : {"uniform_average", "raw_values"} or array-like of shape (outputs,)
    Average the outputs evenly, give an array with a value for each, or average with these weights.""",
    "variance_multioutput": """multioutput : {"uniform_average", "raw_values", "variance_weighted"} or array-like
    Average the outputs evenly, give a value for each, weigh them by the variance of `y_true`, or by these weights.""",
    "force_finite": """force_finite : bool, default True
    For a constant `y_true`, give 1 if the fit is perfect and otherwise 0, instead of NaN and -inf.""",
    "alpha": """alpha : float, default 0.5
    The quantile that `y_pred` aims at, from 0 to 1.""",
    "power": """power : float, default 0
    0 is the normal distribution, 1 Poisson, 2 gamma and 3 inverse Gaussian; none lies between 0 and 1.
    Unless it is 0, `y_pred` must be positive. From 1 on `y_true` must not be negative, and from 2 on not zero.""",
    "ignore_ties": """ignore_ties : bool, default False
    Tied items share their places. True puts the later column first instead.""",
    "metrics": """metrics : callable, or a list or dict of them
    Functions of this package, `functools.partial` of them, or any ``f(y_true, y_pred)``. Results are keyed by
    function name, or by the keys of the dict.""",
    "metric": """metric : callable
    A function of this package, a `functools.partial` of one, or any ``f(y_true, y_pred)`` that returns a number.""",
    "options": """**options
    Each goes to the metrics that accept it. With ``threshold=``, predictions are scores, and metrics of labels
    see 1 where ``score >= threshold`` and where the truth is the positive class. Scores need ``pos_label=``
    unless the labels are 0 and 1, or -1 and 1.""",
    "resampling": """confidence_level : float, default 0.95
    How often such intervals should hold the truth.
n_resamples : int, default 2000
    For a bootstrap.
clusters : array-like of shape (n,), optional
    A key such as the patient or the customer. Rows that share it are resampled together.
sample_weight : array-like of shape (n,), optional
    Sampling weights, which travel with their rows. Their scale does not matter.
rng : int or numpy.random.Generator, optional
    One seed gives the same result on any number of threads.""",
    "bins": """n_bins : int, default 10
    Up to 100,000. Empty bins are left out.
strategy : {"quantile", "uniform"}
    Bins of about equal weight, which suit rare positives, or of equal width. Equal scores share a bin.""",
    "report_groups": """groups : array-like of shape (n,), or a list, dict or dataframe of them, optional
    The key of each row, as for `by_group`. Adds a table of the main metrics in each group.""",
    "scores_of_models": """y_true : array-like of shape (n,)
    True labels, of two classes.
y_score : array-like of shape (n,), or a dict of them by model name
    Any finite scores that rise with the chance of the positive class.""",
    "plot_label": """label : str, optional
    The name of a single model in the legend.""",
    "ax": """ax : matplotlib.axes.Axes, optional
    Where to draw. By default on a new figure.""",
    "progress": """progress : bool, optional
    Show a progress bar. By default one appears after two seconds, on a terminal or in a notebook.""",
}


def _entries(line: re.Match) -> str:
    text = "\n".join(_ENTRIES[name] for name in line[2].replace("$", "").split())
    return line[1] + text.replace("\n", "\n" + line[1])


def documented(function: Function) -> Function:
    function.__doc__ = re.sub(r"(?m)^( *)(\$.*)$", _entries, function.__doc__ or "")
    return function
