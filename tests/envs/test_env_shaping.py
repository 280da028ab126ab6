"""A shaping function gives the same rewards, however many matches it is called for."""

import math

import numpy as np
import pytest

import kumite
from kumite.engine.registry import find_game
from kumite.envs.sessions.batched_numbers import is_pure
from kumite.envs.sessions.shaping import Shaping

WEIGHT = 0.01


def gap(state):
    return abs(state["own"]["x"] - state["opp"]["x"])


def careful(before, after):
    try:
        return max(after["own"]["x"], 0) + after["timer"]
    except TypeError:
        return after["timer"]


ARITHMETIC = {
    "helper": lambda b, a: WEIGHT * (gap(b) - gap(a)),
    "truths add up": lambda b, a: (a["own"]["health"] > 100) + (a["opp"]["health"] > 100),
    "truths subtract": lambda b, a: (a["own"]["x"] > 0) - (b["opp"]["x"] > 0) * 3,
    "large": lambda b, a: a["own"]["health"] ** 12 % 7 + 2 ** -a["timer"],
    "reflected": lambda b, a: 1000 // a["timer"] + (1 << a["stage"]) - (7 - a["own"]["x"]) / 3,
    "sum": lambda b, a: sum(a[who]["health"] > 50 for who in ("own", "opp")),
}
OTHERS = {
    "constant": lambda b, a: 1,
    "if": lambda b, a: 1 if a["own"]["x"] > 0 else -1,
    "table": lambda b, a: {0: 5, 1: 7}[a["own"]["side"]],
    "reduction": lambda b, a: a["timer"] + np.max([a["own"]["x"], a["opp"]["x"]]),
    "mean": lambda b, a: a["own"]["x"] - np.mean(a["own"]["x"]),
    "narrow": lambda b, a: np.float32(0.1) * a["own"]["x"],
    "math": lambda b, a: math.tanh(gap(a) / 100),
    "type": lambda b, a: a["timer"] * isinstance(a["timer"], int),
    "caught": careful,
}


@pytest.mark.parametrize("name", [*ARITHMETIC, *OTHERS])
def test_a_vector_environment_gives_the_rewards_of_single_ones(name):
    function = (ARITHMETIC | OTHERS)[name]
    settings = kumite.EnvironmentSettings(pixels=False, difficulty=8)
    arguments = settings, kumite.WrappersSettings(reward_shaping=function)
    envs = kumite.make_vec("dojo", 3, *arguments, workers=1)
    singles = [kumite.make("dojo", *arguments, rank=rank) for rank in range(3)]
    for env in (envs, *singles):
        env.reset(seed=0)
    for _ in range(40):
        assert envs.step([[5, 1]] * 3)[1].tolist() == [env.step([5, 1])[1] for env in singles]
    assert envs.compiled and envs._shaping._is_batchable == (name in ARITHMETIC)
    for env in (envs, *singles):
        env.close()


def test_a_function_with_a_state_is_called_once_for_each_match():
    calls, seen = 0, []

    def counting(before, after):
        nonlocal calls
        calls += 1
        return after["timer"] + calls

    spec = find_game("dojo").spec
    rows, seats = np.zeros(3, spec.row_type), np.zeros(3, int)
    assert Shaping(spec, counting).bonuses(rows, rows, seats) == [1, 2, 3]
    assert not is_pure(lambda before, after: seen.append(after) or 0)


def test_a_division_by_zero_is_an_error_there_too():
    spec = find_game("dojo").spec
    rows = np.zeros(2, spec.row_type)
    with pytest.raises(ZeroDivisionError):
        Shaping(spec, lambda b, a: 1 / a["timer"]).bonuses(rows, rows, np.zeros(2, int))
