"""Which class a score speaks for: the positive one of two, or one per column of a matrix."""

import enum
from typing import NamedTuple

import numpy as np

from .._kernels.codes import first_other
from .._runtime.threads import spans
from .checks import single_label
from .codes import BLOCK_ROWS, Indexer, code_block
from .labels import Label, Labels, listed


class Positive(enum.Enum):
    """Rules that stand in for a ``pos_label`` that was not given."""

    GREATER = "the greater of the two labels; a lone class is an error"
    GREATER_OR_LONE = "the same, but a lone class will do"
    GREATER_OR_CONVENTION = "the same, but a lone class must be 0, 1 or -1"
    BY_CONVENTION = "1, and the labels must be 0 and 1, or -1 and 1"
    CONVENTION_OR_GREATER = "1 where that convention holds, else the greater of two numbers or a lone one"


class TwoClasses(NamedTuple):
    codes: tuple[int, int]  # negative, positive; a class that does not occur has a code that no row has
    labels: frozenset[Label]


_ZERO_AND_ONE = TwoClasses((0, 1), frozenset((0, 1)))


def means_one(pos_label: Label) -> bool:
    """Whether 1 is the positive class when the labels are 0 and 1."""
    return isinstance(pos_label, Positive) or (type(pos_label) is int and pos_label == 1)


def _first_two(truth: Labels) -> list[int]:
    """Stops as soon as it has seen two classes. A third is for the kernels to notice."""
    first = int(truth.codes[:1][0])
    for start in range(0, len(truth.codes), BLOCK_ROWS):
        if (second := first_other(code_block(truth.codes[start : start + BLOCK_ROWS]), first)) != first:
            return [first, second] if first < second else [second, first]
    return [first]


def require_two_classes(truth: Labels, allowed: tuple[Label, ...] | None = None) -> None:
    classes = truth.classes()
    if allowed is not None:
        require_known(truth, allowed)
    if len(classes) > 2:
        raise ValueError(
            f"{truth.name} has {len(classes)} classes, {listed(classes)}, but one score per row can speak for only two."
        )


def two_classes(truth: Labels, pos_label: Label, labels: tuple[Label, ...] | None = None) -> TwoClasses:
    """Decide the positive class. `pos_label` is a label or a `Positive` rule, and `labels` names both classes."""
    single_label(pos_label, "pos_label")
    found = _first_two(truth)
    if found == [0, 1] and truth.names is None and labels is None and means_one(pos_label):
        return _ZERO_AND_ONE
    seen = [truth.label_of(code) for code in found]
    if labels is not None:
        if len(labels) != 2:
            raise ValueError(f"labels has {len(labels)} classes, but one score per row speaks for exactly two.")
        if not set(seen) <= set(labels):
            require_known(truth, labels)
        if isinstance(pos_label, Positive):
            _require_sorted(labels)
            pos_label = _by_rule(pos_label, list(labels), truth) if pos_label is Positive.BY_CONVENTION else labels[1]
        seen = list(labels)
    elif isinstance(pos_label, Positive):
        pos_label = _by_rule(pos_label, seen, truth)
    positive = truth.code_of(pos_label, "pos_label")
    if len(seen) == 2 and pos_label not in seen:
        require_two_classes(truth)
        raise ValueError(f"pos_label={pos_label!r} is neither of the two classes, {listed(seen)}.")
    negative = next((code for code in found if code != positive), found[0] ^ 1)
    codes = (negative, negative ^ 1 if positive is None else positive)
    return TwoClasses(codes, frozenset((*seen, pos_label)))


def _by_rule(rule: Positive, seen: list[Label], truth: Labels) -> Label:
    conventional = set(seen) <= {0, 1} or set(seen) <= {-1, 1}
    greater = rule in (Positive.GREATER, Positive.GREATER_OR_CONVENTION)
    if rule is Positive.GREATER_OR_LONE or (greater and len(seen) == 2):
        return seen[-1]
    if rule is Positive.GREATER or (greater and not conventional):
        raise ValueError(f"{truth.name} has only the class {seen[0]!r}. Pass labels= with both classes, or pos_label=.")
    if conventional:
        return 1
    if rule is Positive.CONVENTION_OR_GREATER and truth.names is None:
        return seen[-1]
    require_two_classes(truth)
    raise ValueError(f"{truth.name} has the labels {listed(seen)}. Pass pos_label= to say which class is positive.")


def _require_sorted(labels: tuple[Label, ...]) -> None:
    if list(labels) != sorted(labels):
        raise ValueError(
            f"labels={listed(labels)} is not sorted, so it is unclear whether the scores follow that order or the "
            "sorted one. Sort the labels, and the columns with them."
        )


def require_known(truth: Labels, labels: tuple[Label, ...]) -> None:
    indexer = Indexer(truth.codes_of(list(labels), "labels"))
    for rows in spans(len(truth), BLOCK_ROWS):
        block = truth.codes[rows]
        if (unknown := np.flatnonzero(indexer(block) < 0)).size:
            label, at = truth.label_of(int(block[unknown[0]])), rows.start + unknown[0]
            raise ValueError(f"{truth.name} has {label!r} at position {at}, which is not in labels={listed(labels)}.")


def column_classes(truth: Labels, labels: tuple[Label, ...] | None, columns: int, name: str) -> tuple[Label, ...]:
    """The class of each column of the matrix `name`: `labels`, or else the classes that occur, in sorted order."""
    if labels is not None:
        _require_sorted(labels)
    classes = tuple(truth.classes().tolist()) if labels is None else labels
    if len(classes) != columns:
        source = f"{truth.name} has" if labels is None else "labels names"
        advice = " Pass labels= with the class of every column." if labels is None and len(classes) < columns else ""
        raise ValueError(
            f"{name} has {columns} columns, but {source} {len(classes)} classes, {listed(classes)}.{advice}"
        )
    return classes
