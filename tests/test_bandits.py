import numpy as np
import pandas as pd
import polars as pl
import pytest

import fastmetrics as fm

RIVALS = ["best_arm", "best_per_round"]


def expected_curve(rewards, actions, against):
    rewards = np.asarray(rewards, np.longdouble)
    rival = rewards.cumsum(0).max(1) if against == "best_arm" else rewards.max(1).cumsum()
    return (rival - rewards[np.arange(len(rewards)), actions].cumsum()).astype(float)


def test_the_two_rivals_differ():
    assert fm.regret([[1, 0], [0, 1]], [0, 0]) == 0.0
    assert fm.regret([[1, 0], [0, 1]], [0, 0], against="best_per_round") == 1.0
    assert fm.regret([[1, 0], [0, 1]], [0, 1]) == -1.0


@pytest.mark.parametrize("against", RIVALS)
@pytest.mark.parametrize("shape", [(1, 1), (50, 3), (150_000, 2), (9000, 67)])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_regret(rng, threads, against, shape, dtype):
    rewards, actions = rng.normal(size=shape).astype(dtype), rng.integers(shape[1], size=shape[0])
    curve = fm.regret_curve(rewards, actions, against=against)
    np.testing.assert_allclose(curve, expected_curve(rewards, actions, against), rtol=1e-12, atol=1e-10)
    for count in (1, 3):
        threads(count)
        assert fm.regret(rewards, actions, against=against) == curve[-1]


def test_pseudo_regret(rng, threads):
    means, actions = rng.random(7), rng.integers(7, size=200_000)
    curve = fm.pseudo_regret_curve(means, actions)
    np.testing.assert_allclose(curve, np.cumsum(means.max() - means[actions]), rtol=1e-11)
    for count in (1, 3):
        threads(count)
        assert fm.pseudo_regret(means, actions) == curve[-1]


@pytest.mark.parametrize("against", RIVALS)
def test_large_rewards_do_not_cancel(against):
    assert fm.regret(np.tile([1e15, 1e15 + 0.25], (1000, 1)), np.zeros(1000), against=against) == 250.0


@pytest.mark.parametrize("against", RIVALS)
@pytest.mark.parametrize(
    "hold", [np.uint8, np.float16, np.asfortranarray, np.ndarray.tolist, pd.DataFrame, pl.DataFrame, np.bool_]
)
def test_any_container(rng, against, hold):
    rewards, actions = rng.integers(2, size=(3000, 2)), rng.integers(2, size=3000)
    assert fm.regret(hold(rewards), hold(actions), against=against) == expected_curve(rewards, actions, against)[-1]


def ucb1(rewards):
    rounds, arms = rewards.shape
    pulls, earned, actions = np.zeros(arms), np.zeros(arms), np.empty(rounds, int)
    for t in range(rounds):
        actions[t] = arm = t if t < arms else np.argmax(earned / pulls + np.sqrt(2 * np.log(t) / pulls))
        pulls[arm] += 1
        earned[arm] += rewards[t, arm]
    return actions


def test_ucb1_is_logarithmic_and_uniform_play_linear(rng):
    means, rounds = np.array([0.8, 0.5, 0.2]), np.arange(1, 10_001)
    gaps = means[0] - means[1:]
    bound = 8 * np.log(rounds) * (1 / gaps).sum() + (1 + np.pi**2 / 3) * gaps.sum()
    assert (fm.pseudo_regret_curve(means, ucb1(rng.random((len(rounds), 3)) < means)) <= bound).all()
    uniform = fm.pseudo_regret_curve(means, rng.integers(3, size=len(rounds)))
    np.testing.assert_allclose(uniform[2000:], gaps.sum() / 3 * rounds[2000:], rtol=0.1)
    assert uniform[-1] > 5 * bound[-1]


@pytest.mark.parametrize("against", RIVALS)
@pytest.mark.parametrize("function", [fm.regret, fm.regret_curve])
@pytest.mark.parametrize(
    ("rewards", "actions", "message"),
    [
        ([1.0, 0.0, 1.0], [0, 1, 0], r"rewards must have shape \(rounds, arms\)"),
        ([[1, 0]] * 2, [0, 2], "actions must name arms from 0 to 1, but has 2 at position 1"),
        ([[1, 0]], [-1], "actions must name arms"),
        ([[1, 0]], [0.5], "actions must name arms"),
        ([[1, 0]], [np.nan], "actions must name arms.* NaN"),
        ([[1, 0]], [0, 0], "equally long"),
        ([[1, np.nan]], [0], r"rewards must be finite, but has NaN at position \(0, 1\)"),
        ([[1, -np.inf]], [0], "rewards must be finite"),
        ([[-1e308, 1e308]], [0], "overflows"),
        ([[]], [0], "rewards is empty"),
        (np.empty((0, 2)), [], "empty"),
    ],
)
def test_bad_rewards_or_actions(function, against, rewards, actions, message):
    with pytest.raises(ValueError, match=message):
        function(rewards, actions, against=against)


def test_other_bad_input():
    with pytest.raises(ValueError, match="against must be one of"):
        fm.regret([[1]], [0], against="best")
    with pytest.raises(ValueError, match="means must be finite"):
        fm.pseudo_regret([0.1, np.nan], [0])
    with pytest.raises(ValueError, match="means must hold one number per row"):
        fm.pseudo_regret([[0.1, 0.2]], [0])
    with pytest.raises(ValueError, match="from 0 to 1, but has 2 at position 99999"):
        fm.pseudo_regret_curve([0.1, 0.2], [0] * 99_999 + [2])
