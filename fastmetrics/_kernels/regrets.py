"""How far each rival gets ahead of the player over some rounds.

A kernel adds that to `leads`, which has an entry per rival and starts at zero. Summing differences, not rewards,
avoids cancellation. A `curve` gets the best rival's lead after each round, counting those from `earlier` rounds.
Each kernel returns whether the actions name arms and all it saw is finite.
"""

import numpy as np

from .._runtime.jit import helper, kernel
from .weights import Array


@helper
def _all_finite(values: Array) -> bool:
    finite = True
    for i in range(len(values)):
        finite &= abs(values[i]) < np.inf
    return finite


@kernel
def lead_of_each_arm(rewards: Array, actions: Array, earlier: Array, leads: Array, curve: Array | None) -> bool:
    for t in range(len(actions)):
        row, action = rewards[t], np.uint64(actions[t])
        if action >= np.uint64(len(row)):
            return False
        earned, best = np.float64(row[action]), -np.inf
        for arm in range(len(row)):
            leads[arm] += row[arm] - earned
        if curve is not None:
            for arm in range(len(row)):
                lead = earlier[arm] + leads[arm]
                best = lead if lead > best else best
            curve[t] = best
    return _all_finite(leads)


@kernel
def lead_of_round_winner(rewards: Array, actions: Array, earlier: Array, leads: Array, curve: Array | None) -> bool:
    lead, before, finite = 0.0, earlier[0], _all_finite(rewards.reshape(-1))
    for t in range(len(actions)):
        row, action = rewards[t], np.uint64(actions[t])
        if action >= np.uint64(len(row)):
            return False
        best = row[0]
        for arm in range(len(row)):
            best = row[arm] if row[arm] > best else best
        lead += np.float64(best) - np.float64(row[action])
        if curve is not None:
            curve[t] = before + lead
    leads[0] = lead
    return finite and lead < np.inf


@kernel
def lead_of_best_mean(gaps: Array, actions: Array, earlier: Array, leads: Array, curve: Array | None) -> bool:
    """`gaps` holds how far each arm's mean falls short of the best."""
    lead, before = 0.0, earlier[0]
    for t in range(len(actions)):
        action = np.uint64(actions[t])
        if action >= np.uint64(len(gaps)):
            return False
        lead += gaps[action]
        if curve is not None:
            curve[t] = before + lead
    leads[0] = lead
    return lead < np.inf
