"""The `metrics` and `**options` that a driver is given, as plans that share their rows where they can."""

import inspect
import threading
from collections.abc import Callable, Hashable, Iterable, Mapping
from typing import Any

import numpy as np

from ._inputs import checks
from ._inputs.classes import Positive
from ._inputs.columns import ArrayLike
from ._inputs.indicators import labels_or_indicators
from ._plan import Plan, Whole, unwrapped
from ._rows.base import Rows
from ._rows.decisions import decisions
from ._rows.foreign import KeptRows, foreign_rows
from ._summaries.base import Summary
from ._undefined import Undefined

Metrics = Callable | Iterable[Callable] | Mapping[str, Callable]
Keys = tuple[str, ...]  # of the metrics that share a summary


def _name(function: Callable) -> str:
    return _name(function.func) if hasattr(function, "func") else getattr(function, "__name__", type(function).__name__)


class Measure:
    """One metric with its options, and a plan that holds no data."""

    def __init__(self, function: Callable, options: Mapping[str, Any]) -> None:
        if not callable(function):
            raise TypeError(f"A metric must be a function, such as fastmetrics.f1_score; got {function!r}.")
        self.function, self._one_at_a_time = function, threading.Lock()
        self.traits, own = unwrapped(function, {})
        self._parameters = inspect.signature(self.traits.plan if self.traits else function).parameters
        self.takes = self.traits.takes if self.traits else self._guess_what_it_takes()
        self.options = {name: value for name, value in options.items() if name != "threshold" and self.accepts(name)}
        self.used = set(self.options)
        self.options = (own if self.traits else {}) | self.options
        if self.traits:
            checks.single_label(options.get("pos_label", own.get("pos_label")), "pos_label")
        threshold = options.get("threshold")
        if threshold is not None and self.takes == "labels":
            self.used |= {"threshold", "pos_label"}
            self.plan = self._at_threshold(threshold, options.get("pos_label", self.options.get("pos_label")))
            return
        if self.traits and self.takes == "scores" and self.options.get("pos_label") is None:
            self.options["pos_label"] = Positive.BY_CONVENTION  # a part of the data cannot tell which label is greater
        self.plan = self._plan(None, None)

    def accepts(self, name: str) -> bool:
        return name in self._parameters or any(p.kind is p.VAR_KEYWORD for p in self._parameters.values())

    def _guess_what_it_takes(self) -> str:
        second = [*self._parameters, "", ""][1]
        return "scores" if any(word in second for word in ("score", "prob", "decision")) else "labels"

    def _plan(self, y_true: ArrayLike, y_pred: ArrayLike, **data: ArrayLike) -> Plan:
        if self.traits is None:
            return Plan(foreign_rows, (), (), self._call)
        one_array = self.takes == "tokens"
        if one_array and y_pred is not None:
            raise TypeError(
                f"{_name(self.function)} takes one array by position. Pass others by name, such as logits=."
            )
        return self.traits.plan(*([y_true] if one_array else [y_true, y_pred]), **self.options, **data)

    def _call(self, rows: KeptRows, undefined: Undefined) -> np.ndarray | Whole:
        with self._one_at_a_time:  # nothing says that it is safe in threads
            results = rows.call(self.function, self.options)
        if len(results) == 1 and not undefined.as_nan and not isinstance(results[0], float):
            return Whole(results[0])
        return np.array(results, np.float64)

    def numbers(self, summary: Summary, undefined: Undefined) -> np.ndarray:
        """One number for each segment."""
        values = self.plan.evaluate(summary, undefined)
        if not isinstance(values, np.ndarray) or values.ndim != 1:
            raise ValueError(f"{_name(self.function)} must give a single number here. Choose an average, or one class.")
        return values

    def _at_threshold(self, threshold: float, pos_label: Any) -> Plan:
        checks.real(threshold, "threshold")
        if "pos_label" in self.options:
            self.options["pos_label"] = 1
        if self.options.get("labels") is not None and pos_label is not None:
            self.options["labels"] = [int(label == pos_label) for label in self.options["labels"]]
        plan, positive = self._plan(None, None), Positive.BY_CONVENTION if pos_label is None else pos_label
        cut = int(threshold) if isinstance(threshold, int | np.integer) else float(threshold)
        return Plan(decisions, (), (cut, positive, plan.prepare, *plan.options), plan.formula, plan.proportion)

    def rows(self, y_true: ArrayLike, y_pred: ArrayLike, weights: ArrayLike, data: Mapping[str, ArrayLike]) -> Rows:
        if self.takes == "tokens":
            return self._plan(y_true, y_pred, **data).rows()
        if data:
            raise TypeError(f"{_name(self.function)} takes no data called {', '.join(data)}.")
        return self.plan.prepare(y_true, y_pred, weights, *self.plan.options)


class Selection:
    """Pickles as its arguments, so it can travel to a worker."""

    def __init__(self, metrics: Metrics, options: Mapping[str, Any]) -> None:
        self.functions, self.options = _keyed(metrics), dict(options)
        self.measures = {key: Measure(function, options) for key, function in self.functions.items()}
        given = {name for name, value in options.items() if name != "threshold" or value is not None}
        if unused := given.difference(*(measure.used for measure in self.measures.values())):
            raise TypeError(f"None of the metrics takes the option {', '.join(sorted(unused))}.")
        alike: dict[Hashable, list[str]] = {}
        for key, measure in self.measures.items():
            recipe = (measure.plan.prepare, measure.plan.options, measure.accepts("sample_weight"))
            alike.setdefault(key if measure.takes == "tokens" else recipe, []).append(key)
        self._alike = [(tuple(keys), self.measures[keys[0]].accepts("sample_weight")) for keys in alike.values()]
        self._all_of_classes = all(m.traits and m.takes in ("labels", "scores") for m in self.measures.values())

    def __reduce__(self) -> tuple:
        return Selection, (self.functions, self.options)

    def prepare(
        self, y_true: ArrayLike, y_pred: ArrayLike, sample_weight: ArrayLike = None, **data: ArrayLike
    ) -> dict[Keys, Rows]:
        """The rows that the metrics need, each kind once. `data` is for metrics such as perplexity."""
        if sample_weight is not None and not any(weighted for _, weighted in self._alike):
            raise TypeError("None of the metrics takes sample_weight.")
        if self._all_of_classes and len(self._alike) > 1:
            y_true = labels_or_indicators(y_true, "y_true")  # so that strings are hashed once
        shared: dict[Hashable, tuple[Keys, Rows]] = {}
        for keys, weighted in self._alike:
            rows = self.measures[keys[0]].rows(y_true, y_pred, sample_weight if weighted else None, data)
            if (twin := shared.get(kind := rows.kind or keys)) is not None:
                keys, rows = twin[0] + keys, max(rows, twin[1], key=lambda each: each.strictness)
            shared[kind] = keys, rows
        return dict(shared.values())

    def finish(self, summaries: Mapping[Keys, Summary]) -> dict[str, Any]:
        """Each metric's result from summaries of all the data, with one warning for all that is undefined."""
        results: dict[str, Any] = {}
        undefined = Undefined()
        for keys, summary in summaries.items():
            summary.require_weight()
            results |= {key: self.measures[key].plan.finish(summary, undefined) for key in keys}
        undefined.warn()
        return {key: results[key] for key in self.measures}


def _keyed(metrics: Metrics) -> dict[str, Callable]:
    if isinstance(metrics, Mapping):
        pairs = list(metrics.items())
    else:
        functions: Any = metrics if isinstance(metrics, Iterable) and not isinstance(metrics, str) else [metrics]
        pairs = [(_name(function), function) for function in functions]
    if not pairs:
        raise ValueError("metrics is empty.")
    keys = [key for key, _ in pairs]
    if repeated := {key for key in keys if keys.count(key) > 1}:
        raise ValueError(f"Two metrics are called {min(repeated)!r}. Pass a dict to give each a name of its own.")
    return dict(pairs)
