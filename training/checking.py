"""Finds what is wrong with a config before a run is made of it."""

from pathlib import Path

from kumite.agents.catalog import controller_for, find_source
from kumite.engine.registry import find_game
from kumite.engine.view import Layout
from kumite.envs.config import EnvConfig
from kumite.envs.episodes import EpisodeSampler
from kumite.errors import EngineError, UsageError
from kumite.matches.executors.on_ray import host_and_port
from kumite.training.checkpoints import CONFIG, WEIGHTS
from kumite.training.config import SELF, TrainingConfig, read_config
from kumite.training.environment import settings_for
from kumite.training.imitation.planning import with_replays_fixed
from kumite.training.rewards import refuse_unsupported_styles
from kumite.training.unused_keys import keys_given, refuse_unused
from kumite.training.user_code import split_reference


def checked_for_a_run(config: TrainingConfig) -> TrainingConfig:
    """Returns the config as a run stores it: checked, and with what it inherits written out."""
    keys = keys_given(config)
    if config.start_from:
        config = _inheriting(config)
    refuse_unused(keys + ["view.action_masks"] * config.view_settings.action_masks, config)
    if config.method == "clone":
        config = with_replays_fixed(config)
    entry = find_game(config.game)
    if entry.problem:
        raise EngineError(entry.problem)
    config.view_settings.refuse_idle(key.removeprefix("view.") for key in keys)
    seen = [each.path[0] for each in Layout(entry.spec, config.view_settings, 0).entries]
    if "network.mirror" in keys and config.network.mirror and "own_side" not in seen:
        raise UsageError("network.mirror needs own_side among what the agent sees. Remove it.")
    if "network.fine" in keys and config.network.fine and "opp_busy" not in seen:
        raise UsageError("network.fine needs opp_busy among what the agent sees. Remove it.")
    refuse_unsupported_styles(config)
    if config.method == "rllib":
        host_and_port(config.rllib.address)
        if config.rllib.policies == 2:
            EnvConfig.of(config.game, *settings_for(config, None), None, None).for_two().sampler()
    for opponent in (each for each in config.opponents if each != SELF):
        sampler = EpisodeSampler.of(entry.spec, settings_for(config, opponent)[0])
        if sampler.agents and controller_for(opponent, entry.spec).is_person:
            raise UsageError("opponents: a person is too slow to train against. Name an agent.")
    for key, reference in (("shaping", config.shaping), ("network.custom", config.network.custom)):
        if reference:
            split_reference(key, reference)
    return config


def trained_folder(agent: str) -> Path:
    """Finds where an agent that was trained here keeps its weights and its config."""
    source = find_source(agent)
    folder = source.file.parent
    is_trained = source.kind == "onnx" and (folder / CONFIG).is_file()
    if not is_trained or (
        read_config(folder / CONFIG).has_own_learner and not (folder / WEIGHTS).is_file()
    ):
        raise UsageError(
            f"start_from: {source.name} has no {WEIGHTS}. "
            "Name an agent that Kumite trained with PPO, a league or cloning."
        )
    return folder


def _inheriting(config: TrainingConfig) -> TrainingConfig:
    ancestor = read_config(trained_folder(config.start_from) / CONFIG)
    parent, own = ancestor.given(), config.given()
    parent.get("network", {}).pop("custom", None)  # code runs only if this config names it
    if config.network.custom:
        parent.get("network", {}).pop("hidden", None)
    if ancestor.has_own_learner:
        parent.pop("learner", None)
    merged = {key: parent.get(key, {}) | own.get(key, {}) for key in ("view", "network")}
    inherited = {key: own.get(key, parent.get(key)) for key in ("game", "learner")}
    config = config.changed(**inherited, **merged)
    are_own = config.has_own_learner and ancestor.has_own_learner
    if not are_own and config.learner_name != (learner := ancestor.learner_name):
        raise UsageError(f"start_from: only the learner {learner} can go on from that agent.")
    return config
