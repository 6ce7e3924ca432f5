"""The table of precision, recall and F1 by class, laid out as scikit-learn's so that scripts can go on parsing it."""

from collections.abc import Sequence
from typing import Any

from .._inputs import checks
from .._inputs.columns import ArrayLike
from .._inputs.labels import label_list
from .._plan import Plan, Whole, metric
from .._rows.labels import counts_of_labels
from .._summaries.confusion import ClassCounts, LabelCounts
from .._undefined import Undefined, warn
from .averaging import Averaging, ZeroDivision
from .rates import PRECISION, RECALL, f_rate

_COLUMNS = ("precision", "recall", "f1-score", "support")
Line = tuple[str, list[Any]]


def _names(labels: Sequence, target_names: ArrayLike | None, labels_given: bool) -> list[str]:
    if target_names is not None and len(target_names) != len(labels):
        mismatch = f"target_names has {len(target_names)} names for {len(labels)} classes."
        if not labels_given:
            raise ValueError(f"{mismatch} Pass labels= to say which class each name is for.")
        warn(mismatch, UserWarning)
    return [str(name) for name in (labels if target_names is None else target_names)]


def _as_dict(lines: list[Line]) -> dict[str, Any]:
    report: dict[str, Any] = {}
    for name, cells in lines:
        if name in report:
            raise ValueError(f"Two lines of the report are called {name!r}. Pass other target_names.")
        report[name] = cells[2] if cells[0] is None else dict(zip(_COLUMNS, map(float, cells), strict=True))
    return report


def _as_text(classes: list[Line], averages: list[Line], digits: int) -> str:
    width = max(digits, *(len(name) for name, _ in classes + averages))

    def line(name: str, cells: Sequence[Any]) -> str:
        return name.rjust(width) + " " + "".join(f" {cell:>9}" for cell in cells) + "\n"

    def paragraph(lines: list[Line]) -> str:
        rounded = [
            (name, ["" if x is None else f"{x:.{digits}f}" for x in cells[:3]] + cells[3:]) for name, cells in lines
        ]
        return "".join(line(*each) for each in rounded)

    return "\n".join([line("", _COLUMNS), paragraph(classes), paragraph(averages)])


@metric("labels")
def classification_report(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    labels: ArrayLike | None = None,
    target_names: ArrayLike | None = None,
    sample_weight: ArrayLike | None = None,
    digits: int = 2,
    output_dict: bool = False,
    zero_division: ZeroDivision = "warn",
) -> Plan[Any]:
    """Precision, recall, F1 and support for each class, with their averages.

    Parameters
    ----------
    $label_pair_or_matrices $labels
    target_names : sequence of str, optional
        What to call the classes.
    $sample_weight
    digits : int, default 2
        Decimal places in the text.
    output_dict : bool, default False
        Return a nested dict of unrounded values instead of text.
    $zero_division

    Returns
    -------
    str or dict

    Examples
    --------
    >>> import fastmetrics as fm
    >>> print(fm.classification_report(["ham", "ham", "spam"], ["ham", "spam", "spam"]))
                  precision    recall  f1-score   support
    <BLANKLINE>
             ham       1.00      0.50      0.67         2
            spam       0.50      1.00      0.67         1
    <BLANKLINE>
        accuracy                           0.67         3
       macro avg       0.75      0.75      0.67         3
    weighted avg       0.83      0.67      0.67         3
    """
    checks.integer(digits, "digits", 0)
    checks.flag(output_dict, "output_dict")
    wanted = label_list(labels)
    ways = {
        average: Averaging(wanted, 1, average, zero_division)
        for average in (None, "micro", "macro", "weighted", "samples")
    }

    def formula(counts: ClassCounts, undefined: Undefined) -> Whole:
        def rates(average: str | None) -> list[Any]:
            outcomes = ways[average].outcomes(counts)
            return [ways[average].of(rate, outcomes, undefined)[0].tolist() for rate in (PRECISION, RECALL, f_rate(1))]

        present, outcomes = counts.classes.tolist(), ways[None].outcomes(counts)
        support = (outcomes.tp + outcomes.fn)[0]
        names = _names(wanted or present, target_names, wanted is not None)
        classes = [(name, cells) for name, *cells in zip(names, *rates(None), support.tolist(), strict=False)]
        multilabel = isinstance(counts, LabelCounts)
        kinds = ["micro", "macro", "weighted", *["samples"] * multilabel]
        averages = [(f"{average} avg", [*rates(average), support.sum().item()]) for average in kinds]
        if not multilabel and set(present) <= set(wanted or present):
            averages[0] = ("accuracy", [None, None, *averages[0][1][2:]])
        return Whole(_as_dict(classes + averages) if output_dict else _as_text(classes, averages, digits))

    return Plan(counts_of_labels, (y_true, y_pred, sample_weight), (wanted,), formula)
