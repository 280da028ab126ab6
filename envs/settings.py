"""The settings that users write. Names, defaults and ranges are DIAMBRA's, with a few more."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from os import PathLike
from typing import Any, Self, TypeAlias, TypeVar

from kumite.errors import unknown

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
class SharedSettings(_Settings):
    frame_shape: tuple[int, int, int] = (0, 0, 0)
    step_ratio: int = 6
    pixels: bool = True
    extras: Sequence[str] = ()
    sound: bool = False
    delay: int = 0
    max_episode_steps: int | None = None

    seed: int | None = None
    difficulty: int | None = None
    continue_game: float = 0.0
    tower: int | None = 3

    # An argument of `make` goes before each of these.
    game_id: str = "dojo"
    render_mode: str | None = None
    rank: int = 0

    # DIAMBRA's. What cannot be honoured is refused, but no splash screen is ever shown.
    show_final: bool = False
    disable_keyboard: bool = True
    disable_joystick: bool = True
    splash_screen: bool = True
    env_address: str | None = None  # of an engine, unless `DIAMBRA_ENVS` names some
    grpc_timeout: int = 600  # seconds to wait for that engine


@dataclass(kw_only=True)
class EnvironmentSettings(SharedSettings):
    """One agent, against the game's CPU or against `opponent`."""

    n_players: int = 1
    action_space: SpaceTypes | str = SpaceTypes.MULTI_DISCRETE
    role: Roles | str | None = None
    characters: Characters = None
    outfits: int = 1
    opponent: str | PathLike[str] | None = None
    opponent_characters: Characters = None
    super_art: int | None = None
    fighting_style: int | None = None
    ultimate_style: tuple[int, int, int] | None = None
    speed_mode: int | None = None


_T = TypeVar("_T")
_Pair: TypeAlias = tuple[_T, _T]


@dataclass(kw_only=True)
class EnvironmentSettingsMultiAgent(SharedSettings):
    """Two agents. Each pair is for `agent_0` and `agent_1`."""

    n_players: int = 2
    action_space: _Pair[SpaceTypes | str] = (SpaceTypes.MULTI_DISCRETE, SpaceTypes.MULTI_DISCRETE)
    role: _Pair[Roles | str | None] = (None, None)
    characters: _Pair[Characters] = (None, None)
    outfits: _Pair[int] = (1, 1)
    super_art: _Pair[int | None] = (None, None)
    fighting_style: _Pair[int | None] = (None, None)
    ultimate_style: _Pair[tuple[int, int, int] | None] = (None, None)
    speed_mode: _Pair[int | None] = (None, None)


AnySettings: TypeAlias = EnvironmentSettings | EnvironmentSettingsMultiAgent


@dataclass(kw_only=True)
class WrappersSettings(_Settings):
    """In the order in which they apply."""

    no_op_max: int = 0
    repeat_action: int = 1
    normalize_reward: bool = False
    normalization_factor: float = 0.5
    clip_reward: bool = False
    reward_shaping: RewardShaping | None = None
    no_attack_buttons_combinations: bool = False
    frame_shape: tuple[int, int, int] = (0, 0, 0)
    stack_frames: int = 1
    dilation: int = 1
    add_last_action: bool = False
    stack_actions: int = 1
    scale: bool = False
    exclude_image_scaling: bool = False
    process_discrete_binary: bool = False
    role_relative: bool = False
    flatten: bool = False
    filter_keys: Sequence[str] = field(default_factory=list)
    wrappers: Sequence[Sequence[Any]] = field(default_factory=list)


@dataclass(kw_only=True)
class RecordingSettings(_Settings):
    """Episodes go to the replay store with `store`, and to one in `dataset_path` with that."""

    store: bool = False
    dataset_path: str | PathLike[str] | None = None
    username: str | None = None


def load_settings_flat_dict(target_class: Callable[..., _T], data: Mapping[str, Any]) -> _T:
    """Settings from a dictionary, such as one part of a YAML file."""
    return target_class(**data)
