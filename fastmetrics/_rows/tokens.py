"""A language model's predictions, summed as a loss per token.

A row is one item of the first axis: a whole sequence of a batch, or one token of flat data. So groups and resamples
keep together the tokens of a sequence, which depend on each other. Work is cut by tokens, since one row can be huge.
"""

import abc
import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from .._inputs import checks
from .._inputs.columns import FLOAT64, ArrayLike, Column, as_column, floats, frozen, numbers, position, squeezed, width
from .._kernels import tokens as kernels
from .._runtime.jit import Compiled
from .._runtime.threads import map_tasks, spans
from .._summaries.sums import Sums
from .base import CHUNK_VALUES, Array, Layout, Rows, merged_in_order
from .indices import as_indices, in_range
from .lines import Lines, flat_part

_MOST_TOKENS = 1 << 16  # in a block
_LEAST_BLOCKS = 8  # for threads to share, unless they would be too small
_LEAST_BLOCK_WORK, _TOKEN_WORK = 1 << 19, 100  # in logits read


class TokenSums(Sums):
    """The first term is the loss. A second, if any, counts the tokens whose probabilities do not sum to 1."""

    __slots__ = ()

    def merge(self, other: Sums) -> "TokenSums":
        return TokenSums(super().merge(other)._table)

    def require_weight(self) -> None:
        if self.weight[0] == 0:
            raise ValueError("Every token is ignored, by mask or ignore_index, so there is nothing to measure.")


class _Form(NamedTuple):
    """One way to give a distribution."""

    loss: Callable[[bool], Compiled]  # from whether the values are narrower than float64
    good: Callable[[Array], Array]
    rule: str


_FORMS = {
    "logits": _Form(kernels.from_logits, lambda x: x < np.inf, "must be finite or -inf"),
    "probs": _Form(kernels.from_probs, lambda p: (p >= 0) & (p <= 1), "must hold probabilities, from 0 to 1"),
    "log_probs": _Form(kernels.from_log_probs, lambda x: x <= 0, "must hold log-probabilities, from -inf to 0"),
}
_MASK_RULE = "must hold 1 or True for a token that counts, and else 0 or False"


def _is_flag(block: Array) -> Array:
    return (block == 0) | (block == 1)


def _require(block: Array, passed: Array, name: str, rule: str, start: int, shape: tuple[int, ...]) -> None:
    """Raise for the first value that has not `passed`. The block begins at flat index `start` of that `shape`."""
    if not passed.all():
        index = int(passed.argmin())
        value = block.flat[index].item()
        where = position(start + index, shape)
        raise ValueError(f"{name} {rule}, but has {'NaN' if value != value else value} at {where}.")


class _TokenRows(Rows):
    """The first column has a value per token. `tokens` is always a slice of them, in C order."""

    block_tokens = _MOST_TOKENS

    @abc.abstractmethod
    def score(self, tokens: slice) -> tuple[Array, Array | None]:
        """The (terms, tokens) values, which are 0 where ignored, and whether each token counts. None means all."""

    @property
    def can_be_weightless(self) -> bool:
        return True

    @property
    def segment_cost(self) -> int:
        return 1

    def _blocks(self, rows: slice) -> list[slice]:
        first, last = (end * width(self.columns[0]) for end in (rows.start, rows.stop))
        return spans(last, self.block_tokens, start=first)

    def _score_rows(self, rows: slice) -> tuple[Array, Array]:
        pieces = map_tasks(self.score, self._blocks(rows) or [slice(0, 0)])
        counted = [np.ones(values.shape[1], bool) if flags is None else flags for values, flags in pieces]
        return np.concatenate([values for values, _ in pieces], axis=1), np.concatenate(counted)

    def _sum(self, values: Array, counted: Array | None, bounds: Array) -> Any:
        return self._checked(
            *TokenSums.of_values(values, None if counted is None else frozen(counted, FLOAT64), bounds)
        )

    def _checked(self, sums: Sums, finite: bool) -> Any:
        if not finite and np.isnan(sums.totals).any():  # an infinite loss is valid: the token was ruled out
            self.suspect()
        return sums

    def reduce(self, rows: slice, bounds: Array) -> TokenSums:
        return self._sum(*self._score_rows(rows), bounds * width(self.columns[0]))

    def _sum_block(self, tokens: slice) -> TokenSums:
        return self._sum(*self.score(tokens), np.array((0, tokens.stop - tokens.start)))

    def summarize(self) -> TokenSums:
        return merged_in_order(self._sum_block, math.prod(self.columns[0].shape), self.block_tokens)

    def for_random_access(self) -> Any:
        """Score every token once, so that groups and resamples move losses about, and never logits."""
        values, counted = self._score_rows(slice(0, len(self)))
        if np.isnan(values).any():
            self.suspect()
        return _Scored(tuple(flat.reshape(len(self), -1) for flat in (*values, counted)), self.layout())

    def take(self, index: Array) -> Any:
        return self.for_random_access().take(index)


class _Scored(_TokenRows):
    """Its columns are the terms, known to be valid, and last whether each token counts."""

    def __init__(self, columns: tuple[Array, ...], layout: Layout) -> None:
        super().__init__(columns, None)
        self._layout = layout

    def score(self, tokens: slice) -> tuple[Array, Array]:
        *terms, counted = (flat_part(column, tokens) for column in self.columns)
        return np.array(terms), counted

    def check_values(self) -> None:
        pass

    def layout(self) -> Layout:
        return self._layout

    for_random_access, take = Rows.for_random_access, Rows.take


class _Masked(_TokenRows):
    def __init__(self, columns: tuple[Column, ...], mask: Column | None) -> None:
        super().__init__(columns, None)
        self._mask = mask

    def unmasked(self, tokens: slice) -> Array | None:
        if self._mask is None:
            return None
        flags = flat_part(self._mask, tokens)
        if flags.dtype != bool and not _is_flag(flags).all():
            checks.require(self._mask, "mask", _is_flag, _MASK_RULE)
        return flags != 0


class _Chosen(_Masked):
    """The log-probability of each token that occurred."""

    block_tokens = CHUNK_VALUES

    def score(self, tokens: slice) -> tuple[Array, Array | None]:
        counted, values = self.unmasked(tokens), np.empty((1, tokens.stop - tokens.start))
        kernels.score_chosen(floats(flat_part(self.columns[0], tokens)), counted, values[0])
        return values, counted

    def _sum_block(self, tokens: slice) -> TokenSums:
        if self._mask is not None:
            return super()._sum_block(tokens)
        block = floats(flat_part(self.columns[0], tokens))[None]  # summed where it lies
        return self._checked(*TokenSums.of(kernels.chosen_loss, 0.0, block, block, None, np.array((0, block.size))))

    def check_values(self) -> None:
        form, column = _FORMS["log_probs"], self.columns[0]
        for tokens in self._blocks(slice(0, len(self))):
            passed = ~np.isnan(self.score(tokens)[0][0])
            _require(flat_part(column, tokens), passed, "log_probs", form.rule, tokens.start, column.shape)

    def layout(self) -> Layout:
        return Layout("one log-probability per token")


class _Predicted(_Masked):
    """The tokens that occurred, and for each a distribution over the vocabulary."""

    def __init__(self, targets: Column, lines: Lines, name: str, mask: Column | None, ignore_index: int | None) -> None:
        super().__init__((targets, lines.column), mask)
        self._lines, self._name, self._ignore_index = lines, name, ignore_index
        shared = max(lines.count // _LEAST_BLOCKS, _LEAST_BLOCK_WORK // (lines.length + _TOKEN_WORK))
        self.block_tokens = max(min(shared, lines.block_values // lines.length, _MOST_TOKENS), 1)

    def _targets(self, tokens: slice) -> tuple[Array, Array | None]:
        """The targets, and whether each counts."""
        targets, counted = flat_part(self.columns[0], tokens), self.unmasked(tokens)
        if self._ignore_index is not None:
            # A narrow float would round the index that it is compared with.
            heeded = (targets.astype(FLOAT64) if targets.dtype.kind == "f" else targets) != self._ignore_index
            counted = heeded if counted is None else counted & heeded
        return targets, counted

    def score(self, tokens: slice) -> tuple[Array, Array | None]:
        targets, counted = self._targets(tokens)
        flat, starts, vocabulary = self._lines.block(tokens)
        values, loss = np.empty((3, len(targets))), _FORMS[self._name].loss(flat.dtype != FLOAT64)
        kernels.scoring_tokens(loss)(flat, starts, vocabulary, as_indices(targets), counted, values)
        return values[:2], counted

    def check_values(self) -> None:
        name, form, size, shape = self._name, _FORMS[self._name], self._lines.length, self.columns[0].shape
        rule = f"must hold whole numbers from 0 to {size - 1}, or be left out by mask or ignore_index"
        for block in self._blocks(slice(0, len(self))):
            for token in block.start + np.flatnonzero(np.isnan(self.score(block)[0][0]))[:1]:
                one = slice(token, token + 1)
                target, line = flat_part(self.columns[0], one), self._lines.read(one)
                _require(target, in_range(target, size), "y_true", rule, token, shape)
                _require(line, form.good(line), name, form.rule, token * size, (*shape, size))
                raise ValueError(f"{name} is -inf throughout the vocabulary at {position(token, shape)}.")

    def layout(self) -> Layout:
        return Layout(f"a vocabulary of {self._lines.length}")


def _read_mask(values: ArrayLike, like: Column, like_name: str) -> Column | None:
    if values is None:
        return None
    mask = numbers(values, "mask")
    checks.require_same_shape(squeezed(like), like_name, squeezed(mask), "mask")
    return mask


def _per_token(values: ArrayLike, name: str, mask: ArrayLike) -> Column:
    """Numbers, or nulls where masked out: APIs give one for the first token, which has no context."""
    try:
        column = as_column(values, name)
    except ValueError:
        to_list = getattr(values, "tolist", None) or getattr(values, "to_list", getattr(values, "to_pylist", None))
        if mask is None or to_list is None:
            raise
        column = as_column(to_list(), name)
    if mask is not None and column.dtype == object:
        # A dataframe column may hold a whole sequence in each row.
        column = as_column([row.tolist() if isinstance(row, np.ndarray) else row for row in np.asarray(column)], name)
        flags: Any = _read_mask(mask, column, name)
        column = np.where(np.reshape(flags, column.shape) != 0, column, 0)
    return numbers(column, name)


def predicted_tokens(
    y_true: ArrayLike,
    logits: ArrayLike,
    probs: ArrayLike,
    log_probs: ArrayLike,
    mask: ArrayLike,
    ignore_index: int | None,
) -> Rows:
    """For `TokenSums`."""
    given = {name: each for name, each in zip(_FORMS, (logits, probs, log_probs), strict=True) if each is not None}
    if len(given) != 1:
        raise TypeError(f"Pass exactly one of logits, probs and log_probs; got {' and '.join(given) or 'none'}.")
    ((name, values),) = given.items()
    targets, lines = _per_token(y_true, "y_true", mask), Lines.of(values, name)
    shape = lines.column.shape
    targets = squeezed(targets) if len(shape) == 2 else targets
    checks.require_rows(targets, "y_true")
    checks.require_rows(lines.column, name)
    if shape[:-1] != targets.shape:
        raise ValueError(
            f"{name} must have the shape of y_true, {targets.shape}, and then an axis for the vocabulary; "
            f"its shape is {shape}."
        )
    return _Predicted(targets, lines, name, _read_mask(mask, targets, "y_true"), ignore_index)


def chosen_tokens(log_probs: ArrayLike, mask: ArrayLike) -> Rows:
    """For `TokenSums`."""
    column = _per_token(log_probs, "log_probs", mask)
    checks.require_rows(column, "log_probs")
    return _Chosen((column,), _read_mask(mask, column, "log_probs"))
