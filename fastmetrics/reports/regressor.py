"""The report on a regressor."""

from functools import partial

import numpy as np

from .._glossary import documented
from .._inputs.columns import ArrayLike, Column
from .._kernels import losses
from .._rows.targets import Statistic, targets
from .._summaries.sums import Moments
from ..plot import _drawing
from ..plot._thinning import ResidualGrid, one_output
from ..regression.errors import max_error, mean_absolute_error, median_absolute_error, root_mean_squared_error
from ..regression.explained import explained_variance_score, r2_score
from .report import Report
from .sheet import Sheet

_WEIGHTED = (r2_score, explained_variance_score, root_mean_squared_error, mean_absolute_error, median_absolute_error)
_BY_GROUP = ("r2_score", "root_mean_squared_error", "mean_absolute_error")


def _mean(values: Column, weights: Column | None) -> float:
    return float(targets(values, values, weights, (Statistic(Moments, losses.given),)).summarize().means[0, 0])


def _sheet(truth: Column, prediction: Column, weights: Column | None) -> Sheet:
    sheet = Sheet(truth, weights)
    metrics = _WEIGHTED if weights is not None else (*_WEIGHTED, max_error)  # it would count rows of weight 0
    sheet.add({metric.__name__: metric for metric in metrics}, prediction)
    return sheet


@documented
def evaluate_regressor(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    groups: ArrayLike | None = None,
    sample_weight: ArrayLike | None = None,
    progress: bool | None = None,
) -> Report:
    """Measure a regressor of one output in all the usual ways, beside always predicting the mean.

    An undefined metric is NaN, the report's notes say why, and the call warns once. These metrics have intervals
    only by resampling, which `confidence_interval` does. With weights, `max_error` is left out.

    Parameters
    ----------
    $target $report_groups $sample_weight $progress

    Returns
    -------
    Report

    Examples
    --------
    >>> import fastmetrics as fm
    >>> error = fm.evaluate_regressor([1, 2, 3, 6], [1, 2, 4, 5]).metrics["mean_absolute_error"]
    >>> error.value, error.baseline
    (0.5, 1.5)
    """
    rows = one_output(y_true, y_pred, sample_weight)
    (truth, prediction), weights = rows.columns, rows.weights
    sheet, mean = _sheet(truth, prediction, weights), _mean(truth, weights)
    return Report(
        title="Regressor",
        facts={"rows": len(rows), "true_mean": mean, "predicted_mean": _mean(prediction, weights)},
        metrics=sheet.lines(_sheet(truth, np.broadcast_to(mean, len(rows)), weights).values()),
        groups=sheet.by_group(groups, _BY_GROUP, progress),
        charts={"Residuals": partial(_drawing.residuals, grid=ResidualGrid.of(rows))},
        notes=["The baseline ignores the input: it predicts the mean.", *sheet.conclude()],
    )
