"""Action masks, macro actions and the mirrored view."""

from contextlib import closing

import numpy as np
import pytest
from support.boxing import install_boxing

import kumite
from kumite.engine.batch import BatchConfig, EpisodeSetup, SlotCommand
from kumite.engine.registry import find_game, open_game
from kumite.engine.setup import SeatSetup, Setup
from kumite.engine.view import ViewSettings
from kumite.engine.view.macros import specials_of
from kumite.errors import UsageError

ALL = {"macro_actions": True, "action_masks": True, "face_right": True, "flatten": True}


def settings(**more):
    return kumite.EnvironmentSettings(pixels=False, extras=["position", "move"], **more)


@pytest.mark.parametrize("both_seats", [False, True])
def test_the_compiled_path_gives_what_a_view_gives(both_seats):
    chosen = settings(delay=(3, 8)) if both_seats else settings(opponent="cpu:5", delay=4)
    wrappers, dice = kumite.WrappersSettings(**ALL, add_last_action=True), np.random.default_rng(0)
    single = (kumite.parallel_env if both_seats else kumite.make)("dojo", chosen, wrappers)
    with closing(
        kumite.make_vec("dojo", 1 + both_seats, chosen, wrappers, both_seats=both_seats)
    ) as envs:
        assert envs.compiled
        envs.reset(seed=2), single.reset(seed=2)
        for _ in range(500):
            actions = dice.integers(envs.single_action_space.nvec, size=(envs.num_envs, 2))
            batch, _, ended, *_ = envs.step(actions)
            seen = single.step(
                dict(zip(single.agents, actions, strict=True)) if both_seats else actions[0]
            )[0]
            for slot, observation in enumerate(seen.values() if both_seats else [seen]):
                assert all((batch[key][slot] == part).all() for key, part in observation.items())
            if ended.any():
                break
    single.close()


@pytest.mark.parametrize("role", ["P1", "P2"])
def test_each_special_is_one_action(role):
    wrappers = kumite.WrappersSettings(**ALL, role_relative=True)
    spec = find_game("dojo").spec
    for character in spec.characters:
        chosen = settings(opponent="idle", characters=character.name, role=role)
        with kumite.make("dojo", chosen, wrappers) as env:
            moves = set()
            for slot, special in enumerate(specials_of(character)):
                allowed = env.reset(seed=0)[0]["action_mask"][19 + slot]
                move = env.step((0, f"special_{slot + 1}"))[0]["own_move"]
                assert allowed == (special.role != "super")
                assert not allowed or move > spec.field("move").labels.index("smash")
                moves.add(move)
            assert len(moves) >= len(specials_of(character)) - 1


def test_facing_right_makes_both_seats_the_same():
    wrappers = kumite.WrappersSettings(face_right=True, role_relative=True, flatten=True)
    same = {"opponent": "idle", "characters": "Ren", "opponent_characters": "Gorm"}
    with (
        kumite.make("dojo", settings(role="P1", **same), wrappers) as left,
        kumite.make("dojo", settings(role="P2", **same), wrappers) as right,
    ):
        # Each seat's distance from the middle is drawn, so this looks for a seed that is fair.
        assert any(
            left.reset(seed=n)[0]["own_x"] == right.reset(seed=n)[0]["own_x"] for n in range(999)
        )
        for action in np.random.default_rng(1).integers((9, 10), size=(150, 2)):
            one, other = left.step(action)[0], right.step(action)[0]
            assert all(np.array_equal(one[key], other[key]) for key in one) and not one["own_side"]


def test_a_masked_attack_would_have_changed_nothing():
    chosen, wrappers = settings(opponent="cpu:8"), kumite.WrappersSettings(action_masks=True)
    tried = 0
    with kumite.make("dojo", chosen, wrappers) as env:
        observation, ended = env.reset(seed=3)[0], False
        while not ended:
            if not observation["action_mask"][10:].all():
                before, futures = env.unwrapped.snapshot(), []
                for attack in (0, 1 + tried % 9):
                    for action in [(0, attack), *[(0, 0)] * 8]:
                        seen, _, over, *_ = env.step(action)
                        if over:
                            break
                    futures.append(str(seen))
                    env.unwrapped.restore(before)
                assert futures[0] == futures[1]
                tried += 1
            observation, _, ended, *_ = env.step((0, 0))
    assert tried > 5


@pytest.mark.parametrize("name", ["macro_actions", "action_masks"])
def test_a_game_that_cannot_offer_one_refuses_it(name):
    install_boxing()
    with pytest.raises(UsageError, match=f"Set {name}=False"):
        kumite.make("boxing", wrappers_settings=kumite.WrappersSettings(**{name: True}))


def test_a_batch_goes_on_from_a_snapshot_and_can_be_taken_back_and_reseeded():
    setup = Setup(4, (SeatSetup(), SeatSetup(cpu=6)))
    with (
        open_game("dojo") as game,
        closing(
            find_game("dojo").batch(BatchConfig(1, 1, ViewSettings(frame_shape=None)))
        ) as batch,
    ):

        def run(command, steps=1):
            for _ in range(steps):
                batch.run(np.array([command], np.int8), np.zeros((1, 2), np.int64))
            return batch.present()[0]

        game.reset(setup)
        game.advance((0, 0), 600), game.advance((0, 0), 30)
        batch.set_episodes([[EpisodeSetup(Setup(), 1)]])
        batch.start_from(0, game.save(), 0)
        assert run(SlotCommand.RESET) == game.state()
        saved = batch.save()
        usual = run(SlotCommand.STEP, 40)
        batch.load(saved, np.array([0]))
        assert run(SlotCommand.STEP, 40) == usual
        batch.load(saved, np.array([0]))
        batch.reseed(0, 9), game.reseed(9)
        assert usual != run(SlotCommand.STEP, 40) == game.advance((0, 0), 240)[-1]
