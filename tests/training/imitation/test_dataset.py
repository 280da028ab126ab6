import json
from copy import deepcopy
from itertools import cycle

import numpy as np
import pytest
from support.boxing import install_boxing
from support.playing import Witness, play, runner_for, start_kumite, write_script

import kumite
from kumite.engine.pad import DOWN, RIGHT, button
from kumite.errors import KumiteError, UsageError
from kumite.matches.branch import RECORDED, BranchPoint
from kumite.matches.request import MatchRequest
from kumite.matches.runner import Runner
from kumite.training.imitation.choosing import ReplaySelection
from kumite.training.imitation.dataset import PIXELS, STATE_VIEW, write_dataset
from kumite.training.imitation.episodes import TrajectoryBuilder

WRAPPED = STATE_VIEW.changed(
    PIXELS
    | {"frame_shape": (40, 48, 1), "step_ratio": 4, "repeat_action": 2, "no_op_max": 5}
    | {"delay": 13, "stack_frames": 3, "add_last_action": True, "stack_actions": 4}
    | {"extras": (), "role_relative": False, "role": "P1", "mirror": True}
)
NESTED = STATE_VIEW.changed(
    {"stack_actions": 1, "flatten": False, "scale": False, "action_space": "discrete"}
)


class Watcher(Witness):
    def __init__(self):
        super().__init__(frames=True)
        self.decisions = []

    def on_decision(self, decision):
        self.decisions.append(deepcopy(decision))


def episodes_of(store, choice, settings=STATE_VIEW):
    import minari

    return list(minari.load_dataset(write_dataset(store, "test", choice, settings).id))


def step_of(observations, step):
    if isinstance(observations, dict):
        return {key: step_of(part, step) for key, part in observations.items()}
    return observations[step]


def taken_over(store, spans, pad=lambda: DOWN, **request):
    hands = {}
    for start, stop in spans:
        hands[start - 1] = lambda runner: runner.take_seat(0, pad)
        hands[stop - 1] = lambda runner: runner.give_back(0)
    runner = runner_for("brawler", "idle", store, None, Witness(at=hands), **request)
    runner.speed = 1000
    return runner.run()


@pytest.mark.medium
@pytest.mark.parametrize(
    ("game", "settings", "frames"),
    [
        ("dojo", STATE_VIEW, None),
        ("dojo", NESTED, None),
        ("dojo", WRAPPED, 2000),
        ("boxing", WRAPPED, 500),
    ],
)
def test_a_dataset_holds_what_the_live_agent_saw_and_did(tmp_path, store, game, settings, frames):
    if game == "boxing":
        install_boxing()
    action = "randrange(18)" if settings is NESTED else "randrange(9), randrange(2)"
    code = f"from random import *\nVIEW = {settings.to_json()}\nact = lambda seen: ({action})"
    players, watcher = [str(write_script(tmp_path, code)), "cpu:1"], Watcher()
    request = MatchRequest(players[:: -1 if game == "dojo" else 1], game, 3, max_frames=frames)
    Runner(request, [watcher], store).run()
    (episode,) = episodes_of(store, ReplaySelection("BOT"), settings)
    assert len(watcher.decisions) - 1 <= len(episode) > 40
    for step, live in enumerate(watcher.decisions[: len(episode)]):
        np.testing.assert_equal(step_of(episode.observations, step), live.observation)
        assert tuple(np.ravel(episode.actions[step])) == live.action
    assert episode.terminations.sum() == episode.terminations[-1] == (frames is None)
    assert episode.truncations.sum() == (frames is not None)


def test_a_dataset_holds_an_environments_rewards_and_recovers_it(store):
    import minari

    play("random", "idle", store, max_frames=200)
    written = write_dataset(store, "first", ReplaySelection("random"), STATE_VIEW.changed(PIXELS))
    dataset = minari.load_dataset(written.id)
    env = dataset.recover_environment(
        episode_recording_settings=kumite.RecordingSettings(store=True), opponent="cpu:8"
    )
    assert (env.observation_space, env.action_space) == (
        dataset.observation_space,
        dataset.action_space,
    )
    env.reset(seed=1)
    env.action_space.seed(1)
    steps = [env.step((0, 0))]
    while not steps[-1][2]:
        steps.append(env.step(env.action_space.sample()))
    env.close()
    agent = next(each.name for each in store.record(2).players if each.kind != "cpu")
    (episode,) = episodes_of(store, ReplaySelection(agent, (2,)), STATE_VIEW.changed(PIXELS))
    assert episode.rewards.tolist() == [step[1] for step in steps] and episode.rewards.any()
    np.testing.assert_equal(step_of(episode.observations, -1), steps[-1][0])


def test_a_takeover_is_the_persons_play_and_not_the_agents(store):
    taken_over(store, [(160, 223), (303, 400)], max_frames=500)

    def spans(choice):
        return [tuple(each.infos["frame"][[0, -1]]) for each in episodes_of(store, choice)]

    assert (
        spans(ReplaySelection())
        == spans(ReplaySelection(takeovers=True))
        == [(160, 220), (304, 400)]
    )
    assert spans(ReplaySelection("brawler")) == [(100, 160), (226, 298), (400, 496)]
    assert spans(ReplaySelection("", (1,))) == [(100, 496)] * 2
    assert {tuple(a) for e in episodes_of(store, ReplaySelection()) for a in e.actions} == {(7, 0)}


def test_every_one_frame_press_of_a_person_is_in_the_dataset_at_any_shift(store):
    runner = runner_for("human", "idle", store, max_frames=500)
    runner.take_seat(0, cycle([RIGHT] * 16 + [RIGHT | button(2)]).__next__)
    runner.speed = 1000
    presses = (store.replay(runner.run().id).rows["pad"][100:496, 0] > RIGHT).sum()
    (episode,) = episodes_of(store, ReplaySelection())
    assert (episode.actions[:, 1] == 3).sum() == presses > 20
    (part,) = ReplaySelection().parts(store)
    (shifted,) = TrajectoryBuilder(STATE_VIEW).shifted(part, 2)
    assert shifted.frames[:2] == [102, 108] and shifted.actions.count((5, 3)) >= presses - 1
    with pytest.raises(UsageError, match="no play by a person who took an agent's seat"):
        episodes_of(store, ReplaySelection(takeovers=True))


def test_a_branch_gives_only_its_own_frames(store):
    original = store.replay(play("random", "cpu:3", store).id)
    request = MatchRequest.branching(BranchPoint(original, 333), (RECORDED, "sentinel"))
    Runner(request, [], store).run()
    assert episodes_of(store, ReplaySelection("sentinel"))[0].infos["frame"][0] == 333


def test_a_name_gets_its_next_version_and_a_failure_leaves_nothing(store, datasets):
    import minari

    play("random", "cpu:3", store, max_frames=200)
    play("random", "cpu:3", store, max_frames=200)
    for _ in range(2):
        write_dataset(store, "Zoë", ReplaySelection("cpu:3"), STATE_VIEW)

    def cancel(stage, fraction):
        if fraction:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        write_dataset(store, "cancelled", ReplaySelection("random"), STATE_VIEW, cancel)
    assert sorted(path.name for path in (datasets / "kumite").iterdir()) == ["Zoë-v0", "Zoë-v1"]
    assert list(minari.list_local_datasets()) == ["kumite/Zoë-v0", "kumite/Zoë-v1"]


@pytest.mark.parametrize(
    ("name", "choice", "changes", "words"),
    [
        ("../up", ReplaySelection("random"), {}, "letters, digits"),
        ("a", ReplaySelection(), {}, "Play a few matches"),
        ("a", ReplaySelection("rand"), {}, "no play by rand"),
        ("a", ReplaySelection("random", game="boxing"), {}, "no play by random in boxing"),
        ("a", ReplaySelection("", (7,)), {}, "7"),
        ("a", ReplaySelection("random"), {"plain": True, "scale": False}, "plain=False"),
    ],
)
def test_a_wrong_choice_is_explained(store, name, choice, changes, words):
    play("random", "idle", store, max_frames=200)
    with pytest.raises(KumiteError, match=words):
        write_dataset(store, name, choice, STATE_VIEW.changed(changes))


def test_a_damaged_replay_does_not_spoil_the_rest(store):
    for _ in range(2):
        play("random", "idle", store, max_frames=200)
    with store.file.writing() as database:
        database.execute("UPDATE chunks SET rows = x'00' WHERE match_id = 2")
    written = write_dataset(store, "rest", ReplaySelection("random"), STATE_VIEW)
    assert (written.replays, list(written.left_out)) == ([1], [2])


@pytest.mark.medium
def test_the_command(store):
    import minari

    play("brawler", "sentinel", store, max_frames=400)
    view = ("--view", "action_space=discrete", "--view", "Scale = False")
    command = start_kumite("replay", "dataset", "both", 1, "--pixels", *view, "--json")
    written = json.loads(command.communicate()[0])
    assert (written["id"], written["episodes"], written["steps"]) == ("kumite/both-v0", 2, 100)
    dataset = minari.load_dataset(written["id"])
    assert dataset[0].observations["frame"].shape == (51, 84, 84, 1)
    assert dataset.storage.metadata["kumite"]["view"]["scale"] is False
    refused = start_kumite("replay", "dataset", "both", "--view", "dely=3")
    assert "Did you mean 'delay'" in refused.communicate()[1] and refused.returncode == 2
