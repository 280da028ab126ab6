"""A training run's config file. The manual's reference is made from its docstrings."""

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
    """The policy's network.

    Attributes:
        hidden: The widths of the layers. A picture first passes three small convolutions.
        mirror: On the right, the network sees the fight turned round and its moves are turned back,
            so it learns both sides at once.
        fine: The network gets finer ramps over busy frames, height and projectiles.
        custom: `"FILE.py:CLASS"`, a subclass of Stable-Baselines3's `BaseFeaturesExtractor` that
            replaces `hidden` and must export to ONNX. It gets a `Dict` space with `state` (from -1
            to 1, with choices one-hot and ramps over amounts) and `frame` (channels first, from 0
            to 1), or one of them. Kumite adds the two heads.
    """

    hidden: list[int] = Field(default=[256, 256], min_length=1, max_length=16)
    mirror: bool = True
    fine: bool = False
    custom: str = ""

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
    average: int = Field(default=0, ge=0)  # the steps over which it averages the saved weights
    win_bonus: float = Field(default=0.5, ge=0)

    def rollout_for(self, envs: int) -> int:
        return self.rollout or max(_LEAST_ROLLOUT, _LEAST_BATCH // envs)

    def learning_rate_at(self, steps: int) -> float:
        """It follows the steps and not the clock, so that a seed and a count repeat a run."""
        return self.learning_rate / (1 + steps / self.half_life)


class RewardsConfig(Table):
    """Terms that are added to the game's reward. 1 is a style's usual strength.

    Attributes:
        aggressive: Damage dealt counts 1.5 times, and each second at a distance costs. It needs
            `distance`.
        defensive: Damage taken counts twice, a punish counts 1.5 times, and a block that costs no
            health pays. It needs `stance`.
        zoning: Damage from afar counts up to twice, and each second at close range costs. It needs
            `distance`.
        varied: A rare move's damage counts twice, and that of a move which dealt 30% of the recent
            damage counts nothing. It needs `stance` and `move`.
        chase: Each second at a distance costs while the agent is not ahead. Without it, an agent
            may block projectiles until it loses on time. It needs `distance`.
        lead: Each second costs while the agent is behind, and half as much while it is level. This
            teaches it that a small lead wins on time.
        pad_change: The reward that each change of direction or of buttons costs. Keep it at 0.001
            or less in a fresh run, or the agent learns to hold one input before it learns to fight.
    """

    aggressive: float = Field(default=0, ge=0, le=100)
    defensive: float = Field(default=0, ge=0, le=100)
    zoning: float = Field(default=0, ge=0, le=100)
    varied: float = Field(default=0, ge=0, le=100)
    chase: float = Field(default=0, ge=0, le=100)
    lead: float = Field(default=0, ge=0, le=100)
    pad_change: float = Field(default=0, ge=0, le=100)


class LeagueConfig(Table):
    mains: int = Field(default=1, ge=1, le=16)
    exploiters: int = Field(default=1, ge=0, le=16)
    turn: int = Field(default=2_000_000, ge=1)  # a main agent's steps between two frozen copies
    share: float = Field(default=0.5, gt=0, le=1)  # of its matches, against the pool
    tactics: float = Field(default=0, ge=0, lt=1)  # and against evolving loops and rules
    adversaries: float = Field(default=0, ge=0, lt=1)  # and against fresh learners
    pool: int = Field(default=16, ge=2, le=256)
    matches: int = Field(default=32, ge=2, le=4096)  # for each cell of the pay-off table

    @property
    def shares(self) -> float:
        """The part of a main agent's matches that is not against `opponents`."""
        return round(self.share + self.tactics + self.adversaries, 9)


class CloneConfig(Table):
    """Whose play a clone learns from. Matches beyond 1 GB of observations are left out.

    Attributes:
        player: `"human"`, or an agent's name as `kumite replay list` shows it.
        replays: The ids of the replays. By default they are the player's newest 500.
        takeovers: Uses only the frames for which a person held an agent's seat.
        dataset: A Minari dataset's id, in place of those three. The config needs its game and view.
        held_out: The share of matches that it is judged on and never trained on. A lone match is
            split into stretches of 5 seconds.
        patience: It stops after this many checks without a gain of 1%, and keeps its best network.
        learning_rate: It falls after each check without a gain.
    """

    player: str = Field(default="human", min_length=1)
    replays: list[int] = Field(default=[])
    takeovers: bool = False
    dataset: str = ""
    held_out: float = Field(default=0.15, gt=0, lt=1)
    patience: int = Field(default=4, ge=1)
    learning_rate: float = Field(default=1e-3, gt=0, le=1)


class RllibConfig(Table):
    """How RLlib spreads the work.

    Attributes:
        workers: The Ray actors that play, each on one core. The run's own process learns.
        policies: With 2, two networks learn at once by fighting each other.
        address: `"local"` for a private Ray on this machine, or a cluster's `HOST:PORT`.
    """

    workers: int = Field(default=2, ge=1, le=4096)
    policies: int = Field(default=1, ge=1, le=2)
    address: str = "local"


class TrainingConfig(Table):
    """Every key is optional, and paths start from the file's folder.

    Attributes:
        format: The version of the file, and of a run's folder.
        name: The name of the run and of its agent. By default it is the file's.
        description: It becomes the agent's.
        method: `"ppo"`, `"league"`, `"clone"` or `"rllib"`.
        learner: `"builtin"`, `"sb3"` or a plug-in's. By default it is the one that the config
            needs.
        game: An id from `kumite games`.
        seed: The seed of the network and of the matches.
        minutes: The run ends after this long, or after `steps`, or when you stop it. Loading is not
            counted.
        steps: The run ends after this many steps.
        checkpoint_seconds: The time between two checkpoints.
        device: For `sb3`, `"auto"` takes CUDA if there is one. `"cpu"`, `"cuda:1"` and `"mps"` work
            too.
        threads: By default there is one for each core, up to 8. On a busy machine, 1 is faster.
        opponents: Agents that share the matches evenly. `"cpu"` draws a level for each match. With
            `"self"` both seats of a match learn, and count as two of `ppo.envs`.
        characters: Whom it plays, as one name or a team's. By default each match draws.
        start_from: An agent that Kumite trained, such as `"sensei"`. Its game, `[view]` and
            `[network]` come with it, except `custom`.
        shaping: `"FILE.py:FUNCTION"`, a function like an environment's `reward_shaping`.
        correction_weight: How much your corrections count against the run's own loss.
        view: View settings, over these: no picture, both `extras`, the last 3 actions and a
            normalised reward. Training sets `scale`, `flatten` and `role_relative` itself, and has
            no `sound`. Only the built-in learner takes `action_masks`.
        options: The settings of a plug-in's learner.
    """

    format: int = Field(default=FORMAT, ge=1)
    name: str = Field(default="", max_length=LONGEST_NAME - 20)
    description: str = Field(default="", max_length=500)
    method: Literal["ppo", "league", "clone", "rllib"] = "ppo"
    learner: str = ""
    game: str = "dojo"
    seed: int = Field(default=0, ge=0, lt=2**31)
    minutes: float | None = Field(default=None, gt=0)
    steps: int | None = Field(default=None, ge=1)
    checkpoint_seconds: float = Field(default=20, gt=0)
    device: str = Field(default="auto", pattern=r"^(auto|cpu|mps|cuda(:\d+)?)$")
    threads: int | None = Field(default=None, ge=1, le=1024)

    opponents: list[str] = Field(default=["cpu"], min_length=1)
    characters: list[str] = Field(default=[])
    start_from: str = ""
    shaping: str = ""
    correction_weight: float = Field(default=0.1, ge=0, le=100)
    view: dict[str, Any] = Field(default={})

    options: dict[str, Any] = Field(default={})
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
