"""Measurements as the tables and the chart of docs/performance.md."""

import contextlib
import importlib.metadata
import itertools
import platform
import re
from pathlib import Path
from typing import NamedTuple

import llvmlite.binding

import fastmetrics as fm

from .case import Case

DOCS = Path(__file__).parent.parent / "docs"
LIBRARIES = "numba numpy scikit-learn rapidstats scors polars-ds torch tsdistances dtaidistance wildboar tslearn"
CHARTED = {
    "ROC AUC, 10M": "ROC AUC, 10M rows",
    "average precision, 10M": "Average precision, 10M rows",
    "binary F1, 10M": "Binary F1, 10M rows",
    "macro F1, 10M, 30 classes": "Macro F1, 10M rows",
    "log loss, 10M": "Log loss, 10M rows",
    "R², 10M": "R², 10M rows",
    "1,000 bootstrap AUCs, 100k": "1,000 bootstrap AUCs",
    "AUC of 10,000 groups, 10M": "AUC of 10,000 groups",
    "perplexity, 2,048 × 50,257 float32": "Perplexity of 2,048 tokens",
    "matrix, 80 × 80, length 256": "DTW matrix, length 256",
    "1-NN, 40 × 10,000, length 256, radius 10%": "DTW nearest neighbour",
}


class Result(NamedTuple):
    case: Case | str  # a sweep has only its name
    ours: float
    peers: dict[str, float]

    @property
    def ratio(self):
        return min(self.peers.values()) / self.ours


def duration(seconds):
    value, unit = (seconds * 1e6, "µs") if seconds < 1e-3 else (seconds * 1e3, "ms")
    return f"{value:,.0f} {unit}" if value >= 10 else f"{value:.1f} {unit}"


def times(ratio):
    return f"{ratio:,.0f}×" if ratio >= 100 else f"{ratio:.3g}×"


def table(header, rows):
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *rows])


def tables(results):
    def row(result):
        peers = ", ".join(f"{name} {duration(own)}" for name, own in sorted(result.peers.items(), key=lambda p: p[1]))
        target = result.case.target
        verdict = "" if target is None else times(target) + (", not met" if result.ratio < target else "")
        return [result.case.name, duration(result.ours), peers, times(result.ratio), verdict]

    header = ["Case", "fastmetrics", "Peers", "Ratio to the fastest", "Target"]
    sections = itertools.groupby(results, lambda result: result.case.section)
    return "\n\n".join(f"### {section}\n\n{table(header, map(row, own))}" for section, own in sections)


def machine(brand):
    features, versions = llvmlite.binding.get_host_cpu_features(), [f"Python {platform.python_version()}"]
    vectors = "AVX-512" if features.get("avx512f") else "AVX2" if features.get("avx2") else platform.machine()
    for library in LIBRARIES.split():
        with contextlib.suppress(importlib.metadata.PackageNotFoundError):
            versions.append(f"{library} {importlib.metadata.version(library)}")
    cpu = f"{brand.strip()} ({llvmlite.binding.get_host_cpu_name()}, {vectors})"
    return f"Measured on {fm.get_num_threads()} cores of an {cpu}, with {', '.join(versions)}."


def replace(marker, text):
    """Put `text` between ``<!-- marker -->`` and ``<!-- end -->``."""
    page = DOCS / "performance.md"
    pattern = rf"(?s)(<!-- {marker} -->\n).*?(<!-- end -->)"
    content, found = re.subn(pattern, lambda match: f"{match[1]}{text}\n{match[2]}", page.read_text("utf-8"))
    if found != 1:
        raise ValueError(f"{page} must have the marker {marker!r} once.")
    page.write_text(content, "utf-8")


def chart(results):
    from matplotlib.figure import Figure

    shown = sorted((result for result in results if result.case.name in CHARTED), key=lambda result: result.ratio)
    figure = Figure(figsize=(7.5, 0.32 * len(shown) + 0.7), layout="constrained")
    ax = figure.subplots()
    bars = ax.barh([CHARTED[r.case.name] for r in shown], [r.ratio for r in shown], color="#2a6fb0", height=0.65)
    ax.bar_label(bars, [f"{r.ratio:.0f}× {min(r.peers, key=r.peers.get)}" for r in shown], padding=4, fontsize=9)
    ax.set(xlim=(0, 1.27 * shown[-1].ratio), xticks=[])
    ax.set_title("Times as fast as the fastest other library", loc="left")
    ax.tick_params(length=0)
    ax.spines[["top", "right", "bottom"]].set_visible(False)
    figure.savefig(DOCS / "images" / "speed.png", dpi=110)
