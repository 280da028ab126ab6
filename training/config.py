"""A training run's config file. `docs/training.md` describes each key."""

import os
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, field_validator

from kumite.agents.files.manifest import LONGEST_NAME
from kumite.engine.view import ViewSettings
from kumite.system.files import expanded
from kumite.system.processes import usable_cores
from kumite.system.tables import Table, checked, folded_keys, read_keys, refuse_newer, toml_text

FORMAT = 1
BUILTIN, SB3 = "builtin", "sb3"
SELF = "self"  # as an opponent: the learner has both seats
_MOST_THREADS = 8  # a network this small gains nothing from more
_LEAST_ROLLOUT, _LEAST_BATCH = 32, 2048
# Stored configs rely on every default here: add keys, but never change one.
_VIEW = ViewSettings(
    frame_shape=None,
    extras=("position", "move"),
    normalize_reward=True,
    add_last_action=True,
    stack_actions=3,
    scale=True,
    exclude_image_scaling=True,
    role_relative=True,
    flatten=True,
)
_FIXED_VIEW = (
    "plain",
    "role",
    "mirror",
    "sound",
    "scale",
    "exclude_image_scaling",
    "process_discrete_binary",
    "role_relative",
    "flatten",
)


class NetworkConfig(Table):
    hidden: list[int] = Field(default=[256, 256], min_length=1, max_length=16)
    mirror: bool = True  # the network always sees itself on the left
    custom: str = ""  # FILE.py:CLASS

    @field_validator("hidden")
    @classmethod
    def _are_widths(cls, widths: list[int]) -> list[int]:
        if not all(0 < width <= 8192 for width in widths):
            raise ValueError("each layer has 1 to 8192 units")
        return widths


class PpoConfig(Table):
    envs: int | None = Field(default=None, ge=2, le=2**16)  # by default, what suits the game
    rollout: int | None = Field(default=None, ge=2, le=2**16)  # steps of each, for one update
    minibatches: int = Field(default=8, ge=1, le=4096)
    epochs: int = Field(default=2, ge=1, le=100)
    learning_rate: float = Field(default=1e-3, gt=0, le=1)
    half_life: int = Field(default=5_000_000, ge=1)  # steps until the learning rate is halved
    gamma: float = Field(default=0.98, ge=0, le=1)
    gae_lambda: float = Field(default=0.9, ge=0, le=1)
    clip: float = Field(default=0.2, gt=0, le=1)
    entropy: float = Field(default=0.01, ge=0, le=10)
    value_weight: float = Field(default=0.5, gt=0, le=1000)
    centre: bool = True  # each layer's inputs, in the built-in learner
    win_bonus: float = Field(default=0.5, ge=0)

    def rollout_for(self, envs: int) -> int:
        return self.rollout or max(_LEAST_ROLLOUT, _LEAST_BATCH // envs)

    def learning_rate_at(self, steps: int) -> float:
        """It follows the steps and not the clock, so that a seed and a count repeat a run."""
        return self.learning_rate / (1 + steps / self.half_life)


class RewardsConfig(Table):
    # The styles, each with 1 as its usual strength.
    aggressive: float = Field(default=0, ge=0, le=100)
    defensive: float = Field(default=0, ge=0, le=100)
    zoning: float = Field(default=0, ge=0, le=100)
    varied: float = Field(default=0, ge=0, le=100)
    chase: float = Field(default=0, ge=0, le=100)
    pad_change: float = Field(default=0, ge=0, le=100)  # in the reward's own units


class LeagueConfig(Table):
    mains: int = Field(default=1, ge=1, le=16)
    exploiters: int = Field(default=1, ge=0, le=16)
    turn: int = Field(default=2_000_000, ge=1)  # a main agent's steps between two frozen copies
    share: float = Field(default=0.5, gt=0, le=1)  # of its matches, against the pool
    tactics: float = Field(default=0, ge=0, lt=1)  # and against evolving loops and rules
    pool: int = Field(default=16, ge=2, le=256)
    matches: int = Field(default=32, ge=2, le=4096)  # for each cell of the pay-off table


class CloneConfig(Table):
    player: str = Field(default="human", min_length=1)  # or an agent's name
    replays: list[int] = Field(default=[])  # none: the newest that the player is in
    takeovers: bool = False  # only where a person held an agent's seat
    dataset: str = ""  # a Minari id, in place of those three
    held_out: float = Field(default=0.15, gt=0, lt=1)  # the share of matches
    patience: int = Field(default=4, ge=1)  # looks at them with no gain, before it stops
    learning_rate: float = Field(default=1e-3, gt=0, le=1)


class RllibConfig(Table):
    workers: int = Field(default=2, ge=1, le=4096)
    policies: int = Field(default=1, ge=1, le=2)  # two fight each other
    address: str = "local"  # or a cluster's HOST:PORT


class TrainingConfig(Table):
    format: int = Field(default=FORMAT, ge=1)
    name: str = Field(default="", max_length=LONGEST_NAME - 20)
    description: str = Field(default="", max_length=500)
    method: Literal["ppo", "league", "clone", "rllib"] = "ppo"
    learner: str = ""  # an entry point of the group `kumite.learners`; by default, what it needs
    game: str = "dojo"
    seed: int = Field(default=0, ge=0, lt=2**31)
    minutes: float | None = Field(default=None, gt=0)
    steps: int | None = Field(default=None, ge=1)
    checkpoint_seconds: float = Field(default=20, gt=0)
    device: str = Field(default="auto", pattern=r"^(auto|cpu|mps|cuda(:\d+)?)$")
    threads: int | None = Field(default=None, ge=1, le=1024)

    opponents: list[str] = Field(default=["cpu"], min_length=1)
    characters: list[str] = Field(default=[])  # none draws them
    start_from: str = ""  # an agent that was trained here
    shaping: str = ""  # FILE.py:FUNCTION
    correction_weight: float = Field(default=0.1, ge=0, le=100)  # of a person's takeovers
    view: dict[str, Any] = Field(default={})

    options: dict[str, Any] = Field(default={})  # of a plugged-in learner
    network: NetworkConfig = NetworkConfig()
    ppo: PpoConfig = PpoConfig()
    rewards: RewardsConfig = RewardsConfig()
    league: LeagueConfig = LeagueConfig()
    clone: CloneConfig = CloneConfig()
    rllib: RllibConfig = RllibConfig()

    @field_validator("method", "learner", "game", "device", mode="before")
    @classmethod
    def _folded(cls, value: object) -> object:
        return value.strip().casefold() if isinstance(value, str) else value

    @field_validator("view")
    @classmethod
    def _is_a_view(cls, changes: dict[str, Any]) -> dict[str, Any]:
        view = _VIEW.changed(changes)
        for name in _FIXED_VIEW:
            if getattr(view, name) != getattr(_VIEW, name):
                raise ValueError(f"training sets {name} itself. Leave it out")
        return changes

    @property
    def view_settings(self) -> ViewSettings:
        return _VIEW.changed(self.view)

    @property
    def needs_torch_for(self) -> str:
        """Names what the built-in learner cannot do in this config, or returns ""."""
        needs = {
            "RLlib": self.method == "rllib",
            "a picture": self.view_settings.frame_shape is not None,
            "a custom network": bool(self.network.custom),
            "a GPU": self.device not in ("auto", "cpu"),
        }
        return next((name for name, is_needed in needs.items() if is_needed), "")

    @property
    def learner_name(self) -> str:
        return self.learner or (SB3 if self.needs_torch_for else BUILTIN)

    @property
    def has_own_learner(self) -> bool:
        """Kumite's two read the same keys, and each other's weights."""
        return self.learner_name in (BUILTIN, SB3)

    @property
    def thread_count(self) -> int:
        chosen = int(os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip() or 0)
        return self.threads or chosen or min(usable_cores(), _MOST_THREADS)

    @classmethod
    def checked(cls, table: dict[str, Any]) -> Self:
        refuse_newer(table, FORMAT)
        return checked(cls, table)

    def changed(self, **changes: Any) -> Self:
        """A change to None takes the key out."""
        table = self.given() | changes
        return self.checked({key: value for key, value in table.items() if value is not None})

    def given(self) -> dict[str, Any]:
        return self.model_dump(exclude_unset=True, exclude_none=True)

    def without_paths(self) -> Self:
        """Returns a copy for others to read, which names each file without its folder."""
        table = self.given()
        for within, key in (
            (table, "shaping"),
            (table, "start_from"),
            (table.get("network"), "custom"),
        ):
            if within and key in within:
                within[key] = _last_part(within[key])
        if "opponents" in table:
            table["opponents"] = list(map(_last_part, self.opponents))
        return self.checked(table)

    def text(self) -> str:
        return toml_text({"format": FORMAT} | self.given())


def read_config(path: Path) -> TrainingConfig:
    """Reads a config. The paths in it are relative to its own folder."""
    config = read_keys(path, lambda table: TrainingConfig.checked(folded_keys(table, deeply=True)))
    folder = path.absolute().parent
    changes: dict[str, Any] = {}
    if config.shaping:
        changes["shaping"] = _from(folder, config.shaping, always=True)
    if config.network.custom:
        custom = _from(folder, config.network.custom, always=True)
        changes["network"] = config.given()["network"] | {"custom": custom}
    if config.start_from:
        changes["start_from"] = _from(folder, config.start_from)
    if "opponents" in config.model_fields_set:
        changes["opponents"] = [_from(folder, opponent) for opponent in config.opponents]
    return config.changed(**changes)


def _last_part(named: str) -> str:
    return Path(named).name if Path(named).is_absolute() else named


def _from(folder: Path, named: str, always: bool = False) -> str:
    """An agent's name stays as it is, unless a file beside the config has it."""
    path = named.replace("\\", "/")
    try:
        if always or (("/" in path or "." in path) and (folder / path).exists()):
            return str(folder / expanded(path))
    except (OSError, ValueError):  # no such path can exist
        pass
    return named
