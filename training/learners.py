"""Finds a config's learner among the entry points, and saves a learner as an agent."""

from pathlib import Path
from typing import TYPE_CHECKING

from kumite.agents.models.fit import refuse
from kumite.agents.models.network import OnnxNetwork, add_view
from kumite.engine.view import Layout
from kumite.errors import ContractError, KumiteError
from kumite.system.extras import missing_extra
from kumite.system.plugins import find_plugin
from kumite.training.checkpoints import OPTIMIZER, POLICY
from kumite.training.config import SB3, TrainingConfig

if TYPE_CHECKING:
    from kumite.training.learner import Learner

GROUP = "kumite.learners"


def missing_for(config: TrainingConfig) -> str:
    """Says what must be installed before this config can be trained, or returns ""."""
    need = config.needs_torch_for if config.has_own_learner else ""
    feature = f"Training with {need or f'the learner {config.learner_name}'}"
    needs = [
        (extra, feature) for extra in find_plugin(GROUP, config.learner_name, "learner").extras
    ]
    if config.method == "rllib":
        needs.append(("ray", "RLlib"))
    if config.clone.dataset:
        needs.append(("train", "Reading a Minari dataset"))
    return next(filter(None, (missing_extra(*need) for need in needs)), "")


def learner_description(config: TrainingConfig) -> str:
    """Says which learner trains this config, and why where Kumite chose the heavier one."""
    if config.method == "rllib":
        return "RLlib's PPO"
    if config.learner_name == SB3:
        return "Stable-Baselines3" + (f", for {need}" if (need := config.needs_torch_for) else "")
    return (
        "Kumite's built-in learner" if config.has_own_learner else f"the learner {config.learner}"
    )


def learner_class(config: TrainingConfig) -> "type[Learner]":
    from kumite.training.learner import Learner

    plugin = find_plugin(GROUP, config.learner_name, "learner")
    found = plugin.load()
    if not (isinstance(found, type) and issubclass(found, Learner)):
        raise plugin.error("is not a subclass of kumite.Learner")
    for key in found.config_keys:
        if key.partition(".")[0] not in TrainingConfig.model_fields:
            raise plugin.error(f"has {key!r} in `config_keys`. Its own go as in 'options.{key}'")
    return found


def save_checkpoint(learner: "Learner", folder: Path) -> None:
    """Fills a folder that can be played, and that training can go on from."""
    folder.mkdir(parents=True, exist_ok=True)
    learner.save(folder)
    learner.export(folder / POLICY)
    _check_plays(learner, folder / POLICY)
    add_view(folder / POLICY, learner.inputs.view)


def _check_plays(learner: "Learner", policy: Path) -> None:
    """Loads the export as a match would, so that no run ends with an agent that cannot play."""
    spec = learner.inputs.spec
    try:
        network = OnnxNetwork(policy, Layout(spec, learner.inputs.view, 0))
        network.check_outputs()
        refuse(network.differences, spec)
    except KumiteError as error:
        name = learner.config.learner_name
        raise ContractError(f"What the learner {name} exports cannot play: {error}") from error


def save_agent(learner: "Learner", folder: Path) -> None:
    save_checkpoint(learner, folder)
    (folder / OPTIMIZER).unlink(missing_ok=True)
