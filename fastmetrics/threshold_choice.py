"""Where to set the threshold: an exact search over all distinct scores, from one sort."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ._glossary import documented
from ._inputs import checks
from ._inputs.classes import Positive
from ._inputs.columns import ArrayLike
from ._inputs.labels import Label
from ._rows.ranks import BinaryRanks, binary_ranks
from ._rows.scores import or_else
from ._summaries.thresholds import Block, Thresholds
from ._undefined import Undefined
from .classification.averaging import Rate
from .classification.rates import FALSE_POSITIVE_RATE, PRECISION, RECALL, f_rate
from .ranking.sweep import at_counts, by_calling, plan_over_counts

Array = np.ndarray
_ROUNDING = 2.0**-50  # values this close, relatively, are a tie


@dataclass(frozen=True)
class OperatingPoint:
    """A threshold, the counts and rates with it, and the `value` of what was maximised or the total cost."""

    threshold: float
    tp: float
    fp: float
    fn: float
    tn: float
    precision: float
    recall: float
    fpr: float
    value: float


class _Candidates(NamedTuple):
    thresholds: Array
    fp: Array
    tp: Array
    totals: Array

    @property
    def fn(self) -> Array:
        return self.totals[1] - self.tp

    @property
    def tn(self) -> Array:
        return self.totals[0] - self.fp

    def only(self, which: Any) -> "_Candidates":
        return _Candidates(self.thresholds[which], self.fp[which], self.tp[which], self.totals)


Quantity = Callable[[_Candidates], Array]


def _rate(rate: Rate) -> Quantity:
    return lambda candidates: np.divide(*rate.fraction(candidates))  # type: ignore[arg-type]


class _Constraint(NamedTuple):
    name: str
    limit: float
    quantity: Quantity
    sign: int  # 1 for a least value, -1 for a greatest

    def merit(self, candidates: _Candidates) -> Array:
        return self.sign * self.quantity(candidates)

    def met(self, candidates: _Candidates) -> Array:
        return self.merit(candidates) >= self.sign * self.limit - self.limit * _ROUNDING


def _search(table: Thresholds, merit: Quantity, constraints: list[_Constraint]) -> tuple[float, _Candidates] | None:
    """The greatest merit within the constraints, at the highest threshold that has it."""

    def best_of(candidates: _Candidates) -> tuple[float, _Candidates] | None:
        with np.errstate(all="ignore"):
            for constraint in constraints:
                candidates = candidates.only(constraint.met(candidates))
            if not len(candidates.tp):
                return None
            merits = merit(candidates)
        if math.isnan(most := np.fmax.reduce(merits)):
            return None
        first = np.argmax(merits >= most - (abs(most) * _ROUNDING if math.isfinite(most) else 0))
        return float(merits[first]), candidates.only([first])

    def best_in(block: Block) -> tuple[float, _Candidates] | None:
        return best_of(_Candidates(*block.running_totals(), block.totals[0]))

    best = best_of(_Candidates(np.array([np.inf]), np.zeros(1), np.zeros(1), table.totals[0]))
    for found in table.map(best_in):
        if found and (not best or (found[0] > best[0] and not math.isclose(found[0], best[0], rel_tol=_ROUNDING))):
            best = found
    return best


def _unreachable(table: Thresholds, constraints: list[_Constraint]) -> ValueError:
    hints = []
    for constraint in constraints:
        others = [other for other in constraints if other is not constraint]
        if found := _search(table, constraint.merit, others) or _search(table, constraint.merit, others := []):
            condition = "with the other constraints " if others else ""
            hints.append(f"{condition}the best reachable {constraint.name} is {constraint.sign * found[0] + 0.0:.6g}")
    asked = ", ".join(f"{constraint.name}={constraint.limit:g}" for constraint in constraints)
    return ValueError(f"No threshold meets {asked}: {'; '.join(hints)}.")


def _metric_merit(function: Callable, options: Mapping[str, Any], rows: BinaryRanks) -> Quantity:
    if not callable(function):
        raise TypeError(f"maximize must be a metric, such as fastmetrics.f1_score; got {function!r}.")
    plan = plan_over_counts(function, options)
    truth = np.empty(0) if plan else (np.asarray(rows.columns[0]) == rows.classes[1]).astype(np.int32)

    def merit(candidates: _Candidates) -> Array:
        if plan:
            values = at_counts(plan, Undefined(as_nan=True), *candidates[1:])
        else:
            values = by_calling(function, truth, rows, candidates.thresholds, options, False)
        if values.ndim != 1:
            raise ValueError("maximize must give a single number.")
        return values

    return merit


def _cost_merit(cost_fp: float | None, cost_fn: float | None) -> Quantity:
    if cost_fp is None or cost_fn is None:
        raise ValueError("cost_fp and cost_fn go together: give the cost of both kinds of error.")
    per_fp, per_fn = (checks.real(*cost, 0, math.inf, "[)") for cost in ((cost_fp, "cost_fp"), (cost_fn, "cost_fn")))
    return lambda candidates: -(per_fp * candidates.fp + per_fn * candidates.fn)


@documented
def best_threshold(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    maximize: Callable | None = None,
    min_recall: float | None = None,
    min_precision: float | None = None,
    max_fpr: float | None = None,
    max_positives: float | None = None,
    cost_fp: float | None = None,
    cost_fn: float | None = None,
    pos_label: Label = None,
    sample_weight: ArrayLike | None = None,
    **options: Any,
) -> OperatingPoint:
    """The best threshold by a metric or by costs, within any constraints.

    A row is flagged if its score is at least the threshold, so infinity flags nothing. Of equally good thresholds
    the highest is taken. With neither `maximize` nor costs, `min_recall` alone maximises precision, other
    constraints maximise recall, and no constraint maximises F1.

    Parameters
    ----------
    $binary_scores
    maximize : callable, optional
        A metric of labels. It sees 1 for the positive class and for flagged rows, and otherwise 0.
    min_recall, min_precision, max_fpr : float, optional
        Constraints on the rates.
    max_positives : float, optional
        The most rows, or the most weight, that may be flagged.
    cost_fp, cost_fn : float, optional
        The cost of a false alarm and of a miss. Their total is minimised. They exclude `maximize`.
    $curve_pos_label $sample_weight
    **options
        For `maximize`.

    Returns
    -------
    OperatingPoint
        With `threshold`, `tp`, `fp`, `fn`, `tn`, `precision`, `recall`, `fpr` and `value`.

    Examples
    --------
    >>> import fastmetrics as fm
    >>> point = fm.best_threshold([0, 1, 0, 1, 1], [0.1, 0.3, 0.5, 0.7, 0.9], min_recall=0.9)
    >>> point.threshold, point.precision, point.recall
    (0.3, 0.75, 1.0)
    """
    asked = [
        ("min_recall", min_recall, 1.0, _rate(RECALL), 1),
        ("min_precision", min_precision, 1.0, _rate(PRECISION), 1),
        ("max_fpr", max_fpr, 1.0, _rate(FALSE_POSITIVE_RATE), -1),
        ("max_positives", max_positives, math.inf, lambda candidates: candidates.tp + candidates.fp, -1),
    ]
    constraints = [
        _Constraint(name, checks.real(limit, name, 0, most), quantity, sign)
        for name, limit, most, quantity, sign in asked
        if limit is not None
    ]
    by_costs = cost_fp is not None or cost_fn is not None
    if by_costs and maximize is not None:
        raise ValueError("Pass either maximize or the costs, not both.")
    if options and maximize is None:
        raise TypeError(f"The option {', '.join(options)} would go to maximize, which was not given.")
    rows = binary_ranks(y_true, y_score, sample_weight, or_else(pos_label, Positive.BY_CONVENTION))
    if maximize is not None:
        merit = _metric_merit(maximize, options, rows)
    elif by_costs:
        merit = _cost_merit(cost_fp, cost_fn)
    else:
        names = [constraint.name for constraint in constraints]
        merit = _rate(PRECISION if names == ["min_recall"] else RECALL if names else f_rate(1.0))
    table = rows.summarize()
    table.require_weight()
    if not table.totals.all():
        raise ValueError("Choosing a threshold needs positives and negatives, but y_true has only one of the two.")
    if (found := _search(table, merit, constraints)) is None:
        if _search(table, lambda candidates: candidates.tp, constraints):
            raise ValueError("maximize is undefined at every threshold that meets the constraints.")
        raise _unreachable(table, constraints)
    value, chosen = found
    with np.errstate(all="ignore"):
        rates = [_rate(rate)(chosen) for rate in (PRECISION, RECALL, FALSE_POSITIVE_RATE)]
    fields = (column.item() for column in (chosen.thresholds, chosen.tp, chosen.fp, chosen.fn, chosen.tn, *rates))
    return OperatingPoint(*fields, 0.0 - value if by_costs else value)  # type: ignore[call-arg]
