"""Each key of a config has its effect under the chosen method, or is refused."""

import shutil

import numpy as np
import pytest
from support.playing import play, write_script
from support.training import require_training

from kumite.cli.main import main
from kumite.errors import UsageError
from kumite.replays.store import Store
from kumite.training import worker
from kumite.training.checking import checked_for_a_run
from kumite.training.checkpoints import WEIGHTS
from kumite.training.config import TrainingConfig
from kumite.training.rewards import STYLE_KEYS
from kumite.training.runs import run_for
from kumite.training.tuning import TUNED

METHODS = ("ppo", "league", "clone", "rllib")
BY_REWARD = ("ppo", "league", "rllib")
# Each key, a value that is not its default, and the methods that take it.
KEYS = {
    "seed": (5, METHODS),
    "steps": (2500, METHODS),
    "minutes": (1e-9, METHODS),
    "opponents": (["cpu:8"], METHODS),
    "characters": (["Gorm"], METHODS),
    "start_from": ("student", METHODS),
    "shaping": ("own.py:bonus", BY_REWARD),
    "correction_weight": (1.0, ("ppo", "clone")),
    "view.delay": (9, METHODS),
    "network.hidden": ([8], METHODS),
    "network.mirror": (False, METHODS),
    "network.fine": (True, METHODS),
    "network.custom": ("own.py:Body", METHODS),
    "ppo.envs": (24, BY_REWARD),
    "ppo.rollout": (24, BY_REWARD),
    "ppo.minibatches": (2, BY_REWARD),
    "ppo.epochs": (3, BY_REWARD),
    "ppo.learning_rate": (0.1, BY_REWARD),
    "ppo.half_life": (10, BY_REWARD),
    "ppo.gamma": (0.5, METHODS),
    "ppo.gae_lambda": (0.5, BY_REWARD),
    "ppo.clip": (0.001, BY_REWARD),
    "ppo.entropy": (1.0, BY_REWARD),
    "ppo.value_weight": (9.0, BY_REWARD),
    "ppo.centre": (False, ("ppo", "league")),
    "ppo.average": (10**6, ("ppo", "league")),
    "ppo.win_bonus": (9.0, METHODS),
    **{f"rewards.{style}": (1.0, BY_REWARD) for style in STYLE_KEYS},
    "rewards.chase": (1.0, BY_REWARD),
    "rewards.lead": (1.0, BY_REWARD),
    "rewards.pad_change": (0.01, BY_REWARD),
    "league.mains": (2, ("league",)),
    "league.exploiters": (0, ("league",)),
    "league.turn": (2048, ("league",)),
    "league.share": (0.25, ("league",)),
    "league.tactics": (0.25, ("league",)),
    "league.adversaries": (0.25, ("league",)),
    "league.pool": (2, ("league",)),
    "league.matches": (3, ("league",)),
    "clone.player": ("cpu:3", ("clone",)),
    "clone.replays": ([1], ("clone",)),
    "clone.takeovers": (False, ("clone",)),
    "clone.dataset": ("", METHODS),  # empty, it is left out
    "clone.held_out": (0.6, ("clone",)),
    "clone.patience": (1, ("clone",)),
    "clone.learning_rate": (0.1, ("clone",)),
    "rllib.workers": (1, ("rllib",)),
    "rllib.policies": (2, ("rllib",)),
    "rllib.address": ("127.0.0.1:6379", ("rllib",)),
}
OF_EVERY_RUN = {"format", "name", "description", "method", "game"}
OF_EVERY_RUN |= {"checkpoint_seconds", "device", "threads", "learner"}
OWN_PARTS = """
    import torch
    from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
    def bonus(before, after):
        return 1 + 0 * after["own"]["x"]
    class Body(BaseFeaturesExtractor):
        def __init__(self, space):
            super().__init__(space, 4)
            self.layer = torch.nn.Linear(space["state"].shape[0], 4)
        def forward(self, seen):
            return self.layer(seen["state"])
"""


@pytest.fixture(autouse=True)
def things_to_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_script(tmp_path, OWN_PARTS, "own.py")
    with Store() as store:
        for seed, way in ((1, 1), (2, -1), (3, 1)):  # only on the right does mirror matter
            play(*("brawler", "cpu:3")[::way], store, seed=seed)
        play("idle", "random", store, max_frames=10)


def config_of(method, keys):
    table = {"name": "pupil", "method": method}
    if method == "clone":
        keys = {"clone.player": "brawler"} | keys
    for key, value in keys.items():
        outer, _, inner = key.rpartition(".")
        (table.setdefault(outer, {}) if outer else table)[inner] = value
    return TrainingConfig.checked(table)


def test_the_table_has_every_key():
    known = set()
    for key, value in TrainingConfig().model_dump(exclude={"view"}).items():
        known |= {f"{key}.{inner}" for inner in value} if isinstance(value, dict) else {key}
    assert known == KEYS.keys() - {"view.delay"} | OF_EVERY_RUN


@pytest.mark.medium
@pytest.mark.parametrize("method", METHODS)
def test_a_key_is_kept_or_refused_with_the_methods_that_read_it(method):
    for key, (value, methods) in KEYS.items():
        if method in methods:
            kept = checked_for_a_run(config_of(method, {key: value})).model_dump()
            outer, _, inner = key.rpartition(".")
            assert kept.get(outer, kept)[inner] == value
        else:
            with pytest.raises(UsageError, match=f"^{key} has no effect.*: {', '.join(methods)}"):
                checked_for_a_run(config_of(method, {key: value}))


@pytest.mark.medium
@pytest.mark.parametrize(
    ("method", "keys"),
    [
        ("ppo", {"network.hidden": [8], "network.custom": "own.py:Body"}),
        ("ppo", {"network.mirror": True, "view.filter_keys": ["own_health"]}),
        ("ppo", {"view.stack_frames": 4}),
        ("ppo", {"view.dilation": 2}),
        ("ppo", {"view.resize": [32, 32, 1]}),
        ("ppo", {"view.normalization_factor": 2, "view.normalize_reward": False}),
        ("ppo", {"ppo.envs": 2, "opponents": ["cpu:1", "cpu:2", "cpu:3"]}),
        ("ppo", {"clone.dataset": "kumite/mine-v0"}),
        ("league", {"opponents": ["cpu:8"], "league.share": 1.0}),
        ("league", {"league.tactics": 0.6}),
        ("league", {"league.adversaries": 0.6}),
        ("league", {"league.adversaries": 0.2, "view.frame_shape": [32, 32, 1]}),
        ("ppo", {"ppo.average": 1000, "learner": "sb3"}),
        ("ppo", {"network.fine": True, "view.extras": []}),
        ("league", {"league.tactics": 0.1, "view.action_space": "discrete"}),
        ("clone", {"clone.player": "brawler", "clone.dataset": "kumite/mine-v0"}),
        ("clone", {"clone.replays": [1, 4]}),
        ("clone", {"opponents": ["cpu:1", "cpu:2"]}),
        ("rllib", {"device": "mps"}),
        ("rllib", {"ppo.envs": 2, "rllib.workers": 4}),
    ],
)
def test_a_key_that_another_leaves_nothing_to_do_is_refused(method, keys):
    with pytest.raises(UsageError, match=next(iter(keys)).rpartition(".")[2]):
        checked_for_a_run(config_of(method, keys))


@pytest.mark.slow
@pytest.mark.timeout(1800)
@pytest.mark.parametrize("method", ["ppo", "league", "clone"])
def test_each_key_that_is_kept_changes_what_is_learnt(method, home, tmp_path):
    require_training()
    small = {"threads": 1, "network.hidden": [16], "ppo.envs": 4, "ppo.rollout": 256, "steps": 4096}
    small |= {"league.turn": 1024, "league.matches": 2} if method == "league" else {}
    # These are for a person's corrections, or hold their defaults here.
    others = {"correction_weight", "clone.takeovers", "clone.dataset"}
    others.add("ppo.average")  # it needs a longer run, which the learner's own test makes
    if method == "league":  # no match ends within turns that are this short
        others.add("ppo.win_bonus")
    if method == "clone":
        small, others = {"threads": 1, "steps": 50_000}, others | {"opponents", "characters"}

    def learnt(keys):
        keys = small | keys
        if keys.keys() & {"network.custom", "start_from"}:
            keys.pop("network.hidden", None)
        file = write_script(tmp_path, config_of(method, keys).text(), "run.toml")
        run = run_for(str(file))
        assert worker.main(run.folder) == 0, run.problem()
        with np.load(run.checkpoints()[-1] / WEIGHTS) as weights:
            outcome = weights["critic.weight"].tobytes(), run.payoff(), run.checkpoints()[-1].name
        for folder in ("training", "agents"):
            shutil.rmtree(home / folder, ignore_errors=True)
        return outcome

    usual = learnt({})
    assert learnt({}) == usual
    taken = {key: value for key, (value, methods) in KEYS.items() if method in methods}
    assert [key for key in taken.keys() - others if learnt({key: taken[key]}) == usual] == []


@pytest.mark.medium
@pytest.mark.parametrize(
    "option", [{"minutes": 2.0}, {"seed": 7}, {"game": "dojo"}, {"name": "other"}]
)
def test_an_option_changes_its_own_key_and_no_other(tmp_path, option):
    require_training()
    keys = {"name": "a", "steps": 999, "minutes": 5.0, "seed": 3, "characters": ["Gorm"]}
    path = write_script(tmp_path, TrainingConfig.checked(keys).text(), "a.toml")
    stored = run_for(str(path), **option).config().given()
    assert stored == {"format": 1} | TUNED | keys | option


@pytest.mark.parametrize("more", [["quick"], ["--minutes", "1"], ["--resume", "a"]])
def test_the_list_takes_nothing_else(more, capsys):
    with pytest.raises(SystemExit, match="2"):
        main(["train", "--list", *more])
    assert "--list trains nothing" in capsys.readouterr().err
