"""A tournament's format, rules and entries, as the user gives them."""

import re
from enum import StrEnum
from typing import Any, Self

from pydantic import Field, field_validator

from kumite.agents.seat.delay import delay_pair
from kumite.agents.text import printable
from kumite.engine.setup import MAX_SEED
from kumite.errors import unknown
from kumite.matches.ratings.scale import Difficulty
from kumite.matches.request import DECISION_TIMEOUT, START_TIMEOUT, fresh_seed, unusual_limits
from kumite.system.tables import Table, checked

MOST_PAIRS = 100_000
_LONGEST_NAME = 80


class TournamentFormat(StrEnum):
    ROUND_ROBIN = "round_robin"
    GAUNTLET = "gauntlet"
    KNOCKOUT = "knockout"
    COMPARISON = "comparison"
    ARCADE = "arcade"

    @property
    def label(self) -> str:
        return self.replace("_", " ").capitalize()


class NamedTable(Table):
    """A table of a file that users write, with a name."""

    name: str = Field(default="", max_length=_LONGEST_NAME)

    @field_validator("name", "owner", "agent", check_fields=False)
    @classmethod
    def _is_one_line(cls, text: str) -> str:
        if printable(text) != text or "\n" in text:
            raise ValueError("it must be one line of text. In a path, write / in place of \\")
        return text

    @classmethod
    def checked(cls, **keys: Any) -> Self:
        """Raises `BadValue`, which names the key."""
        return checked(cls, keys)


class TournamentEntry(NamedTable):
    """An agent as it is entered. Its own name and owner hold unless they are given here.

    Attributes:
        agent: An agent's name, spec or path. A path starts from the file's folder.
        name: Its name in this tournament.
        owner: Its owner in this tournament.
        challenger: Marks a challenger in a gauntlet. With none marked, the first entrant is one.
    """

    agent: str = Field(min_length=1)
    owner: str = Field(default="", max_length=_LONGEST_NAME)
    challenger: bool = False


# Stored tournaments rely on these keys: add to them, but never change one.
class TournamentRules(NamedTable):
    """The keys beside `entrants`, and beside `version`, which is that of the file and is 1.

    Attributes:
        name: By default it is the file's.
        format: `"round_robin"`, which is the default, `"gauntlet"`, `"knockout"`, `"comparison"` or
            `"arcade"`.
        game: An id from `kumite games`.
        pairs: The pairs of matches for each two who meet, or in a comparison the most. In the
            arcade it is written `runs`, and counts each entrant's runs.
        seed: The same seed and entrants give the same tournament. By default it is random.
        timeout: The seconds for one decision. A slower agent forfeits the match.
        start_timeout: The seconds for an agent to load.
        delay: Agents see the game at least this many frames late, up to 60. With two entrants,
            `[15, 0]` gives one to each, and such matches enter no leaderboard.
        difficulty: In the arcade, `"easy"`, `"medium"` or `"hard"`.
        margin: In a comparison, the smallest gain in Elo that must not be missed.
        error: In a comparison, the chance of each wrong verdict.
        early_stop: Whether a lopsided comparison ends early.
    """

    format: TournamentFormat = Field(default=TournamentFormat.ROUND_ROBIN, strict=False)
    game: str = "dojo"
    pairs: int = Field(default=10, ge=1, le=MOST_PAIRS)
    seed: int = Field(default_factory=fresh_seed, ge=0, le=MAX_SEED)
    timeout: float = Field(default=DECISION_TIMEOUT, gt=0)
    start_timeout: float = Field(default=START_TIMEOUT, gt=0)
    delay: int | list[int] = 0
    difficulty: Difficulty = "easy"
    margin: float = Field(default=30, ge=1, le=400)
    error: float = Field(default=0.05, gt=0, lt=0.5)
    early_stop: bool = True

    @property
    def limits(self) -> dict[str, float | str]:
        return unusual_limits(self.delay, self.timeout, self.start_timeout)

    @field_validator("game", "difficulty", mode="before")
    @classmethod
    def _in_any_case(cls, value: object) -> object:
        return value.strip().casefold() if isinstance(value, str) else value

    @field_validator("delay", mode="before")
    @classmethod
    def _is_a_delay(cls, value: Any) -> int | list[int]:
        first, second = delay_pair(value)
        return first if first == second else [first, second]

    @field_validator("format", mode="before")
    @classmethod
    def _is_a_format(cls, value: object) -> TournamentFormat:
        for each in TournamentFormat:
            if re.sub(r"[\s_-]", "", str(value).casefold()) == each.replace("_", ""):
                return each
        raise unknown("format", value, TournamentFormat)
