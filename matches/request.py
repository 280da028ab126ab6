"""The request for a match: its players, game, seed and limits."""

import math
import secrets
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Self

from kumite.agents.seat.delay import Delay, delay_pair
from kumite.errors import UsageError

if TYPE_CHECKING:
    from kumite.matches.branch import BranchPoint

DECISION_TIMEOUT = 5.0
START_TIMEOUT = 60.0
_THINKING_TIME = 120.0


def fresh_seed() -> int:
    return secrets.randbelow(1_000_000_000)


def usual_thinking_time(timeout: float) -> float:
    """Returns the default time that a hub allows for all of an agent's decisions in a match."""
    return max(_THINKING_TIME, timeout)


def unusual_limits(
    delay: Delay, timeout: float, start_timeout: float, thinking_time: float | None = None
) -> dict[str, float | str]:
    """Returns the limits that set a match apart. Extra time to load is not one of them."""
    usual = usual_thinking_time(timeout)
    first, second = delay_pair(delay)
    limits: tuple[tuple[str, float | str, bool], ...] = (
        ("delay", first if first == second else f"{first}/{second}", first + second > 0),
        ("timeout", timeout, timeout != DECISION_TIMEOUT),
        ("start_timeout", start_timeout, start_timeout < START_TIMEOUT),
        ("thinking_time", thinking_time or usual, thinking_time not in (None, usual)),
    )
    return {name: value for name, value, unusual in limits if unusual}


@dataclass(frozen=True)
class MatchRequest:
    players: tuple[str, str]  # agent specs, such as "human", "cpu:3" or "bot.py"
    game: str = "dojo"
    seed: int = field(default_factory=fresh_seed)
    characters: tuple[tuple[str, ...], tuple[str, ...]] = ((), ())  # the seed draws the rest
    outfits: tuple[int | None, int | None] = (None, None)
    mode: str = "versus"
    continues: float = 0.0  # as in `Setup`
    options: dict[str, int] = field(default_factory=dict)  # the game's own
    rules: dict[str, int] = field(default_factory=dict)  # for `GameEntry.with_rules`
    people: tuple[str, str] = ("", "")  # the name of whoever plays a `human` seat
    one_button_specials: bool = False  # for people
    swapped: bool = False  # as in `Setup`
    engine: str = "inprocess"  # or "process", "docker", "diambra", or an address
    watched: bool = False  # paced to the game's real speed
    rated: bool = True  # false keeps it off the leaderboards, however it is played
    timeout: float = DECISION_TIMEOUT  # seconds for one decision
    start_timeout: float = START_TIMEOUT  # seconds for an agent to load
    thinking_time: float | None = None  # seconds for all of one agent's decisions together
    must_load: bool = True  # false makes an agent that cannot load forfeit, in place of an error
    delay: Delay = 0  # agents see the game at least this many frames late
    max_frames: int | None = None  # the match is aborted once it is this long
    branch: "BranchPoint | None" = None  # it begins there, and takes its setup from that replay

    @classmethod
    def branching(cls, point: "BranchPoint", players: tuple[str, str]) -> Self:
        """Makes the request for a branch, in which a player may also be "recorded"."""
        spec, setup = point.replay.header.spec, point.replay.header.setup
        return cls(
            players,
            spec.id,
            setup.seed,
            mode=setup.mode,
            continues=setup.continues,
            max_frames=point.last_frame_for(players),
            branch=point,
        )

    @property
    def delays(self) -> tuple[int, int]:
        return delay_pair(self.delay)

    @property
    def is_rated(self) -> bool:
        """A rating says nothing if the seats had different delays."""
        return self.rated and self.delays[0] == self.delays[1]

    @property
    def limits(self) -> dict[str, float | str]:
        limits = unusual_limits(self.delay, self.timeout, self.start_timeout, self.thinking_time)
        return limits | {"specials": "one-button"} if self.one_button_specials else limits

    def __post_init__(self) -> None:
        delay_pair(self.delay)
        for seconds in (self.timeout, self.start_timeout):
            if not 0 < seconds < math.inf:
                raise UsageError(f"A timeout must be a number of seconds above 0, not {seconds}.")
        if self.max_frames is not None and self.max_frames < 1:
            raise UsageError(f"The frame limit must be 1 or more, not {self.max_frames}.")
