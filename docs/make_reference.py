"""Writes reference.md from the docstrings: ``python docs/make_reference.py``."""

import inspect
import itertools
import re
from pathlib import Path

import fastmetrics as fm
import fastmetrics.dask

FAMILIES = {
    "classification": "Predicted labels",
    "ranking": "Ranking by scores",
    "probability": "Probabilities and margins",
    "regression": "Regression",
    "information": "Information criteria",
    "language": "Language models",
    "bandits": "Bandits",
    "warping": "Dynamic time warping",
    "intervals": "Intervals and comparisons",
    "threshold_choice": "Thresholds",
    "groups": "Groups",
    "calibration": "Calibration",
    "reports": "Reports",
    "plot": "Plots",
    "streaming": "Streaming",
    "dask": "Dask",
    "_runtime": "Threads",
    "_undefined": "Warnings",
}


def _signature(name, item):
    if inspect.isclass(item) and issubclass(item, Warning):
        return name
    parameters = [
        p.replace(annotation=p.empty) for p in inspect.signature(item).parameters.values() if p.name != "self"
    ]
    return name + str(inspect.Signature(parameters))


def _section(title, body):
    if title == "Examples":
        return f"```pycon\n{body}\n```"
    if title not in ("Parameters", "Returns", "Attributes", "Raises", "Warns"):
        return body
    entries = (entry.split("\n") for entry in re.split(r"\n(?=\S)", body))
    return f"{title}:\n\n" + "\n".join(
        f"- `{head}` {' '.join(map(str.strip, rest))}".rstrip() for head, *rest in entries
    )


def _entry(name, item, level="###"):
    summary, *sections = re.split(r"\n\n(\w[\w ]*)\n-{3,}\n", inspect.getdoc(item))
    parts = [f"{level} {name}", f"`{_signature(name, item)}`", summary, *map(_section, sections[::2], sections[1::2])]
    if inspect.isclass(item):
        methods = [(key, value) for key, value in vars(item).items() if inspect.isfunction(value) and key[0] != "_"]
        parts += [_entry(f"{name}.{key}", method, "####") for key, method in methods]
    return "\n\n".join(parts)


def _family(entry):
    return list(FAMILIES).index(entry[1].__module__.split(".")[1])


def reference():
    public = [(name, getattr(fm, name)) for name in fm.__all__ if not inspect.ismodule(getattr(fm, name))]
    for prefix, module in (("plot", fm.plot), ("dask", fastmetrics.dask)):
        public += [(f"{prefix}.{name}", getattr(module, name)) for name in module.__all__]
    index, entries = [], []
    for family, own in itertools.groupby(sorted(public, key=_family), _family):
        title, members = list(FAMILIES.values())[family], list(own)
        index.append(f"- **{title}:** " + ", ".join(f"[{n}](#{n.lower().replace('.', '')})" for n, _ in members))
        entries += [f"## {title}", *itertools.starmap(_entry, members)]
    preface = "# Reference\n\nMade from the docstrings by `python docs/make_reference.py`."
    return "\n\n".join([preface, "\n".join(index), *entries]) + "\n"


if __name__ == "__main__":
    Path(__file__).with_name("reference.md").write_text(reference(), "utf-8")
