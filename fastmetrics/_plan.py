"""How a metric is declared.

A metric is written as a function that returns a `Plan`: which rows to prepare, and the formula that finishes their
summary. `metric` turns that into the public function, which runs the plan at once. Drivers (groups, bootstrap,
streaming, Dask) ask for the plan instead and summarize in their own way, so they hold no formula.
"""

import functools
import inspect
from collections.abc import Callable, Mapping
from typing import Any, Generic, Literal, NamedTuple, ParamSpec, TypeVar

import numpy as np

from ._glossary import documented
from ._inputs import checks
from ._rows.base import Rows
from ._summaries.base import Summary
from ._undefined import Undefined

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")
Array = np.ndarray

#: From a summary to an array with the batch axis first, or a tuple of such.
Formula = Callable[[Any, Undefined], Any]


class Proportion(NamedTuple):
    """Successes in independent trials, of whose share the metric is a rising function."""

    successes: Array
    trials: Array
    to_metric: Callable[[float], float] = float


class Plan(Generic[Result]):
    """The rows are ``prepare(*data, *options)``. Plans with equal `prepare` and `options` can share a summary.

    Making a plan checks the options but never looks at the data, which a driver may leave as None.
    A metric that is a share of the rows also says of what: `proportion` gives that from the summary, or None.
    One call first tries ``shortcut(*data)``, which gives the same summary of the most common input, or None.
    """

    __slots__ = ("data", "formula", "options", "prepare", "proportion", "shortcut")

    def __init__(
        self,
        prepare: Callable[..., Rows],
        data: tuple,
        options: tuple,
        formula: Formula,
        proportion: Callable[[Any], Proportion | None] | None = None,
        shortcut: Callable[..., Summary | None] | None = None,
    ) -> None:
        self.prepare, self.data, self.options = prepare, data, options
        self.formula, self.proportion, self.shortcut = formula, proportion, shortcut

    def rows(self) -> Rows:
        return self.prepare(*self.data, *self.options)

    @np.errstate(all="ignore")  # formulas divide first and then replace what is undefined
    def evaluate(self, summary: Summary, undefined: Undefined) -> Any:
        """The formula's values for all segments."""
        return self.formula(summary, undefined)

    def finish(self, summary: Summary, undefined: Undefined) -> Result:
        """The result for a summary of one segment."""
        return _first(self.evaluate(summary, undefined))


class Whole(NamedTuple):
    """A formula's result that has no batch axis, such as a curve."""

    value: Any


def _first(values: Any) -> Any:
    if isinstance(values, np.ndarray):
        return float(values.item(0)) if values.ndim == 1 else values[0]
    if isinstance(values, Whole):
        return values.value
    return None if values is None else tuple(map(_first, values))


Takes = Literal["labels", "scores", "values", "tokens"]


class Traits(NamedTuple):
    plan: Callable[..., Plan]
    takes: Takes  # what the predictions are
    within_classes: bool  # it does not depend on the classes' shares, so a bootstrap may keep those fixed


_DECLARED: dict[Callable, Traits] = {}


def unwrapped(function: Callable, options: Mapping[str, Any]) -> tuple[Traits | None, dict[str, Any]]:
    """The traits of one of our metrics, also inside `functools.partial`, and all its options. No traits for others."""
    if isinstance(function, functools.partial) and not function.args:
        return unwrapped(function.func, {**function.keywords, **options})
    return _DECLARED.get(function) if inspect.isfunction(function) else None, dict(options)


def metric(
    takes: Takes, *, within_classes: bool = False
) -> Callable[[Callable[Arguments, Plan[Result]]], Callable[Arguments, Result]]:
    def declare(make_plan: Callable[Arguments, Plan[Result]]) -> Callable[Arguments, Result]:
        @functools.wraps(make_plan)
        def run(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
            if "pos_label" in kwargs:
                checks.single_label(kwargs["pos_label"], "pos_label")
            plan, undefined = make_plan(*args, **kwargs), Undefined()
            if plan.shortcut is None or (summary := plan.shortcut(*plan.data)) is None:
                rows = plan.prepare(*plan.data, *plan.options)
                summary = rows.summarize()
                if rows.can_be_weightless:
                    summary.require_weight()
            result = plan.finish(summary, undefined)
            if undefined.reasons:
                undefined.warn()
            return result

        signature = inspect.signature(make_plan)  # as help() should show it: returning the result, not the plan
        run.__signature__ = signature.replace(return_annotation=signature.return_annotation.__args__[0])  # type: ignore[attr-defined]
        _DECLARED[documented(run)] = Traits(make_plan, takes, within_classes)
        return run

    return declare
