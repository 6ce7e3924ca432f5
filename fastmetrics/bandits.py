"""Regret: how much more reward a rival would have earned than the actions that were taken."""

from collections.abc import Callable
from typing import Literal, NamedTuple

import numpy as np

from ._inputs import checks
from ._inputs.columns import FLOAT64, ArrayLike, Column, floats, frozen, numbers, vector
from ._kernels import regrets
from ._rows.base import CHUNK_VALUES
from ._rows.indices import as_indices, in_range
from ._runtime.jit import Compiled
from ._runtime.limits import allocate
from ._runtime.threads import for_each, spans

Array = np.ndarray
Rival = Literal["best_arm", "best_per_round"]

_MOST_ROUNDS = 1 << 16  # summed in one go, so that rounding does not pile up


class _Game(NamedTuple):
    """Played a chunk of rounds at a time. The total and the curve use the same chunks, so they agree to the bit."""

    kernel: Compiled  # from `regrets`
    payoffs: Callable[[slice], Array]  # the kernel's first argument for some rounds
    name: str
    values: Column  # the rewards or the means, with the arms last
    actions: Column
    rivals: int

    def _chunks(self) -> list[slice]:
        per_round = self.values.shape[1] if self.values.ndim == 2 else 1
        return spans(len(self.actions), min(max(CHUNK_VALUES // per_round, 1), _MOST_ROUNDS))

    def _play(self, rounds: slice, earlier: Array, curve: Array | None) -> Array:
        leads = np.zeros(self.rivals)
        if not self.kernel(self.payoffs(rounds), as_indices(self.actions[rounds]), earlier, leads, curve):
            arms = self.values.shape[-1]
            checks.require(self.actions, "actions", lambda a: in_range(a, arms), f"must name arms from 0 to {arms - 1}")
            checks.require_finite(self.values, self.name)
            raise ValueError(f"{self.name} is so large that the regret overflows float64. Rescale it.")
        return leads

    def total(self) -> float:
        leads = np.zeros(self.rivals)
        for_each(lambda rounds: self._play(rounds, leads, None), self._chunks(), leads.__iadd__)
        return float(leads.max())

    def curve(self) -> Array:
        curve = allocate((len(self.actions),), FLOAT64, what="A regret curve", way_out="Ask for the total instead.")
        leads = np.zeros(self.rivals)
        for rounds in self._chunks():
            leads += self._play(rounds, leads, curve[rounds])
        return curve


def _read_actions(actions: ArrayLike) -> Column:
    column = vector(actions, "actions")
    checks.require_rows(column, "actions")
    return column


def _realised(rewards: ArrayLike, actions: ArrayLike, against: Rival) -> _Game:
    checks.choice(against, "against", ("best_arm", "best_per_round"))
    table, played = numbers(rewards, "rewards"), _read_actions(actions)
    if table.ndim != 2:
        raise ValueError(
            f"rewards must have shape (rounds, arms), with what every arm would have paid; its shape is {table.shape}. "
            "The rewards received do not determine regret; with each arm's mean, use pseudo_regret."
        )
    checks.require_rows(table, "rewards")
    checks.require_same_length(table, "rewards", played, "actions")
    kernel, rivals = (
        (regrets.lead_of_each_arm, table.shape[1]) if against == "best_arm" else (regrets.lead_of_round_winner, 1)
    )
    return _Game(kernel, lambda rounds: floats(table[rounds]), "rewards", table, played, rivals)


def _expected(means: ArrayLike, actions: ArrayLike) -> _Game:
    values = np.asarray(vector(means, "means"), FLOAT64)
    checks.require_rows(values, "means")
    checks.require_finite(values, "means")
    with np.errstate(over="ignore"):  # the kernel notices
        gaps = frozen(values.max() - values)
    return _Game(regrets.lead_of_best_mean, lambda _: gaps, "means", values, _read_actions(actions), 1)


def regret(rewards: ArrayLike, actions: ArrayLike, *, against: Rival = "best_arm") -> float:
    """The total reward of a rival with hindsight, less that of the actions taken.

    Parameters
    ----------
    rewards : array-like of shape (rounds, arms)
        What every arm would have paid in every round. For losses, pass their negatives.
    actions : array-like of shape (rounds,)
        The arm played in each round, numbered from 0.
    against : {"best_arm", "best_per_round"}, default "best_arm"
        The rival keeps to the one arm with the highest total, or plays the best arm of each round.

    Returns
    -------
    float
        Against the best arm it can be negative, since switching can beat every fixed arm.

    Examples
    --------
    >>> import fastmetrics as fm
    >>> rewards = [[1, 0], [0, 1], [1, 0]]
    >>> fm.regret(rewards, [1, 1, 1]), fm.regret(rewards, [1, 1, 1], against="best_per_round")
    (1.0, 2.0)
    """
    return _realised(rewards, actions, against).total()


def regret_curve(rewards: ArrayLike, actions: ArrayLike, *, against: Rival = "best_arm") -> Array:
    """`regret` after each round. The best arm is the best so far, so it may change along the curve.

    Parameters
    ----------
    rewards, actions, against
        As for `regret`.

    Returns
    -------
    ndarray of shape (rounds,)
        Entry t is the regret of the first t + 1 rounds.

    Examples
    --------
    >>> import fastmetrics as fm
    >>> fm.regret_curve([[1, 0], [0, 1], [1, 0]], [1, 1, 1])
    array([1., 0., 1.])
    """
    return _realised(rewards, actions, against).curve()


def pseudo_regret(means: ArrayLike, actions: ArrayLike) -> float:
    """The sum over rounds of how far the played arm's mean falls short of the best mean. It is free of luck.

    Parameters
    ----------
    means : array-like of shape (arms,)
        Each arm's expected reward.
    actions : array-like of shape (rounds,)
        The arm played in each round, numbered from 0.

    Returns
    -------
    float

    Examples
    --------
    >>> import fastmetrics as fm
    >>> fm.pseudo_regret([0.25, 0.75], [0, 1, 0])
    1.0
    """
    return _expected(means, actions).total()


def pseudo_regret_curve(means: ArrayLike, actions: ArrayLike) -> Array:
    """`pseudo_regret` after each round. It flattens as a policy learns.

    Parameters
    ----------
    means, actions
        As for `pseudo_regret`.

    Returns
    -------
    ndarray of shape (rounds,)
        Entry t is the pseudo-regret of the first t + 1 rounds.

    Examples
    --------
    >>> import fastmetrics as fm
    >>> fm.pseudo_regret_curve([0.25, 0.75], [0, 1, 0])
    array([0.5, 0.5, 1. ])
    """
    return _expected(means, actions).curve()
