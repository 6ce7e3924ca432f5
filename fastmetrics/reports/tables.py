"""A report's numbers as tables of text, which the terminal and the web page both show."""

import math
import textwrap
import unicodedata
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from .sheet import Columns

if TYPE_CHECKING:
    from .report import Report

_PRINTED_ROWS = 20
_NAMES = {
    "roc_auc_score": "ROC AUC",
    "r2_score": "R²",
    "matthews_corrcoef": "MCC",
    "brier_score_loss": "Brier score",
    "expected_calibration_error": "Calibration error",
    "root_mean_squared_error": "RMSE",
    "mean_absolute_error": "MAE",
    "count": "Rows",
}


class Table(NamedTuple):
    title: str
    header: list[str]
    rows: list[list[str]]
    keys: int = 1  # how many columns hold names rather than numbers
    remark: str = ""


def _heading(key: str) -> str:
    return _NAMES.get(key) or key.removesuffix("_score").replace("_", " ").capitalize()


def _number(value: Any, absent: str = "n/a") -> str:
    if isinstance(value, int | np.integer):
        return f"{value:,}"
    if math.isnan(value):
        return absent
    if value and not 1e-3 <= abs(value) < 1e12:
        return f"{value:.5f}" if 1e-4 <= abs(value) < 1 else f"{value:.2e}"
    return f"{value:,.4f}" if abs(value) < 1000 else f"{value:,.1f}"


def _name(label: Any) -> str:
    """On one line, and with nothing that a terminal would obey."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in str(label))


def facts(report: "Report") -> dict[str, str]:
    formats = {"prevalence": lambda share: f"{100 * share:.3g}%", "threshold": "{:.6g}".format}
    return {
        _heading(key): formats.get(key, _name if key.endswith("_class") else _number)(value)
        for key, value in report.facts.items()
    }


def metrics(report: "Report") -> Table:
    with_limits = any(line.method for line in report.metrics.values())
    rows = []
    for key, line in report.metrics.items():
        limits = f"{_number(line.low)} to {_number(line.high)}" if line.method else ""
        # A baseline of 0 is often reached only up to rounding.
        baseline = 0.0 if abs(line.baseline) < 1e-12 * abs(line.value) else line.baseline
        rows.append([_heading(key), _number(line.value), *[limits] * with_limits, _number(baseline, "")])
    level = f"{100 * (report.confidence_level or 0):g}% interval"
    return Table("Metrics", ["Metric", "Value", *[level] * with_limits, "Baseline"], rows)


def _largest(noun: str, columns: Columns, size: str, most: int) -> Table:
    """The rows with the greatest `size`, in their own order. The columns before that one are the keys."""
    names, total = list(columns), len(columns[size])
    keys, shown = names.index(size), np.sort(np.argsort(-columns[size], kind="stable")[:most])
    rows = [[(_name if i < keys else _number)(columns[name][row]) for i, name in enumerate(names)] for row in shown]
    header = [_name(name) if i < keys and noun == "groups" else _heading(name) for i, name in enumerate(names)]
    remark = f"The {most:,} largest of {total:,} {noun}. Report.{noun} has them all." if total > most else ""
    return Table(noun.capitalize(), header, rows, keys, remark)


def breakdowns(report: "Report", most: int) -> list[Table]:
    wanted = [("classes", report.classes, "support"), ("groups", report.groups, "count")]
    return [_largest(noun, columns, size, most) for noun, columns, size in wanted if columns]


def _two_by_two(report: "Report") -> list[Table]:
    if report.confusion is None or report.classes is not None:
        return []
    names = [_name(label) for label in report.confusion.labels]
    rows = [[f"Actual {name}", *map(_number, row)] for name, row in zip(names, report.confusion.counts, strict=True)]
    return [Table("Confusion matrix", ["", *(f"Predicted {name}" for name in names)], rows)]


def _width(text: str) -> int:
    return sum(0 if unicodedata.combining(c) else 1 + (unicodedata.east_asian_width(c) in "WF") for c in text)


def _laid_out(table: Table) -> str:
    widths = [max(map(_width, column)) for column in zip(table.header, *table.rows, strict=True)]

    def line(cells: list[str]) -> str:
        gaps = [" " * (width - _width(cell)) for cell, width in zip(cells, widths, strict=True)]
        return "  ".join(cell + gaps[i] if i < table.keys else gaps[i] + cell for i, cell in enumerate(cells)).rstrip()

    rule = ["-" * width for width in widths]
    return "\n".join([*map(line, [table.header, rule, *table.rows]), table.remark]).rstrip()


def as_text(report: "Report") -> str:
    summary = "   ".join(f"{name}: {value}" for name, value in facts(report).items())
    shown = [metrics(report), *_two_by_two(report), *breakdowns(report, _PRINTED_ROWS)]
    notes = "\n".join(textwrap.fill(note, 100, initial_indent="* ", subsequent_indent="  ") for note in report.notes)
    return "\n\n".join([f"{report.title}\n{summary}", *map(_laid_out, shown), notes])
