"""How a rate that is defined for one class becomes a number for all: `labels`, `average` and `zero_division`."""

import math
import numbers
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from .._inputs import checks
from .._inputs.columns import ArrayLike
from .._inputs.labels import Label, label_list, listed
from .._plan import Formula, Plan, Proportion
from .._rows.labels import label_counts, multilabel_counts
from .._summaries.confusion import ClassCounts, LabelCounts, unpack_patterns
from .._undefined import Undefined, warn

Array = np.ndarray
ZeroDivision = str | float
AVERAGES = ("binary", "micro", "macro", "weighted", "samples", None)


class Outcomes:
    """The counts to be rated, each (segments, items), and how much each item counts in an average."""

    def __init__(self, read: Callable[[str], Array], shares: Array) -> None:
        self._read, self.shares = read, shares
        self.tp, self.fp, self.fn = read("tp"), read("fp"), read("fn")

    @property
    def tn(self) -> Array:
        return self._read("tn")  # on demand: few rates need it, and it has to be derived

    def pooled(self) -> "Outcomes":
        return Outcomes(lambda name: (self._read(name) * self.shares).sum(axis=1, keepdims=True), np.ones((1, 1), bool))


def per_class(counts: ClassCounts, labels: tuple[Label, ...] | None, name: str = "labels") -> Outcomes:
    if labels is None:
        return Outcomes(counts.__getattribute__, counts.present)
    at = counts.locate(labels, name)

    def read(outcome: str) -> Array:
        values = getattr(counts, outcome)[:, at]
        return values if at.min() >= 0 else np.where(at >= 0, values, counts.weight[:, None] * (outcome == "tn"))

    return Outcomes(read, np.ones((1, len(at)), bool))


def per_sample(counts: LabelCounts) -> Outcomes:
    outcomes = unpack_patterns(counts.patterns.classes[None], len(counts.classes))
    return Outcomes(dict(zip(("tp", "fp", "fn", "tn"), outcomes, strict=True)).__getitem__, counts.patterns.tp)


class Rate(NamedTuple):
    name: str
    fraction: Callable[[Outcomes], tuple[Array, Array]]
    undefined_when: str


def _stand_in(zero_division: ZeroDivision) -> float | None:
    if isinstance(zero_division, str) and zero_division == "warn":
        return None
    if not isinstance(zero_division, numbers.Real) or not (zero_division in (0, 1) or math.isnan(zero_division)):
        raise ValueError(f"zero_division must be 'warn', 0, 1 or NaN; got {zero_division!r}.")
    return float(zero_division)


def weighted_mean(values: Array, shares: Array) -> Array:
    """Along the last axis. An item with no share is left out, even if it is NaN."""
    return np.where(shares > 0, values * shares, 0.0).sum(axis=-1) / shares.sum(axis=-1)


class Averaging:
    def __init__(
        self,
        labels: ArrayLike | None,
        pos_label: Label,
        average: str | None,
        zero_division: ZeroDivision,
        allowed: tuple[str | None, ...] = AVERAGES,
    ) -> None:
        checks.choice(average, "average", allowed)
        self.labels, self.pos_label, self.average = label_list(labels), pos_label, average
        self._stand_in = _stand_in(zero_division)

    def plan(self, data: tuple, formula: Formula, rate: Rate | None = None, to_metric: Callable = float) -> Plan:
        """For one class, the metric is `to_metric` of `rate`, which is a share of the rows."""

        def proportion(counts: ClassCounts) -> Proportion | None:
            if rate is None or self.average != "binary":
                return None
            successes, trials = rate.fraction(self.outcomes(counts))
            return Proportion(successes[:, 0], trials[:, 0], to_metric)

        if self.average == "samples":
            return Plan(multilabel_counts, data, (self.labels, False), formula)
        return Plan(label_counts, data, (), formula, proportion)

    def plan_of(self, rate: Rate, *data: ArrayLike) -> Plan:
        return self.plan(data, lambda counts, undefined: self.of(rate, self.outcomes(counts), undefined), rate)

    def outcomes(self, counts: ClassCounts) -> Outcomes:
        if self.average == "binary":
            return self._of_positive_class(counts)
        if self.pos_label not in (None, 1):
            warn(
                f"pos_label has no effect with average={self.average!r}. To choose classes, pass labels=.", UserWarning
            )
        if self.average == "samples":
            return per_sample(counts)  # type: ignore[arg-type]
        outcomes = per_class(counts, self.labels)
        return outcomes.pooled() if self.average == "micro" else outcomes

    def _of_positive_class(self, counts: ClassCounts) -> Outcomes:
        if isinstance(counts, LabelCounts) or len(counts.classes) > 2:
            found = "are multilabel" if isinstance(counts, LabelCounts) else f"have {len(counts.classes)} classes"
            raise ValueError(
                f"average='binary' is for two classes, but y_true and y_pred {found}. "
                "Choose average='macro', 'micro', 'weighted' or None."
            )
        classes = counts.classes.tolist()
        if self.pos_label in classes:
            at = classes.index(self.pos_label)
            return Outcomes(lambda outcome: getattr(counts, outcome)[:, at : at + 1], np.ones((1, 1), bool))
        if len(classes) == 2:
            raise ValueError(f"pos_label={self.pos_label!r} is neither of the two classes, {listed(classes)}.")
        return per_class(counts, (self.pos_label,), "pos_label")

    def of(self, rate: Rate, outcomes: Outcomes, undefined: Undefined) -> Array:
        numerator, denominator = rate.fraction(outcomes)
        values, shares = numerator / denominator, outcomes.shares
        if np.count_nonzero(denominator) < denominator.size:
            if self._stand_in is not None:
                values = np.where(denominator == 0, self._stand_in, values)
            else:
                items = "a sample" if self.average == "samples" else "a class"
                reason = f"{rate.name} is undefined for {items} with {rate.undefined_when} (see zero_division)"
                values = undefined.replace(values, (denominator == 0) & (shares > 0), reason, 0.0)
            if self._stand_in is not None and math.isnan(self._stand_in):
                shares = shares * (denominator != 0)
        if self.average is None:
            return values
        if self.average in ("binary", "micro"):
            return values[:, 0]
        if self.average == "weighted":
            support = (outcomes.tp + outcomes.fn) * shares
            shares = np.where(support.any(axis=1, keepdims=True), support, shares)
        return weighted_mean(values, shares)
