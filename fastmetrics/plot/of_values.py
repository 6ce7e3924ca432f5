"""Plots of residuals, time series and regret."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from .._glossary import documented
from .._inputs import checks
from .._inputs.columns import ArrayLike, vector
from .._inputs.series import series
from ..warping.pair import dtw_path
from . import _drawing
from ._canvas import GREY, Axes, Models, Name, axes, caption, dress, matplotlib, named
from ._thinning import Array, ResidualGrid, one_output, outline

_MOST_LINKS = 120


@documented
def residuals(
    y_true: ArrayLike,
    y_pred: Models,
    *,
    sample_weight: ArrayLike | None = None,
    label: Name = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw the density of the residuals against the prediction, and their mean as a line.

    Every row counts, and the shading is logarithmic, so that a single outlier shows among millions of rows.

    Parameters
    ----------
    y_true : array-like of shape (n,)
        True values.
    y_pred : array-like of shape (n,), or a dict of them by model name
        Predicted values.
    $sample_weight $plot_label $ax

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> import fastmetrics as fm
    >>> ax = fm.plot.residuals([2, 4, 6], [1, 2, 3])
    >>> ax.lines[0].get_xydata()
    array([[2., 2.]])
    """
    grids = [(name, ResidualGrid.of(one_output(y_true, each, sample_weight))) for name, each in named(y_pred, label)]
    ax = axes(ax)
    for name, grid in grids:
        _drawing.residuals(ax, grid, name)
    return ax


def _channel(values: ArrayLike, name: str, channel: int) -> Array:
    whole = np.asarray(series(values, name), np.float64)
    whole = whole.reshape(len(whole), -1)
    if checks.integer(channel, "channel", 0) >= whole.shape[1]:
        raise ValueError(f"channel must be below {whole.shape[1]}, the number of channels in {name}; got {channel}.")
    return whole[:, channel]


@documented
def alignment(
    x: ArrayLike,
    y: ArrayLike,
    *,
    channel: int = 0,
    names: Sequence[str] = ("x", "y"),
    ax: Axes | None = None,
    **options: Any,
) -> Axes:
    """Draw one series above another, with links between the points that `dtw_path` matches.

    Parameters
    ----------
    x, y : array-like of shape (time,) or (time, channels)
        Both are drawn to the same scale. Of a long path, evenly spaced links are shown.
    channel : int, default 0
        The channel to draw. The path is that of all channels.
    names : pair of str
        What to call the two series.
    $ax
    **options
        For `dtw_path`, such as ``window=``.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> import fastmetrics as fm
    >>> fm.plot.alignment([0, 4, 0], [0, 0, 4, 1]).get_title("left")
    'DTW distance 1'
    """
    if isinstance(names, str) or len(names) != 2:
        raise ValueError(f"names must hold a name for each of the two series; got {names!r}.")
    upper, lower = _channel(x, "x", channel), _channel(y, "y", channel)
    distance, path = dtw_path(x, y, **options)
    gap = 0.35 * max(np.ptp(upper), np.ptp(lower)) or 1.0
    drawn = (upper - upper.min() + gap, lower - lower.max())
    ax = axes(ax, (7.0, 3.4))
    for values in drawn:
        at = outline(values)
        ax.plot(at, values[at])
    links = path[np.linspace(0, len(path) - 1, min(len(path), _MOST_LINKS)).round().astype(np.intp)]
    heights = np.stack([drawn[0][links[:, 0]], drawn[1][links[:, 1]]], axis=1)
    segments = np.stack([links, heights], axis=2)
    ax.add_collection(matplotlib("collections").LineCollection(segments, colors=GREY, linewidths=0.6, alpha=0.5))
    dress(ax, "Time step", "").grid(False)
    ax.set_yticks([values.mean() for values in drawn], [caption(str(name)) or "" for name in names])
    ax.tick_params(axis="y", length=0, labelsize="medium")
    ax.spines["left"].set_visible(False)
    ax.locator_params(axis="x", integer=True)
    ax.set_title(f"DTW distance {distance:.4g}", loc="left", fontsize="medium")
    return ax


def _curve(values: ArrayLike) -> tuple[Array, Array]:
    curve = np.asarray(vector(values, "curve"))
    checks.require_rows(curve, "curve")
    checks.require_finite(curve, "curve")
    at = outline(curve)
    return at + 1, curve[at]


@documented
def regret(curve: Models, *, label: Name = None, ax: Axes | None = None) -> Axes:
    """Draw cumulative regret against the number of rounds played.

    Parameters
    ----------
    curve : array-like of shape (rounds,), or a dict of them by policy name
        From `regret_curve` or `pseudo_regret_curve`, or the mean of several such curves.
    $plot_label $ax

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> import fastmetrics as fm
    >>> ax = fm.plot.regret(fm.pseudo_regret_curve([0.25, 0.75], [0, 1, 0]), label="greedy")
    >>> ax.lines[0].get_xydata().tolist()
    [[1.0, 0.5], [2.0, 0.5], [3.0, 1.0]]
    """
    lines = [(name, _curve(each)) for name, each in named(curve, label)]
    ax = axes(ax)
    for name, points in lines:
        ax.plot(*points, label=caption(name))
    if ax.get_xscale() == "linear":
        ax.locator_params(axis="x", integer=True, nbins=5)
        ax.xaxis.set_major_formatter("{x:,.0f}")
    return dress(ax, "Round", "Cumulative regret", "upper left")
