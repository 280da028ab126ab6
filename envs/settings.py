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
    """One agent plays against the game's CPU, or against `opponent`.

    `reset(options={...})` changes `opponent` and the settings after it here, up to `seed`, and they
    stay changed. DIAMBRA's other fields are accepted too.

    Attributes:
        frame_shape: The picture's height, width and grey. Sizes are 1 to 512, or both 0 for the
            game's own. Grey is 1 or 0.
        pixels: With `False` nothing is drawn, and the observation is the state alone.
        extras: More state, as a list of `"position"`, `"move"` or both.
        sound: Adds the sound of the step.
        delay: The frames by which the observation lags, up to 60. A person needs about 15. A pair
            is for the learner and its opponent.
        step_ratio: The frames for which an action is held, from 1 to 6.
        action_space: `SpaceTypes.MULTI_DISCRETE`, which is the default, or `SpaceTypes.DISCRETE`.
            The names work as text too.
        max_episode_steps: Truncates an episode after this many steps.
        opponent: `"cpu"`, `"cpu:3"` or any other agent, a list of them, or a dict of their weights.
            By default an episode is the arcade ladder, or one match in a game with no ladder.
        difficulty: The CPU's level. By default each episode draws one.
        continue_game: After a lost match on the ladder, 0 to 1 is the chance of going on, and -n
            allows n continues.
        start: The name of a stable-retro state, a snapshot, a pair of a replay and a frame, or a
            list to draw from.
        role: `Roles.P1` starts on the left and `Roles.P2` on the right. By default each episode
            draws one.
        characters: A name, or in a team game a tuple of names. By default each episode draws.
        opponent_characters: The same for the opponent, or for the ladder's first stage. By default
            an agent keeps its own.
        outfits: How many outfits to draw from.
        seed: The seed of the first episode, if `reset` is given none.
    """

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
    """Two agents play. The settings are those of `EnvironmentSettings`, without the opponent's.

    `action_space`, `role`, `characters` and `outfits` each take a pair, for `agent_0` and
    `agent_1`.
    """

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
    """The wrappers, in the order in which they apply. Stacks start afresh with each round.

    Attributes:
        no_op_max: Idles for up to this many steps, at most 12, at the start of an episode. If that
            loses the episode, it starts again without them.
        repeat_action: Repeats an action 1 to 12 times, sums the rewards, and stops at a round's
            end.
        normalize_reward: Divides the reward by `normalization_factor` times the range of health or
            points.
        normalization_factor: The factor of `normalize_reward`.
        clip_reward: Keeps only the reward's sign.
        reward_shaping: Adds `function(before, after)` to the reward.
        no_attack_buttons_combinations: Leaves only single buttons.
        macro_actions: Adds the attacks `special_1`, `special_2` and so on. Each plays one special
            of the move list within a step, towards the opponent, with the medium button. It needs
            steps of 6 frames or more, and a game that lists its specials.
        action_masks: Adds `action_mask`, which has the parts of an action end to end, with 1 for
            what is allowed. It masks attacks while the fighter is stunned or down, specials that
            the character lacks, and with no delay a super that has no stock. The game needs
            `stance` and `busy`.
        face_right: While the agent is on the right, this mirrors its moves, the picture, the sound,
            `side`, `x`, `vx`, `facing` and the fields that end in `_x`, `_vx` or `_heading`.
        frame_shape: Greys and resizes the drawn frame with OpenCV. The environment's setting of the
            same name is much faster. In a view this one is called `resize`.
        stack_frames: Joins 1 to 48 frames on the channel axis, oldest first.
        dilation: The steps between two stacked frames, from 1 to 48.
        add_last_action: Adds `action`, which holds the last action.
        stack_actions: How many actions it holds, from 1 to 48, oldest first.
        scale: Makes amounts `float32` from 0 to 1, and choices one-hot.
        exclude_image_scaling: With `scale`, leaves the frame `uint8`.
        process_discrete_binary: With `scale`, makes two-way choices one-hot too.
        role_relative: Turns `P1` and `P2` into `own` and `opp`. Nothing is mirrored.
        flatten: Joins nested keys with `_`.
        filter_keys: With `flatten`, keeps only these keys and `frame`.
        wrappers: Your own `(class, kwargs)` pairs, innermost first.
    """

    frame_shape: Shape = (0, 0, 0)
    filter_keys: Sequence[str] = field(default_factory=list)
    reward_shaping: Annotated[RewardShaping | None, must_be("a function of (before, after)")] = None
    wrappers: Annotated[
        Sequence[tuple[Callable[..., Any], Mapping[str, Any]]],
        must_be("a list of (class, kwargs) pairs"),
    ] = field(default_factory=list)


@dataclass(kw_only=True)
class RecordingSettings(_Settings):
    """Recorded episodes are unrated. One that ends early is kept as aborted.

    Attributes:
        store: Each episode becomes a replay in your store, which the app plays.
        dataset_path: The same, in a store of its own in that folder. Set `KUMITE_HOME` to the
            folder to open it.
        username: The agent's name in the replays.
    """

    store: Switch = False
    dataset_path: Annotated[str | PathLike[str] | None, must_be("the path of a folder")] = None
    username: Annotated[str | None, must_be("text")] = None


def load_settings_flat_dict(target_class: Callable[..., _T], data: Mapping[str, Any]) -> _T:
    """Makes settings from a dictionary, such as one part of a YAML file."""
    return target_class(**data)
