"""Plots on matplotlib, which is imported when the first is drawn.

Each function takes ``ax=`` and returns the Axes. For several models pass a dict by name, or call again with the
same Axes and a ``label=``. Names are drawn as they are written, never as mathematics.
"""

from .of_classifiers import calibration, confusion_matrix, precision_recall, roc, thresholds
from .of_values import alignment, regret, residuals

__all__ = [
    "alignment",
    "calibration",
    "confusion_matrix",
    "precision_recall",
    "regret",
    "residuals",
    "roc",
    "thresholds",
]
