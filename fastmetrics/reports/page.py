"""A report as HTML."""

import base64
import io
from collections.abc import Callable
from importlib import resources
from typing import TYPE_CHECKING

from .._extras import optional
from ..plot._canvas import SIZE, matplotlib
from . import tables

if TYPE_CHECKING:
    from .report import Report

_MOST_ROWS = 200


def _picture(draw: Callable) -> str:
    """A PNG in base 64. A Figure made directly is unknown to pyplot and needs no backend."""
    figure, file = matplotlib("figure").Figure(SIZE, layout="constrained"), io.BytesIO()
    draw(figure.add_subplot())
    figure.savefig(file, format="png", dpi=170, metadata={"Software": None})
    return base64.b64encode(file.getvalue()).decode("ascii")


def render(report: "Report", title: str, whole: bool) -> str:
    """A `whole` page, or a fragment for a notebook."""
    environment = optional("jinja2", "An HTML report").Environment(autoescape=True, trim_blocks=True)
    template = environment.from_string(resources.files(__package__).joinpath("page.html").read_text("utf-8"))
    return template.render(
        whole=whole,
        title=title,
        facts=tables.facts(report),
        metrics=tables.metrics(report),
        notes=report.notes,
        breakdowns=tables.breakdowns(report, _MOST_ROWS),
        pictures={name: _picture(draw) for name, draw in report.charts.items()},
    )
