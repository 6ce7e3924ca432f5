"""What a metric does where its formula has no value."""

import os
import sys
import warnings

import numpy as np

_PACKAGE = os.path.dirname(__file__) + os.sep


class UndefinedMetricWarning(UserWarning):
    """A metric has no value on this input, such as precision when nothing is predicted positive.

    Examples
    --------
    >>> import warnings
    >>> import fastmetrics as fm
    >>> with warnings.catch_warnings(action="ignore", category=fm.UndefinedMetricWarning):
    ...     fm.precision_score([1, 0], [0, 0])
    0.0
    """


def warn(message: str, category: type[Warning] = UndefinedMetricWarning) -> None:
    """Warn at the line of the user's code that called into the package."""
    frame, level = sys._getframe(), 1
    while frame.f_back is not None and frame.f_code.co_filename.startswith(_PACKAGE):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)


class Undefined:
    """Collects the reasons why a formula was undefined, so that a call warns once.

    One call gives scikit-learn's documented stand-in, often 0. Groups and resamples ask for NaN (`as_nan`), since
    there a stand-in would pass for a measurement.
    """

    def __init__(self, *, as_nan: bool = False) -> None:
        self.as_nan = as_nan
        self.reasons: dict[str, None] = {}  # an ordered set

    def note(self, reason: str) -> None:
        self.reasons[reason] = None

    def replace(self, values: np.ndarray, where: np.ndarray, reason: str, stand_in: float = np.nan) -> np.ndarray:
        """Return `values` with the undefined ones replaced."""
        if not np.count_nonzero(where):
            return values
        stand_in = np.nan if self.as_nan else stand_in
        self.note(f"{reason}; it is taken as {stand_in:g}.")
        return np.where(where, stand_in, values)

    def warn(self, preface: str = "") -> None:
        if self.reasons:
            warn(preface + " ".join(self.reasons))
