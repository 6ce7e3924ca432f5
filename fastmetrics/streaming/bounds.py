"""Limits of the areas under curves, from their own formulas over a best and a worst case."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from .._plan import unwrapped
from .._rows.ranks import binary_ranks
from .._selection import Keys, Measure, Selection
from .._summaries.bins import Cases
from .._undefined import Undefined
from ..ranking.areas import average_precision_score, roc_auc_score
from .chunks import each_part

_ROUNDING = 1e-12  # the limits also hold for a single call, which sums in another order


def _is(measure: Measure, function: Any) -> bool:
    return measure.traits is unwrapped(function, {})[0]


def bounded_keys(selection: Selection) -> frozenset[str]:
    """The metrics that may be binned. Those that need every score of the same table are refused."""
    for key, measure in selection.measures.items():
        if measure.plan.prepare is binary_ranks:
            raise ValueError(f"{key} needs every distinct score, so it cannot have max_bins. Accumulate it apart.")
    measures = selection.measures.items()
    return frozenset(key for key, m in measures if _is(m, roc_auc_score) or _is(m, average_precision_score))


def _case(summary: Any, which: int) -> Any:
    return each_part(summary, lambda part: part[which] if isinstance(part, Cases) else part)


def limits(selection: Selection, summaries: Mapping[Keys, Any], bounded: frozenset[str]) -> dict[str, tuple]:
    """(low, high) for every metric, with one warning for all that is undefined. Only `bounded` ones differ."""
    found, undefined = {}, Undefined()
    for keys, summary in summaries.items():
        _case(summary, 0).require_weight()
        for key in keys:
            measure, cases = selection.measures[key], summary
            if key not in bounded:
                found[key] = (measure.plan.finish(summary, undefined),) * 2
                continue
            if _is(measure, average_precision_score):
                cases = each_part(summary, lambda part: part.for_precision() if isinstance(part, Cases) else part)
            found[key] = tuple(measure.plan.finish(_case(cases, which), undefined) for which in (0, 1))
    undefined.warn()
    return {key: found[key] for key in selection.measures}


def widened(low: Any, high: Any) -> tuple[Any, Any]:
    ends = np.maximum(low - _ROUNDING, 0), np.minimum(high + _ROUNDING, 1)
    return ends if np.ndim(low) else (float(ends[0]), float(ends[1]))
