"""What is known of a match as a whole: who played, and how it ended."""

from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from functools import cached_property
from typing import Any, NamedTuple, Self

from kumite.engine.cpu import CPU, cpu_level_in, cpu_name
from kumite.engine.rows import NOBODY, Finish, Row
from kumite.engine.setup import Setup
from kumite.engine.spec import GameSpec
from kumite.replays.names import distinct_names
from kumite.replays.scope import Scope

# The rules version of a match that another program recorded. No game here can play it again.
RECORDED_ELSEWHERE = "diambra"


class Ending(StrEnum):
    KNOCKOUT = "knockout"
    TIME = "time"
    DRAW = "draw"
    FORFEIT_TIMEOUT = "forfeit_timeout"
    FORFEIT_CRASH = "forfeit_crash"
    FORFEIT_ILLEGAL = "forfeit_illegal"
    ENGINE_ERROR = "engine_error"
    ABORTED = "aborted"

    @property
    def fought(self) -> bool:
        """Tells whether the game itself decided the match."""
        return self in _ENDINGS.values()

    @property
    def counts(self) -> bool:
        return self not in (Ending.ENGINE_ERROR, Ending.ABORTED)

    @property
    def phrase(self) -> str:
        """How the winner won, or what the loser of a forfeit did."""
        return _PHRASES.get(self, "")


_ENDINGS = {Finish.KNOCKOUT: Ending.KNOCKOUT, Finish.TIME: Ending.TIME, Finish.DRAW: Ending.DRAW}
_PHRASES = {
    Ending.KNOCKOUT: "by knockout",
    Ending.TIME: "on time",
    Ending.FORFEIT_TIMEOUT: "timed out",
    Ending.FORFEIT_CRASH: "crashed",
    Ending.FORFEIT_ILLEGAL: "broke the rules",
}


def verdict_of(last_row: Row) -> tuple[Ending, int | None]:
    """Returns the ending and the winner of a match that its game has finished."""
    winner = int(last_row["winner"])
    ending = _ENDINGS.get(Finish(int(last_row["finish"])), Ending.DRAW)
    return ending, None if winner == NOBODY else winner


class Clock(StrEnum):
    LOCKSTEP = "lockstep"
    REAL_TIME = "real_time"  # a person held a seat for at least one frame


class Outcome(StrEnum):
    """What a match counts as for one side. Every table and rating goes by this one rule."""

    WIN = "win"
    LOSS = "loss"
    DRAW = "draw"
    FORFEIT_WIN = "forfeit_win"
    FORFEIT_LOSS = "forfeit_loss"
    TAKEN_OVER = "taken_over"  # a person stood in for an agent, so it is neither seat's result

    @classmethod
    def of(cls, ending: Ending, winner: int | None, side: int) -> "Outcome":
        """A forfeit is a loss for each side that failed, and a win for one that did not."""
        if not ending.fought:
            return cls.FORFEIT_WIN if winner == side else cls.FORFEIT_LOSS
        if winner is None:
            return cls.DRAW
        return cls.WIN if winner == side else cls.LOSS

    @property
    def points(self) -> float:
        return _POINTS.get(self, 0.0)


_POINTS = {Outcome.WIN: 1.0, Outcome.FORFEIT_WIN: 1.0, Outcome.DRAW: 0.5}


@dataclass(frozen=True)
class Player:
    name: str
    kind: str  # of its controller, or "environment" for a learner
    source: str = ""  # the agent spec that gives this player again
    version: str = ""  # a hash of the agent's content
    view: dict[str, Any] = field(default_factory=dict)  # its View settings
    character: str = ""

    @classmethod
    def cpu(cls, level: int) -> Self:
        return cls(cpu_name(level), CPU, cpu_name(level))

    @property
    def cpu_level(self) -> int:
        """The level of the game's own CPU, or 0 for any other player."""
        return cpu_level_in(self.source) if self.kind == CPU else 0


def _names_of(players: tuple[Player, Player]) -> tuple[str, str]:
    """An agent that plays itself keeps its plain name."""
    if players[0].source == players[1].source:
        return players[0].name, players[1].name
    first, second = distinct_names(players)
    return first, second


class Branch(NamedTuple):
    """Where a match parts from the one that it was taken from."""

    parent: str  # that match's `uid`
    frame: int  # the first frame that is the branch's own


class Bookmark(NamedTuple):
    frame: int
    note: str = ""


@dataclass(frozen=True)
class MatchHeader:
    """All that is settled before the first frame."""

    spec: GameSpec
    setup: Setup
    players: tuple[Player, Player]
    first_row: Row  # the state before frame 0
    branch: Branch | None = None

    @cached_property
    def names(self) -> tuple[str, str]:
        return _names_of(self.players)


@dataclass(frozen=True)
class MatchResult:
    ending: Ending
    winner: int | None
    frames: int
    checksum: str
    clock: Clock = Clock.LOCKSTEP
    rated: bool = False
    detail: str = ""  # of a forfeit or an error: its cause, with the script's line
    taken_over: tuple[bool, bool] = (False, False)

    def outcome(self, seat: int) -> Outcome | None:
        if not self.ending.counts:
            return None
        if any(self.taken_over):
            return Outcome.TAKEN_OVER
        return Outcome.of(self.ending, self.winner, seat)


@dataclass(frozen=True)
class MatchRecord:
    id: int | None  # None for a match that was not stored
    started: datetime
    game: str
    rules_version: str
    seed: int
    players: tuple[Player, Player]
    result: MatchResult | None  # None while it is being played
    uid: str = ""  # the same in every store that holds this match
    branch: Branch | None = None
    imported: bool = False
    starred: bool = False
    tags: tuple[str, ...] = ()
    size: int = field(default=0, compare=False)  # bytes; 0 once a clean-up has taken its frames
    conditions: str = ""  # as in `Scope`
    # The players' names, told apart from those of namesakes in other matches too.
    labels: tuple[str, str] | None = field(default=None, compare=False)

    @classmethod
    def of(cls, header: MatchHeader, uid: str, started: datetime, conditions: str) -> Self:
        """Makes the record of a match that has no id and no result yet."""
        return cls(
            id=None,
            started=started,
            game=header.spec.id,
            rules_version=header.spec.version,
            seed=header.setup.seed,
            players=header.players,
            result=None,
            uid=uid,
            branch=header.branch,
            conditions=conditions,
        )

    @property
    def scope(self) -> Scope:
        return Scope(self.game, self.rules_version, self.conditions)

    @property
    def names(self) -> tuple[str, str]:
        return self.labels or _names_of(self.players)

    @property
    def summary(self) -> str:
        """The result in a few words."""
        if self.result is None:
            return "In progress"
        ending, winner = self.result.ending, self.result.winner
        if not ending.counts:
            return "Aborted" if ending is Ending.ABORTED else "Engine error"
        if winner is None:
            return "Draw" if ending.fought else "No winner: both seats forfeit"
        victor = f"{self.names[winner]} (P{winner + 1})"
        if not ending.fought:
            return f"{victor} wins by forfeit: {self.names[1 - winner]} {ending.phrase}"
        return f"{victor} wins {ending.phrase}"
