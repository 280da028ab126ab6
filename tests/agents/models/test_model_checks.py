"""Files that are not models, models that play like none, stand-ins, and `load_agent`."""

import io
import pickle
import zipfile

import numpy as np
import onnx
import pytest
from support.agents import agent_folder, linear_policy
from support.playing import Witness, play, write_script

import kumite
from kumite.agents.library import adding
from kumite.agents.models.stand_in import StandIn
from kumite.engine.registry import find_game
from kumite.engine.remote.diambra import STOCK_IDS
from kumite.engine.view import View, ViewSettings
from kumite.engine.view.spaces import observation_space
from kumite.errors import AgentError, KumiteError, UsageError
from kumite.matches.agent_check import AgentCheck

POINTER = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'0' * 64}\nsize 9\n".encode()
TIMER = {"frame_shape": False, "flatten": True, "filter_keys": ["timer"]}


def zipped(*names):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for name in names:
            archive.writestr(name, "x" * 100)
    return file.getvalue()


@pytest.mark.parametrize("name", ["model.zip", "model.onnx"])
@pytest.mark.parametrize(
    ("content", "words"),
    [
        (POINTER, "Git LFS pointer.*git lfs pull"),
        (b"\n<!DOCTYPE html><html>", "web page.*raw"),
        (b"404: Not Found", "error message"),
        (b"", "empty"),
        (pickle.dumps({}), "pickle.*model.save"),
        (zipped("net/data.pkl"), "PyTorch checkpoint.*export_agent"),
        (zipped("data", "policy.pth")[:150], "cut off.*again"),
        (zipped("model/data", "model/policy.pth"), "inside a folder"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_is_named_for_what_it_is(tmp_path, name, content, words):
    (path := tmp_path / name).write_bytes(content)
    (tmp_path / "model.yaml").write_text("settings: {}")
    with pytest.raises(KumiteError, match=words):
        adding.add(str(path), {})
    with pytest.raises(AgentError, match=words):
        play(path, "idle")


def test_a_model_under_the_other_suffix_or_cut_off_is_named(tmp_path):
    whole = linear_policy(tmp_path / "p.onnx", np.ones((1, 19)), np.ones(19)).read_bytes()
    for name, content, words in [
        ("p.zip", whole, "Rename it to p.onnx"),
        ("p.onnx", zipped("data"), "Rename it to p.zip"),
        ("p.onnx", whole[:-30], "cut off"),
        ("p.pt", zipped("p/data.pkl"), "export_agent"),
        ("p.kumite-agent", POINTER, "git lfs pull"),
    ]:
        (tmp_path / name).write_bytes(content)
        with pytest.raises(KumiteError, match=words):
            adding.add(str(tmp_path / name), {})


def test_a_script_that_cannot_load_its_weights_is_told_of_the_pointer(tmp_path):
    code = "import numpy\nnumpy.load('weights.npy')\ndef act(o): return 0, 0"
    (agent_folder(tmp_path / "a", code) / "weights.npy").write_bytes(POINTER)
    with pytest.raises(AgentError, match=r"weights\.npy is a Git LFS pointer"):
        play(tmp_path / "a", "idle")


@pytest.mark.parametrize(
    ("logits", "words"),
    [
        ([0] * 19, "each action is about as likely"),
        ([3, 3] + [0] * 17, "the same whatever it sees"),
        ([99] + [0] * 17 + [99], "never changed its action"),
    ],
)
def test_agent_test_warns_of_a_model_that_does_not_look(tmp_path, logits, words):
    policy = linear_policy(tmp_path / "p.onnx", np.zeros((1, 19)), logits, TIMER)
    found = AgentCheck(str(policy)).run()
    assert words in dict(found.facts())["Warning"] and not found.problem


@pytest.mark.parametrize("agent", ["sensei", "student", "brawler", "random"])
def test_agent_test_takes_only_random_for_random(agent):
    assert bool(AgentCheck(agent).run().warning) == (agent == "random")


@pytest.mark.parametrize("game_id", STOCK_IDS)
def test_a_stand_in_gives_the_spaces_of_the_game(game_id):
    view = ViewSettings(
        action_space="discrete", add_last_action=True, stack_actions=2, scale=True, role="P2"
    )
    entry = find_game("dojo")
    stand_in = StandIn(entry.spec, game_id, view)
    with kumite.make("dojo") as env:
        env.reset(seed=0)
        seat = View(entry.spec, stand_in.settings, 1)
        game = env.session._game
        seat.start(game.state(), game)
        for (action,) in stand_in.layout.actions.pads:
            seen = stand_in.observation(seat.observe())
            assert seen in observation_space(stand_in.layout.entries)
            assert bool(seat.act(stand_in.action(action))) == bool(action)
            past = stand_in.observation(seat.observe())["action"].reshape(2, -1)
            assert past.argmax(axis=1).tolist() == [max(action - 1, 0), action]


def test_an_onnx_model_sees_its_own_games_health_through_a_stand_in(tmp_path):
    view = TIMER | {"filter_keys": ["own_health"], "role_relative": True}
    policy = linear_policy(tmp_path / "p.onnx", np.zeros((1, 19)), [99] + [0] * 18, view)
    agent = agent_folder(tmp_path, model="p.onnx", stand_in=True)
    with pytest.raises(AgentError, match="which game the model was trained on"):
        play(agent, "idle")
    model = onnx.load(policy)
    model.metadata_props.add(key="kumite.game", value="sfiii3n")
    onnx.save(model, policy)
    play("brawler", agent, witness=(witness := Witness(frames=True)), max_frames=900)
    healths = [each.report.value for each in witness.decisions if each.seat == 1 and each.report]
    assert healths[0] == 160 and min(healths) < 160  # its value is the sum of its inputs


@pytest.mark.parametrize("spec", ["brawler", "random", "idle", "student"])
def test_a_loaded_agent_plays_a_batch_and_a_lone_observation_by_its_seed(spec):
    runs = []
    for _ in range(2):
        with kumite.load_agent(spec, seed=3) as agent:
            envs = kumite.make_vec(agent.game, 3, agent.env_settings, agent.wrappers_settings)
            seen, run = envs.reset(seed=0)[0], []
            for _ in range(20):
                run.append(agent(seen).tolist())
                seen = envs.step(np.array(run[-1]))[0]
            envs.close()
            with kumite.make(agent.game, agent.env_settings, agent.wrappers_settings) as env:
                agent.reset()
                assert agent(env.reset(seed=0)[0]) in env.action_space
        runs.append(run)
    assert runs[0] == runs[1] and np.any(runs) == (spec != "idle")


def test_a_loaded_script_has_a_memory_for_each_match_and_sees_names(tmp_path):
    code = """
        calls = []
        def act(seen):
            calls.append(seen)
            return len(calls), "none" if seen["own"]["character"] == "Gorm" else 1
    """
    with kumite.load_agent(write_script(tmp_path, code)) as agent:
        agent.env_settings.characters = "Gorm"
        envs = kumite.make_vec("dojo", 2, agent.env_settings, agent.wrappers_settings)
        seen = envs.reset(seed=0)[0]
        envs.close()
        assert agent(seen).tolist() == [[1, 0], [1, 0]]
        assert agent(seen, [True, False]).tolist() == [[1, 0], [2, 0]]
        with pytest.raises(UsageError, match=r"have no .*env_settings"):
            agent({"frame": np.zeros(3)})
    with pytest.raises(UsageError, match="is closed"):
        agent(seen)


@pytest.mark.parametrize("spec", ["cpu:3", "human", "search"])
def test_an_agent_that_needs_a_match_is_not_loaded(spec):
    with pytest.raises(UsageError, match="needs a match around it"):
        kumite.load_agent(spec)
