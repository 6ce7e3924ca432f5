"""The result of an evaluation."""

import dataclasses
import math
import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ..calibration import CalibrationTable
from . import page, tables
from .sheet import Columns, Line


class Confusion(NamedTuple):
    """A confusion matrix with true classes in rows, and the class of each row and column."""

    labels: list
    counts: np.ndarray


def _plain(value: Any) -> Any:
    """As the types of strict JSON."""
    if hasattr(value, "_asdict"):
        value = value._asdict()
    elif isinstance(value, CalibrationTable):
        value = vars(value)
    elif isinstance(value, np.ndarray | np.generic):
        value = (value.astype(str) if value.dtype.kind in "Mm" else value).tolist()
    if isinstance(value, Mapping):
        return {key: _plain(each) for key, each in value.items()}
    if isinstance(value, list):
        return [_plain(each) for each in value]
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    return value if value is None or isinstance(value, int | str) else str(value)


@dataclasses.dataclass(frozen=True, repr=False, eq=False)
class Report:
    """What `evaluate_classifier` and `evaluate_regressor` return. Print it, or show it in a notebook.

    It holds results and thinned curves, never the rows, and can be pickled.

    Attributes
    ----------
    title : str
    facts : dict
        About the data, such as "rows" and "prevalence".
    metrics : dict
        By function name, a named tuple of `value`, `low`, `high`, `method` and `baseline`. NaN where there is none.
    notes : list of str
        What the baseline is, and what was left out or is undefined.
    confusion : named tuple of `labels` and `counts`, or None
    calibration : CalibrationTable or None
    classes, groups : dict of ndarray, or None
        A row for each class or group. `pandas.DataFrame` and `polars.DataFrame` take them as they are.
    confidence_level : float or None
    charts : dict
        By title, a function that draws one of the page's plots on the Axes it is given.

    Examples
    --------
    >>> import fastmetrics as fm
    >>> fm.evaluate_classifier([0, 0, 1, 1], [0, 1, 1, 1]).confusion.counts
    array([[1, 1],
           [0, 2]])
    """

    title: str
    facts: dict[str, Any]
    metrics: dict[str, Line]
    notes: list[str]
    confusion: Confusion | None = None
    calibration: CalibrationTable | None = None
    classes: Columns | None = None
    groups: Columns | None = None
    confidence_level: float | None = None
    charts: dict[str, Callable] = dataclasses.field(default_factory=dict)

    def to_dict(self) -> dict[str, Any]:
        """All attributes but `charts`, ready for strict JSON.

        Returns
        -------
        dict
            NaN and infinity become None, and keys that JSON lacks, such as dates, become text.

        Examples
        --------
        >>> import fastmetrics as fm
        >>> fm.evaluate_regressor([1, 2, 3, 6], [1, 2, 4, 5]).to_dict()["metrics"]["max_error"]
        {'value': 1.0, 'low': None, 'high': None, 'method': None, 'baseline': 3.0}
        """
        return {name: _plain(value) for name, value in vars(self).items() if name != "charts"}

    def to_html(self, path: str | os.PathLike | None = None, *, title: str | None = None) -> str | None:
        """Make one web page that holds its plots and loads nothing. It needs matplotlib and Jinja2.

        Parameters
        ----------
        path : str or path, optional
            The file to write, in UTF-8.
        title : str, optional
            The heading, such as the model's name.

        Returns
        -------
        str or None
            The page, unless it was written to `path`.

        Examples
        --------
        >>> import fastmetrics as fm
        >>> fm.evaluate_regressor([1, 2, 3, 6], [1, 2, 4, 5]).to_html()[:15]
        '<!DOCTYPE html>'
        """
        html = page.render(self, self.title if title is None else title, whole=True)
        if path is None:
            return html
        Path(path).write_text(html, encoding="utf-8")
        return None

    def _repr_html_(self) -> str | None:
        try:
            return page.render(self, self.title, whole=False)
        except ImportError:
            return None  # the notebook then shows the text

    def __repr__(self) -> str:
        return tables.as_text(self)
