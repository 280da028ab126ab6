"""The settings that users write. Names, defaults and ranges are DIAMBRA's, with a few more."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from enum import IntEnum
from os import PathLike
from typing import Annotated, Any, Self, TypeAlias, TypeVar

from kumite.engine.checks import Shape, Switch, between, must_be, number_between
from kumite.engine.setup import MAX_SEED
from kumite.engine.view.settings import Wrappers
from kumite.envs.diambra import DiambraAgentSettings, DiambraSettings
from kumite.errors import UsageError, unknown

_Agent: TypeAlias = str | PathLike[str]
Characters: TypeAlias = str | Sequence[str | None] | None
RewardShaping: TypeAlias = Callable[[dict[str, Any], dict[str, Any]], Any]


class _WireEnum(IntEnum):
    """DIAMBRA's are protobuf enums: these have the same numbers, and the same two methods."""

    @classmethod
    def Name(cls, number: int) -> str:
        return cls(number).name

    @classmethod
    def Value(cls, name: str) -> Self:
        return cls[name]


class SpaceTypes(_WireEnum):
    BINARY = 0
    DISCRETE = 1
    MULTI_DISCRETE = 2
    BOX = 3


class Roles(_WireEnum):
    P1 = 2
    P2 = 3


@dataclass
class _Settings:
    """Refuses a misspelt name at once. Values are checked when an environment is made."""

    def __new__(cls, *_: Any, **values: Any) -> Self:
        for name in values:
            cls._check_name(name)
        return super().__new__(cls)

    def __setattr__(self, name: str, value: Any) -> None:
        self._check_name(name)
        super().__setattr__(name, value)

    @classmethod
    def _check_name(cls, name: str) -> None:
        if name not in cls.__dataclass_fields__:
            raise unknown(f"{cls.__name__} field", name, cls.__dataclass_fields__)


@dataclass(kw_only=True)
class SharedSettings(_Settings, DiambraSettings):
    frame_shape: Shape = (0, 0, 0)
    step_ratio: int = 6
    pixels: Switch = True
    extras: Annotated[Sequence[str], must_be("a list of names")] = ()
    sound: bool = False
    delay: int | Sequence[int] = 0
    max_episode_steps: Annotated[int | None, between(1, 2**31 - 1)] = None

    seed: Annotated[int | None, between(0, MAX_SEED)] = None
    difficulty: int | None = None
    continue_game: Annotated[float, number_between(-1e6, 1)] = 0.0
    start: Any = None  # the name of a start state, a snapshot, (replay, frame), or a list

    # An argument of `make` overrides each of these.
    game_id: str = "dojo"
    render_mode: str | None = None
    rank: Annotated[int, between(0, 2**31 - 1)] = 0


@dataclass(kw_only=True)
class AgentSettings(DiambraAgentSettings):
    """The settings that each agent has for itself."""

    action_space: SpaceTypes | str = SpaceTypes.MULTI_DISCRETE
    role: Roles | str | None = None
    characters: Characters = None
    outfits: int = 1


PER_AGENT = tuple(field.name for field in fields(AgentSettings))


@dataclass(kw_only=True)
class EnvironmentSettings(AgentSettings, SharedSettings):
    """One agent plays against the game's CPU, or against `opponent`."""

    n_players: int = 1
    opponent: Annotated[
        _Agent | Mapping[_Agent, float] | list[_Agent] | tuple[_Agent, ...] | None,
        must_be("an agent spec such as 'cpu:3' or a path, a list of them, or a dict of weights"),
    ] = None
    opponent_characters: Characters = None

    def agents(self) -> list[AgentSettings]:
        return [self]


_T = TypeVar("_T")
_Pair: TypeAlias = tuple[_T, _T]


@dataclass(kw_only=True)
class EnvironmentSettingsMultiAgent(SharedSettings):
    """Two agents play. Each pair is for `agent_0` and `agent_1`."""

    n_players: int = 2
    action_space: _Pair[SpaceTypes | str] = (SpaceTypes.MULTI_DISCRETE, SpaceTypes.MULTI_DISCRETE)
    role: _Pair[Roles | str | None] = (None, None)
    characters: _Pair[Characters] = (None, None)
    outfits: _Pair[int] = (1, 1)
    super_art: _Pair[int | None] = (None, None)
    fighting_style: _Pair[int | None] = (None, None)
    ultimate_style: _Pair[tuple[int, int, int] | None] = (None, None)
    speed_mode: _Pair[int | None] = (None, None)

    def agents(self) -> list[AgentSettings]:
        pairs = {name: getattr(self, name) for name in PER_AGENT}
        for name, pair in pairs.items():
            if not isinstance(pair, list | tuple) or len(pair) != 2:
                raise UsageError(f"{name} must be a pair, for agent_0 and agent_1, not {pair!r}.")
        return [AgentSettings(**{name: pairs[name][agent] for name in pairs}) for agent in (0, 1)]


AnySettings: TypeAlias = EnvironmentSettings | EnvironmentSettingsMultiAgent


@dataclass(kw_only=True)
class WrappersSettings(_Settings, Wrappers):
    """`docs/environments.md` lists the wrappers in the order in which they apply."""

    frame_shape: Shape = (0, 0, 0)
    filter_keys: Sequence[str] = field(default_factory=list)
    reward_shaping: Annotated[RewardShaping | None, must_be("a function of (before, after)")] = None
    wrappers: Annotated[
        Sequence[tuple[Callable[..., Any], Mapping[str, Any]]],
        must_be("a list of (class, kwargs) pairs"),
    ] = field(default_factory=list)


@dataclass(kw_only=True)
class RecordingSettings(_Settings):
    """`store` records episodes in the replay store, and `dataset_path` in a store of its own."""

    store: Switch = False
    dataset_path: Annotated[str | PathLike[str] | None, must_be("the path of a folder")] = None
    username: Annotated[str | None, must_be("text")] = None


def load_settings_flat_dict(target_class: Callable[..., _T], data: Mapping[str, Any]) -> _T:
    """Makes settings from a dictionary, such as one part of a YAML file."""
    return target_class(**data)
