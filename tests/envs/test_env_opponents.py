"""Opponents in a batch, pools of them, and swapping them while a learner trains."""

from collections import Counter
from contextlib import closing

import numpy as np
import pytest

import kumite
from kumite.engine.registry import find_game
from kumite.envs.episodes import EpisodeSampler
from kumite.errors import UsageError

FLAT = kumite.WrappersSettings(flatten=True)


def settings(opponent, **more):
    return kumite.EnvironmentSettings(pixels=False, extras=["position"], opponent=opponent, **more)


@pytest.mark.medium
@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
def test_a_batched_pool_gives_what_single_environments_give(mode):
    chosen = settings(
        {"sensei": 2, "random": 1, "cpu:3": 1, "idle": 1}, max_episode_steps=150, delay=4
    )
    singles = [kumite.make("dojo", chosen, FLAT) for _ in range(4)]
    met, dice = set(), np.random.default_rng(0)
    with closing(kumite.make_vec("dojo", 4, chosen, FLAT, autoreset_mode=mode)) as envs:
        assert envs.compiled
        envs.reset(seed=10)
        for place, env in enumerate(singles):
            env.reset(seed=10 + place)
        ended = [False] * 4
        for _ in range(480):
            actions = dice.integers((9, 10), size=(4, 2))
            observations, _, _, _, infos = envs.step(actions)
            for place, env in enumerate(singles):
                if ended[place]:
                    (observation, info), ended[place] = env.reset(), False
                else:
                    observation, _, terminated, truncated, info = env.step(actions[place])
                    ended[place] = terminated or truncated
                if ended[place] and mode == "SameStep":
                    (observation, info), ended[place] = env.reset(), False
                assert infos["opponent"][place] == info["opponent"]
                assert all(
                    (observations[key][place] == part).all() for key, part in observation.items()
                )
                met.add(info["opponent"])
    assert len(met) >= 3
    for env in singles:
        env.close()


def test_a_pool_is_drawn_by_its_weights():
    sampler = EpisodeSampler.of(
        find_game("dojo").spec, settings({"idle": 3, "cpu": 0, "random": 1})
    )
    counts = Counter(map(sampler.place_in_pool, range(4000)))
    assert (counts[1], counts[0]) == (0, pytest.approx(3000, abs=100))


@pytest.mark.medium
@pytest.mark.parametrize("pool", [[], {"idle": 0}, {"idle": -1}, ["idle", "nobody"], ["human"]])
def test_a_pool_that_cannot_be_played_is_refused(pool):
    with pytest.raises(UsageError):
        kumite.make_vec("dojo", 2, settings(pool), workers=1)


@pytest.mark.medium
@pytest.mark.parametrize("first", ["idle", "brawler"])
def test_swapped_opponents_come_with_the_next_episode(first):
    chosen = settings(first, max_episode_steps=30, role="P1")
    with closing(kumite.make_vec("dojo", 2, chosen, FLAT, workers=1)) as envs:
        assert envs.compiled == (first == "idle")

        def places():
            return {int(envs.step(np.zeros((2, 2), int))[0]["P2_x"][0, 0]) for _ in range(31)}

        envs.reset(seed=1)
        envs.set_options({"opponent": "random" if first == "idle" else "idle"})
        assert [len(places()) > 2 for _ in range(3)] == [first != "idle", *[first == "idle"] * 2]
        with pytest.raises(UsageError, match="cannot join" if envs.compiled else "Unknown agent"):
            envs.set_options({"opponent": "search" if envs.compiled else "nobody"})
        places()
