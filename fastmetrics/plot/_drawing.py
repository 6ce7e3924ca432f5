"""Small results onto an Axes. The public plots and the reports both draw through these."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from ..calibration import CalibrationTable
from ..classification.rates import f1_score, false_positive_rate, precision_score, recall_score
from ._canvas import GREY, Axes, Name, caption, dress, guide, is_new, literal, matplotlib
from ._thinning import Array, ResidualGrid, Sweep

_UNIT = (-0.02, 1.02)  # a curve along an edge stays clear of the frame
_MOST_NUMBERED, _MOST_NAMED, _LONGEST_NAME = 12, 30, 20


def _area(name: str, value: float) -> str:
    return f"{name} undefined" if math.isnan(value) else f"{name} {value:.3f}"


def roc(ax: Axes, sweep: Sweep, area: float, name: Name = None) -> Axes:
    fpr, tpr = (np.append(0, sweep.rate(metric)) for metric in (false_positive_rate, recall_score))
    ax.plot(fpr, tpr, label=caption(name, _area("AUC", area)))
    diagonal = np.append(0, np.geomspace(1e-6, 1, 120))  # true on a logarithmic axis too
    guide(ax, "chance", diagonal, diagonal, label="Chance")
    ax.set(ylim=_UNIT, **({"xlim": _UNIT} if ax.get_xscale() == "linear" else {}))
    return dress(ax, "False positive rate", "True positive rate", "lower right")


def precision_recall(ax: Axes, sweep: Sweep, area: float, name: Name = None) -> Axes:
    precision, recall = sweep.rate(precision_score), sweep.rate(recall_score)
    # Steps, whose area is average precision. Straight lines would promise more than any threshold gives.
    label = caption(name, _area("AP", area))
    ax.plot(np.append(0, recall), np.append(precision[0], precision), drawstyle="steps-pre", label=label)
    chance = f"Chance ({precision[-1]:.3g})"  # the precision of flagging every row
    guide(ax, chance, [0, 1], [precision[-1]] * 2, label=chance)
    ax.set(xlim=_UNIT, ylim=_UNIT)
    return dress(ax, "Recall", "Precision")


def thresholds(ax: Axes, sweep: Sweep, chosen: float | None, name: Name = None) -> Axes:
    lines = [("Precision", precision_score, "-"), ("Recall", recall_score, "--"), ("F1", f1_score, ":")]
    color = None
    for title, metric, dashes in lines:
        label = literal(f"{name}: {title}" if name else title)
        # With names, a colour stands for a model.
        style: dict[str, Any] = {"color": color, "linestyle": dashes} if name else {}
        (line,) = ax.plot(sweep.thresholds, sweep.rate(metric), drawstyle="steps-post", label=label, **style)
        color = line.get_color()
    if chosen is not None and math.isfinite(chosen) and is_new(ax, key := f"threshold {chosen}"):
        guide(ax, key, [chosen] * 2, _UNIT)
        ax.annotate(f"{chosen:.3g}", (chosen, _UNIT[1]), ha="center", va="bottom", size="small", annotation_clip=False)
    ax.set(ylim=_UNIT)
    # These lines leave no corner free, so the legend goes below: in one row, or with a column per model.
    columns = min(len(ax.get_legend_handles_labels()[0]) // 3, 3) if name else 3
    return dress(ax, "Threshold", "Metric", "upper center", bbox_to_anchor=(0.5, -0.16), ncols=columns)


def calibration(ax: Axes, table: CalibrationTable, log: bool | None = None, name: Name = None) -> Axes:
    first = is_new(ax, "calibrated")
    if log or (log is None and first and np.median(table.predicted) < 0.05):
        # Linear below the least share that the bins can tell from 0, so that a bin with no positives has a place.
        least = 10.0 ** math.floor(math.log10(np.clip(table.high.min() / 2, 1e-9, 0.01)))
        for scale, axis in ((ax.set_xscale, ax.xaxis), (ax.set_yscale, ax.yaxis)):
            scale("symlog", linthresh=least, linscale=0.6)
            axis.set_major_formatter("{x:g}")
    (line,) = ax.plot(table.predicted, table.observed, "o-", markersize=4, label=caption(name), clip_on=False)
    ax.vlines(table.predicted, table.low, table.high, color=line.get_color(), alpha=0.45, linewidth=2)
    guide(ax, "calibrated", [0, 1], [0, 1], label="Perfectly calibrated")
    reach = min((1.1 if ax.get_xscale() == "linear" else 1.6) * max(table.predicted.max(), table.high.max()), 1.0)
    limits = (0, reach if first else max(reach, ax.get_xlim()[1]))
    ax.set(xlim=limits, ylim=limits)
    return dress(ax, "Predicted probability", "Observed frequency")


def _short(name: str) -> str:
    return literal(name if len(name) <= _LONGEST_NAME else f"{name[: _LONGEST_NAME - 8]}…{name[-7:]}")


def _cell_text(value: float, is_share: bool) -> str:
    if is_share:
        return f"{value:.1%}" if value else "0"
    return f"{value:,.0f}" if value >= 100 or value == int(value) else f"{value:.3g}"


def confusion_matrix(ax: Axes, cells: Array, classes: Sequence[object], normalized: bool = False) -> Axes:
    # Counts are shaded within their row, or a large class would leave all the others blank.
    sums = cells.sum(axis=1, keepdims=True)
    shades = cells if normalized else cells / np.where(sums == 0, 1, sums)
    most = shades.max() or 1.0
    image = ax.imshow(shades, cmap="Blues", vmin=0, vmax=most, aspect="auto")
    size = len(classes)
    if size <= _MOST_NUMBERED:
        texts = [_cell_text(value, normalized) for value in cells.ravel().tolist()]
        points = np.clip(380 / size / max(map(len, texts)), 5, 11)
        for (row, column), text in zip(np.ndindex(size, size), texts, strict=True):
            color = "white" if shades[row, column] > 0.6 * most else "#1c2430" if cells[row, column] else GREY
            ax.text(column, row, text, ha="center", va="center", color=color, fontsize=points)
    else:
        bar = ax.figure.colorbar(image, ax=ax, label="Share" if normalized else "Share of the row")
        bar.ax.spines["outline"].set_visible(False)
        bar.ax.tick_params(labelsize="small", length=0)
    ticks = range(0, size, math.ceil(size / _MOST_NAMED))
    names = [_short(str(classes[i])) for i in ticks]
    slanted = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"} if size <= _MOST_NUMBERED else {"rotation": 90}
    ax.set_xticks(ticks, names, **(slanted if len(names) * max(map(len, names)) > 40 else {}))
    ax.set_yticks(ticks, names)
    ax.tick_params(length=0, labelsize="small" if size <= _MOST_NUMBERED else "xx-small")
    ax.spines[:].set_visible(False)
    ax.grid(False)
    ax.set(xlabel="Predicted class", ylabel="True class")
    return ax


def residuals(ax: Axes, grid: ResidualGrid, name: Name = None) -> Axes:
    colors = matplotlib("colors")
    rim = [matplotlib("patheffects").withStroke(linewidth=3.5, foreground="white")]
    (line,) = ax.plot(
        *grid.trend,
        "o" if grid.trend.shape[1] == 1 else "-",
        linewidth=1.8,
        path_effects=rim,
        label=caption(name) or "Mean residual",
    )
    # A lone row stays visible, and the densest cell still lets another model show through.
    faintest = 0.45 if np.count_nonzero(grid.weight) < 600 else 0.22
    ramp = colors.LinearSegmentedColormap.from_list("", [colors.to_rgba(line.get_color(), a) for a in (faintest, 0.8)])
    depth = np.ma.log(np.ma.masked_equal(grid.weight, 0))
    limits = {"vmin": depth.min(), "vmax": max(depth.max(), depth.min() + 1)}
    ax.use_sticky_edges = False
    ax.pcolormesh(grid.predictions, grid.residuals, depth, cmap=ramp, rasterized=True, **limits)
    ax.update_datalim([(grid.predictions[0], 0)])
    guide(ax, "zero", [0, 1], [0, 0], transform=ax.get_yaxis_transform())
    ax.autoscale_view()
    return dress(ax, "Predicted value", "Residual (true − predicted)", "upper left")
