"""Users' settings, checked against a game: what each agent sees, and how episodes are drawn."""

import math
from bisect import bisect
from collections.abc import Mapping
from copy import copy
from dataclasses import dataclass, fields, replace
from functools import cached_property
from itertools import accumulate, product
from os import PathLike, fspath
from typing import Any, Self

import numpy as np

from kumite.agents.seat.delay import delay_pair
from kumite.agents.spec import AgentSpec
from kumite.engine import checks
from kumite.engine.batch import CHOICE, OPPONENT, EpisodeSetup, derive_seed
from kumite.engine.rows import Row
from kumite.engine.setup import MAX_SEED, SeatSetup, Setup, check_setup
from kumite.engine.spec import GameSpec, Mode
from kumite.engine.view import ViewSettings
from kumite.engine.view.layout import extras_of
from kumite.envs.diambra import match_options, seat_options
from kumite.envs.settings import (
    PER_AGENT,
    AgentSettings,
    AnySettings,
    EnvironmentSettings,
    Roles,
    SpaceTypes,
    WrappersSettings,
)
from kumite.envs.starts import EpisodeStart, StartState, resolved_start, start_for
from kumite.errors import UsageError, unknown
from kumite.system.words import counted

ROLES = (Roles.P1, Roles.P2)
_START = 0x6ED9_EBA1  # a purpose for `derive_seed`
_PER_EPISODE = (
    "seed",
    "difficulty",
    "continue_game",
    "start",
    "show_final",
    "tower",
    "opponent",
    "opponent_characters",
    *(name for name in PER_AGENT if name != "action_space"),
)


@dataclass(frozen=True)
class Opposition:
    """One of the opponents that an environment has."""

    text: str | None  # as the settings name it
    agent: str  # its spec, or "" for the CPU and for nobody
    menu: tuple[EpisodeSetup, ...]  # every seat with every CPU level that the settings leave open
    weight: float = 1
    starts: tuple[EpisodeStart, ...] = ()

    def draw(self, seed: int) -> EpisodeSetup:
        menu = self._start(seed).menu if self.starts else self.menu
        setup, seat = menu[derive_seed(seed, CHOICE) % len(menu)]
        return EpisodeSetup(replace(setup, seed=seed), seat)

    def start_state(self, seed: int) -> StartState | None:
        return self._start(seed).state if self.starts else None

    def _start(self, seed: int) -> EpisodeStart:
        return self.starts[derive_seed(seed, _START) % len(self.starts)]


@dataclass(frozen=True)
class EpisodeSampler:
    spec: GameSpec
    settings: AnySettings
    pool: tuple[Opposition, ...]

    @classmethod
    def of(cls, spec: GameSpec, settings: AnySettings) -> Self:
        settings = copy(settings)
        checks.checked_fields(settings)
        settings.start = resolved_start(spec, settings.start)
        for extra in settings.extras:
            if extra.casefold() not in extras_of(spec):
                raise unknown(f"{spec.title} extra", extra, extras_of(spec))
        agents = settings.agents()
        if settings.n_players != len(agents):
            raise UsageError(
                "n_players is 1 in EnvironmentSettings and 2 in EnvironmentSettingsMultiAgent, "
                f"not {settings.n_players!r}."
            )
        weights = _weights(settings)
        pool = tuple(_opposition(spec, settings, *each) for each in weights.items())
        has_cpu = any(seat.cpu for each in pool for seat in each.menu[0].setup.seats)
        if settings.difficulty is not None and not has_cpu:
            raise UsageError("difficulty is the CPU's level, and no CPU plays here. Leave it out.")
        sampler = cls(spec, settings, pool)
        if len(agents) == 1 and sampler.opponent_delay and not sampler.agents:
            raise UsageError("The CPU keeps its own reaction time. Give it a delay of 0.")
        return sampler

    @property
    def agents(self) -> list[str]:
        """Lists the opponents that are not the CPU."""
        return [each.agent for each in self.pool if each.agent]

    @property
    def opponent_delay(self) -> int:
        """One number delays the learner alone."""
        delay = self.settings.delay
        return delay_pair(delay)[1] if isinstance(delay, list | tuple) else 0

    @property
    def has_starts(self) -> bool:
        return bool(self.pool[0].starts)

    @cached_property
    def has_pool(self) -> bool:
        return isinstance(getattr(self.settings, "opponent", None), list | tuple | Mapping)

    def with_options(self, options: Mapping[str, Any] | None, wrapped: bool = False) -> Self:
        """Returns the sampler after `reset(options=...)`."""
        settings = settings_after(self.settings, options, wrapped)
        return self if settings is self.settings else self.of(self.spec, settings)

    def place_in_pool(self, seed: int) -> int:
        """Draws the opponent of the episode with this seed."""
        sums = list(accumulate(each.weight for each in self.pool))
        # The seed's low bits are the well-mixed ones.
        point = derive_seed(seed, OPPONENT) % 2**31 / 2**31 * sums[-1]
        return bisect(sums, point, hi=len(sums) - 1)

    def as_drawn(self, episode: EpisodeSetup, row: Row) -> AnySettings:
        """Returns the settings with what was drawn for this episode in place of each None."""
        settings, seats = copy(self.settings), (episode.seat, 1 - episode.seat)
        first, second = (character_at(self.spec, row, seat) or None for seat in seats)
        settings.seed = episode.setup.seed
        if state := self.pool[0].start_state(settings.seed):
            settings.start = [state]
        if isinstance(settings, EnvironmentSettings):
            settings.role = ROLES[seats[0]]
            settings.opponent = self.pool[self.place_in_pool(episode.setup.seed)].text
            settings.difficulty = episode.setup.seats[seats[1]].cpu or None
            settings.characters = settings.characters or first
            settings.opponent_characters = settings.opponent_characters or second
        else:
            settings.role = ROLES[seats[0]], ROLES[seats[1]]
            settings.characters = settings.characters[0] or first, settings.characters[1] or second
        return settings


def settings_after(
    settings: AnySettings, options: Mapping[str, Any] | None, wrapped: bool = False
) -> AnySettings:
    """With `wrapped`, the options are yet to pass the user's wrappers, which may take some."""
    if not isinstance(options, Mapping | None):
        raise UsageError(f"Reset options must be a dictionary, not {options!r}.")
    known = [field.name for field in fields(settings)]
    valid = [name for name in _PER_EPISODE if name in known]
    changes = {}
    for name, value in (options or {}).items():
        if name in valid:
            changes[name] = value
        elif name in known and value != getattr(settings, name):
            raise UsageError(f"{name} cannot change at reset. These can: {', '.join(valid)}.")
        elif name not in known and not wrapped:
            raise UsageError(
                f"{unknown('reset option', name, valid)} A wrapper must take its own options out "
                "before it passes the rest on."
            )
    return replace(settings, **changes) if changes else settings


def seed_at_reset(seed: Any, options: Mapping[str, Any] | None) -> Any:
    option = (options or {}).get("seed")
    if seed is not None and option is not None and not np.array_equal(seed, option):
        raise UsageError(f"seed={seed!r} and the option seed={option!r} differ. Give only one.")
    return option if seed is None else seed


def character_at(spec: GameSpec, row: Row, seat: int) -> str:
    index = row["character"][seat] if spec.has("character") else -1
    return spec.characters[index].name if 0 <= index < len(spec.characters) else ""


def checked_seed(seed: object, offset: int = 0) -> int:
    return (checks.whole("seed", seed, 0, MAX_SEED) + offset) & MAX_SEED


def view_settings(settings: AnySettings, wrappers: WrappersSettings) -> list[ViewSettings]:
    """Returns a view for each agent."""
    if not settings.pixels and (any(settings.frame_shape) or any(wrappers.frame_shape)):
        raise UsageError("frame_shape has no effect unless there are pixels. Leave it out.")
    views = [
        ViewSettings(
            step_ratio=settings.step_ratio,
            action_space=_action_space(agent.action_space),
            frame_shape=settings.frame_shape if settings.pixels else None,
            extras=tuple(settings.extras),
            sound=settings.sound,
            delay=delay,
            resize=wrappers.frame_shape,
            **wrappers.wrapper_values(),
        )
        for agent, delay in zip(settings.agents(), delay_pair(settings.delay), strict=False)
    ]
    views[0].refuse_idle(vars(wrappers))
    return views


def _member(name: str, value: object, members: tuple[Roles | SpaceTypes, ...]) -> int:
    for place, member in enumerate(members):
        if str(value).upper() in (member.name, str(member.value)):
            return place
    raise unknown(name, value, (f"{type(member).__name__}.{member.name}" for member in members))


def _action_space(value: object) -> str:
    valid = (SpaceTypes.DISCRETE, SpaceTypes.MULTI_DISCRETE)
    return valid[_member("action_space", value, valid)].name


def chosen_seat(role: object) -> int | None:
    return None if role is None else _member("role", role, ROLES)


def _start_option(spec: GameSpec, name: str | None) -> dict[str, int]:
    if name is None:
        return {}
    choices = next((option.choices for option in spec.options if option.name == "start"), ())
    if not choices:
        raise UsageError(f"start cannot be chosen in {spec.title}. Leave it out.")
    if name not in choices:
        raise unknown(f"{spec.title} start", name, choices)
    return {"start": choices.index(name)}


def _chosen_seats(agents: list[AgentSettings]) -> list[int]:
    """Returns the first agent's seat if a role fixes it, and otherwise an empty list."""
    seats = {
        _member("role", agent.role, ROLES) ^ place
        for place, agent in enumerate(agents)
        if agent.role is not None
    }
    if len(seats) > 1:
        raise UsageError("Both agents have the same role. Give one Roles.P1 and one Roles.P2.")
    return list(seats)


def chosen_characters(spec: GameSpec, given: Any) -> tuple[str, ...]:
    names = given if isinstance(given, list | tuple) else [given]
    chosen = [spec.characters[spec.character_index(name)] for name in names if name is not None]
    if any(name is not None for name in names[spec.characters_per_seat :]):
        raise UsageError(
            f"{spec.title} takes {counted(spec.characters_per_seat, 'character')} for each seat, "
            f"not {given!r}. To vary them, give others at each reset, or None to have them drawn."
        )
    if None in names[: len(chosen)]:
        raise UsageError(f"In a team, the names come before any None, unlike in {given!r}.")
    return tuple(character.name for character in chosen)


def _seat_setup(spec: GameSpec, agent: AgentSettings) -> SeatSetup:
    checks.checked_fields(agent)
    most = max((character.outfits for character in spec.characters), default=1)
    return SeatSetup(
        characters=chosen_characters(spec, agent.characters),
        outfits=checks.whole("outfits", agent.outfits, 1, most),
        options=seat_options(spec, agent),
    )


def _weights(settings: AnySettings) -> dict[str | None, float]:
    given = settings.opponent if isinstance(settings, EnvironmentSettings) else None
    if given is None:
        return {None: 1}
    if isinstance(given, str | PathLike):
        return {fspath(given): 1}
    pairs = given.items() if isinstance(given, Mapping) else ((each, 1) for each in given)
    weights: dict[str | None, float] = {}
    for agent, weight in pairs:
        if not 0 <= weight < math.inf:
            raise UsageError(f"The weight of the opponent {agent} must be 0 or more, not {weight}.")
        weights[fspath(agent)] = weights.get(fspath(agent), 0) + weight
    if not any(weights.values()):
        raise UsageError("The pool of opponents is empty. Give one or more, with weights above 0.")
    return weights


def _opposition(
    spec: GameSpec, settings: AnySettings, text: str | None, weight: float
) -> Opposition:
    agents = settings.agents()
    seats = [_seat_setup(spec, agent) for agent in agents]
    levels: tuple[int, ...] = ()
    opponent, mode = "", Mode.VERSUS
    if isinstance(settings, EnvironmentSettings):
        opponent, levels = _agent_or_levels(spec, text, settings.difficulty)
        if text is None and Mode.ARCADE in spec.modes:
            mode = Mode.ARCADE
        seats.append(SeatSetup(characters=chosen_characters(spec, settings.opponent_characters)))
    if settings.continue_game and mode is not Mode.ARCADE:
        raise UsageError(
            "continue_game is for the arcade ladder, and an episode here is one match. "
            "Leave it out."
        )
    free = [seat for seat in (0, 1) if not levels or 1 - seat in spec.cpu_seats]
    if len(agents) == 1 and not levels and not opponent:
        free = [0]  # a game with no known CPU runs its own one-player mode
    states = settings.start if isinstance(settings.start, list) else []
    start_option = {} if states else _start_option(spec, settings.start)
    options = match_options(spec, settings) | start_option
    shared = Setup(mode=mode, continues=settings.continue_game, options=options)
    menu = []
    for seat, level in product(_chosen_seats(agents) or free, levels or [0]):
        both = seats[0], replace(seats[1], cpu=level)
        menu.append(EpisodeSetup(replace(shared, seats=(both[seat], both[1 - seat])), seat))
        check_setup(spec, menu[-1].setup)
    has_role = bool(_chosen_seats(agents))
    starts = tuple(start_for(spec, state, menu, has_role) for state in states)
    return Opposition(text, opponent, tuple(menu), weight, starts)


def _agent_or_levels(
    spec: GameSpec, text: str | None, chosen: int | None
) -> tuple[str, tuple[int, ...]]:
    """Returns the opponent's agent spec, or else the levels that the CPU may have."""
    opponent = "cpu" if text is None else text
    agent = AgentSpec.parse(opponent)
    if not agent.is_cpu:
        return opponent, ()
    if text is not None and not spec.cpu_levels:
        raise UsageError(f"{spec.title} has no CPU. Choose another opponent.")
    suffix = agent.value
    if suffix and chosen is not None and str(chosen) != suffix:
        raise UsageError(f"opponent={opponent!r} and difficulty={chosen!r} differ. Give only one.")
    if not suffix and chosen is None:
        return "", spec.cpu_levels
    levels = tuple(level for level in spec.cpu_levels if str(level) == (suffix or str(chosen)))
    if not levels:
        raise unknown(f"{spec.title} difficulty", suffix or chosen, spec.cpu_levels)
    return "", levels
