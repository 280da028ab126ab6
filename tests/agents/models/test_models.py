"""ONNX and Stable-Baselines3 agents."""

import importlib.util
import json
import os
import runpy
import subprocess
import sys
import threading
from dataclasses import asdict
from importlib import metadata

import numpy as np
import onnx
import pytest
import yaml
from support import require
from support.agents import TALLY_VIEW, agent_folder, linear_policy
from support.images import alone
from support.playing import Witness, play
from support.tally_game import Tally

import kumite
from kumite.agents.copies.export import export
from kumite.agents.library import adding, templates
from kumite.agents.models.training_config import read_training_config
from kumite.engine.view import ViewSettings
from kumite.errors import AgentError
from kumite.matches.agent_check import AgentCheck
from kumite.replays.record import Ending
from kumite.replays.store import Store

# Nine moves, then two attacks: never move, and press until 30 points of the second input.
STILL = [100] + [0] * 8
UNTIL_30 = ([[0] * 11, [0] * 9 + [100, 0]], [*STILL, 0, 2950])


def final_points(*players, **request):
    play(*players, game=Tally(120), witness=(witness := Witness(frames=True)), **request)
    return witness.frames[-1].row["points"].tolist()


@pytest.mark.parametrize(
    "view", [TALLY_VIEW, {"frame_shape": False, "role": "P2"}], ids=["relative", "by role"]
)
def test_an_onnx_policy_sees_its_own_fighter_from_either_seat(tmp_path, view):
    policy = linear_policy(tmp_path / "Zoë's.ONNX", *UNTIL_30, view)
    assert final_points(policy, "idle") == [30, 0]
    assert final_points("idle", policy) == [0, 30]


def test_an_onnx_input_may_be_one_key_and_its_view_may_be_in_the_manifest(tmp_path):
    linear_policy(tmp_path / "p.onnx", UNTIL_30[0][1:], UNTIL_30[1], None, "own_points")
    with pytest.raises(AgentError, match="does not say what it sees"):
        final_points(tmp_path / "p.onnx", "idle")
    assert final_points(agent_folder(tmp_path, model="p.onnx", view=TALLY_VIEW), "idle") == [30, 0]


def test_an_onnx_policy_draws_by_the_seed_unless_it_is_deterministic(tmp_path):
    chances = [1] + [0] * 8 + [0.4, 0.6]
    policy = linear_policy(tmp_path / "p.onnx", np.zeros((2, 11)), chances, output="probabilities")
    drawn = [final_points(policy, "idle", seed=seed)[0] for seed in (1, 1, 2, 3, 4, 5)]
    assert drawn[0] == drawn[1] and len(set(drawn)) > 1 and 55 < np.mean(drawn) < 90
    assert (
        final_points(agent_folder(tmp_path, model="p.onnx", deterministic=True), "idle")[0] == 120
    )


def test_an_onnx_policy_reports_its_chances_and_value(tmp_path):
    logits = [*STILL, np.log(1), np.log(3)]
    linear_policy(tmp_path / "p.onnx", np.zeros((2, 11)), logits)
    with Store() as store:
        agent = agent_folder(tmp_path, model="p.onnx", deterministic=True)
        last = store.replay(play(agent, "idle", store, Tally(18)).id).reports[-1]
    assert (last.probabilities, last.value) == (((1,) + (0,) * 8, (0.25, 0.75)), 12)


def test_new_weights_are_a_new_version(tmp_path):
    versions = []
    for limit in (2950, 2950, 4750):
        policy = linear_policy(tmp_path / "p.onnx", UNTIL_30[0], [*STILL, 0, limit])
        os.utime(policy, (limit, limit))
        versions.append(play(policy, "idle", game=Tally(6)).players[0].version)
    assert versions[0] == versions[1] != versions[2] and final_points(policy, "idle") == [48, 0]


@pytest.mark.parametrize(
    ("shape", "name", "words"),
    [
        ((3, 11), "x", r"x: the model has numbers of shape \(3\), the game numbers of shape \(2\)"),
        ((2, 19), "x", r"logits: the model has .*\(19\), the game .*\(11\)"),
        ((4, 11), "own_points", r"own_points: the model has .*\(4\), the game .*\(1\)"),
    ],
)
def test_an_onnx_policy_that_does_not_fit_is_refused_with_the_difference(
    tmp_path, shape, name, words
):
    policy = linear_policy(tmp_path / "p.onnx", np.zeros(shape), np.zeros(shape[1]), name=name)
    with Store() as store:
        with pytest.raises(AgentError, match=f"(?s)does not fit Tally.*{words}"):
            play(policy, "idle", store, Tally())
        assert store.count() == 0


def test_a_broken_onnx_policy_is_refused_or_forfeits(tmp_path):
    policy = linear_policy(tmp_path / "p.onnx", np.zeros((2, 11)), [np.nan] * 11)
    result = play(policy, "idle", game=Tally()).result
    assert result.ending is Ending.FORFEIT_CRASH and "no probabilities" in result.detail
    policy.write_bytes(policy.read_bytes()[:50])
    with pytest.raises(AgentError, match="not an ONNX model"):
        play(policy, "idle", game=Tally())


@pytest.mark.parametrize(("name", "keys"), [("q_values", {}), ("out", {"output": "q_values"})])
def test_the_best_q_value_is_played_however_small_its_lead(tmp_path, name, keys):
    folder = agent_folder(tmp_path, model="p.onnx", **keys)
    linear_policy(folder / "p.onnx", np.zeros((2, 11)), [0.1] + [0] * 9 + [0.1], output=name)
    assert final_points(folder, "idle") == [120, 0]


def test_an_output_whose_name_does_not_say_what_it_is_is_refused(tmp_path):
    policy = linear_policy(tmp_path / "p.onnx", *UNTIL_30, output="linear_2")
    with pytest.raises(AgentError, match=r"'linear_2' does not say what it is.*output = "):
        play(policy, "idle", game=Tally())


def looping_policy(path, turns):
    """Loops `turns` times for each point that it has, so its first decisions are quick."""
    text = f"""
        <ir_version: 8, opset_import: ["" : 17]>
        policy (float[1] own_points) => (int64[2] action) {{
            turns = Constant <value = float[1] {{{turns}.0}}> ()
            start = Constant <value = int64[2] {{0, 1}}> ()
            wanted = Mul (own_points, turns)
            count = Cast <to = 7> (wanted)
            action = Loop (count, , start) <body = turn (int64 i, bool go, int64[2] before)
                => (bool again, int64[2] after) {{ again = Identity (go) after = Abs (before) }}>
        }}"""
    model = onnx.parser.parse_model(text)
    onnx.helper.set_model_props(model, {"kumite.view": json.dumps(TALLY_VIEW)})
    onnx.save(model, path)
    return path


def test_a_model_that_never_answers_forfeits_and_is_stopped(tmp_path):
    policy = looping_policy(tmp_path / "endless.onnx", 10**15)
    result = play(policy, "idle", game=Tally(120), timeout=0.3).result
    assert (result.ending, result.winner) == (Ending.FORFEIT_TIMEOUT, 1) and result.frames > 0
    for thread in threading.enumerate():
        if thread.name.startswith("endless"):
            thread.join()


def test_a_quick_model_obeys_the_time_limit_too(tmp_path):
    policy = linear_policy(tmp_path / "p.onnx", *UNTIL_30)
    assert (
        play(policy, "idle", game=Tally(120), timeout=1e-7).result.ending is Ending.FORFEIT_TIMEOUT
    )


def train_template(folder, template, amount, monkeypatch):
    templates.create(folder, template)
    monkeypatch.setattr(sys, "argv", ["train.py", str(amount)])
    runpy.run_path(str(folder / "train.py"), run_name="__main__")


def test_the_onnx_template_trains_plays_and_serves_as_an_opponent(tmp_path, monkeypatch):
    train_template(tmp_path, "onnx", 1, monkeypatch)
    found = AgentCheck(str(tmp_path)).run()
    assert found.fits and not found.problem and len(found.decisions_ms) > 100
    settings = kumite.EnvironmentSettings(opponent=tmp_path, pixels=False, extras=["position"])
    with kumite.make("dojo", settings) as env:
        env.reset(seed=1)
        env.step([0, 0])
        moment, futures = env.snapshot(), []
        for _ in range(2):
            futures.append([env.step([0, 0])[0]["distance"].item() for _ in range(30)])
            env.restore(moment)
    assert futures[0] == futures[1] and len(set(futures[0])) > 1


# In the form of the files that DIAMBRA's training script reads.
CONFIG = """
folders:
  parent_dir: "./results/"
settings:
  game_id: "sfiii3n"
  step_ratio: 3
  frame_shape: !!python/tuple [40, 48, 1]
  continue_game: 0.0
  action_space: "discrete"
  characters: "Gorm"
  difficulty: 6
wrappers_settings:
  normalize_reward: true
  no_attack_buttons_combinations: true
  stack_frames: 4
  add_last_action: true
  stack_actions: 2
  scale: true
  exclude_image_scaling: true
  role_relative: true
  flatten: true
  filter_keys: ["action", "own_health", "opp_side", "opp_character", "timer"]
ppo_settings:
  gamma: 0.94
"""

# Saves an untrained model of the spaces that CONFIG gives on Dojo, with a taste for one action.
SAVE_MODEL = """
import sys
import gymnasium, numpy as np, stable_baselines3
from gymnasium import spaces

class Shapes(gymnasium.Env):
    action_space = spaces.Discrete(15)
    observation_space = spaces.Dict({
        "frame": spaces.Box(0, 255, (40, 48, 4), np.uint8),
        "action": spaces.MultiBinary(30),
        "own_health": spaces.Box(0, 1, (1,), np.float32),
        "timer": spaces.Box(0, 1, (1,), np.float32),
        "opp_side": spaces.Discrete(2),
        "opp_character": spaces.MultiBinary(4),
    })

model = stable_baselines3.PPO("MultiInputPolicy", Shapes(), lambda left: left * 1e-4, 64, seed=0)
model.policy.action_net.bias.data[7] = 50
model.save(sys.argv[1])
print(stable_baselines3.__version__)
"""


def test_diambras_yaml_gives_the_view(tmp_path):
    path = tmp_path / "c.yaml"
    path.write_bytes(
        CONFIG.replace("\n", "\r\n").replace("\nsettings", "\nSettings").encode("utf-8-sig")
    )
    view, characters, _ = read_training_config(path)
    assert (characters, view.frame_shape) == (("Gorm",), (40, 48, 1))
    assert (view.step_ratio, view.action_space, view.stack_frames) == (3, "discrete", 4)
    path.write_text("settings: {role: 3}\nwrappers_settings: {frame_shape: [8, 8, 1]}")
    assert read_training_config(path).view == ViewSettings(role="P2", resize=(8, 8, 1))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("settings: {step_ration: 1}", "Did you mean 'step_ratio'"),
        ("settings: {step_ratio: 9}", "step_ratio must be a whole number from 1 to 6"),
        ("settings: {n_players: 2}", "both fighters"),
        ("settings: {}\nwrappers_settings: {wrappers: [[a, {}]]}", "wrapper classes of your own"),
        ("settings: !!python/name:len", "not valid YAML"),
        ("image: a", "not a training configuration"),
        ("- 1", "key: value"),
    ],
)
def test_a_wrong_yaml_is_explained(tmp_path, text, words):
    (tmp_path / "c.yaml").write_text(text)
    with pytest.raises(AgentError, match=words):
        read_training_config(tmp_path / "c.yaml")


def test_a_model_without_its_own_yaml_is_not_guessed_at(tmp_path):
    (tmp_path / "model.zip").touch()
    (tmp_path / "config.yaml").write_text(CONFIG)
    with pytest.raises(AgentError, match=r"model\.yaml"):
        play(tmp_path / "model.zip", "idle", game=Tally())


def check_the_saved_model(agent):
    with Store() as store:
        record = play("idle", agent, store, max_frames=240, timeout=60, start_timeout=200)
        replay = store.replay(record.id)
        rows, report = replay.rows, replay.reports[-1]
    assert report.probabilities[0][7] == 1 and report.value is not None
    assert record.result.ending is Ending.ABORTED, record.result.detail
    player = record.players[1]
    assert (player.kind, player.character, player.view["step_ratio"]) == ("sb3", "Gorm", 3)
    assert set(rows["pad"][-60:, 1].tolist()) == {2}  # action 7 is down


@pytest.mark.slow
def test_an_sb3_model_plays_after_an_export_and_is_refused_under_other_settings(
    tmp_path, monkeypatch
):
    require(importlib.util.find_spec("stable_baselines3"), "Stable-Baselines3")
    monkeypatch.setattr(sys, "argv", ["", str(model := tmp_path / "Zoë's model.zip")])
    exec(SAVE_MODEL, {})
    (tmp_path / "other.yaml").write_text(CONFIG)
    added = adding.add(str(model), {"config": str(tmp_path / "other.yaml")})
    check_the_saved_model(adding.add(str(export(added.source, tmp_path / "m")), {}).name)

    changed = CONFIG.replace("stack_frames: 4", "stack_frames: 2").replace('"timer"', '"stage"')
    model.with_suffix(".YML").write_text(changed.replace('"discrete"', '"multi_discrete"'))
    with pytest.raises(AgentError) as refusal:
        play(model, "idle", start_timeout=200)
    for line in (
        "frame: the model has whole numbers of shape (4, 40, 48), the game whole numbers of shape",
        "timer: the model has fractions of shape (1), the game none",
        "stage: the model has none, the game fractions of shape (1)",
        "actions: the model has a choice of 15, the game choices of 9, 7",
    ):
        assert line in str(refusal.value)


@pytest.mark.slow
def test_the_sb3_template_trains_and_plays(tmp_path, monkeypatch):
    train_template(tmp_path, "sb3", 1, monkeypatch)
    found = AgentCheck(str(tmp_path)).run()
    assert found.fits and not found.problem and len(found.decisions_ms) > 100


@pytest.mark.slow
@pytest.mark.timeout(1200)
def test_a_model_saved_by_sb3_2_1_plays_in_its_own_python_and_in_this_one(tmp_path):
    pins = ["stable-baselines3==2.1.0", "numpy<2", f"torch=={metadata.version('torch')}"]
    with alone("sb3-2.1") as venv:
        python = venv / "bin" / "python"
        subprocess.run(["uv", "venv", "-q", "--allow-existing", "-p", "3.11", venv], check=True)
        subprocess.run(
            ["uv", "pip", "install", "-q", "--no-config", "-p", python, *pins], check=True
        )
    saved = subprocess.check_output([python, "-c", SAVE_MODEL, tmp_path / "model.zip"], text=True)
    assert saved.strip() == "2.1.0"
    (tmp_path / "model.yaml").write_text(CONFIG)
    check_the_saved_model(agent_folder(tmp_path, model="model.zip", python=str(venv)))
    check_the_saved_model(tmp_path / "model.zip")


def test_the_default_settings_of_an_environment_are_the_default_view(tmp_path):
    """Holds the three lists of settings together: the environments', the View's and the YAML's."""
    settings, wrappers = asdict(kumite.EnvironmentSettings()), asdict(kumite.WrappersSettings())
    table = {"settings": settings | {"action_space": 2}, "wrappers_settings": wrappers}
    (path := tmp_path / "all.yaml").write_text(yaml.safe_dump(table))
    assert read_training_config(path).view == ViewSettings()
