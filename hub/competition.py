"""The organiser's file: games, rules, quotas and the deadline."""

from datetime import UTC, date, datetime, time
from pathlib import Path
from typing import Any

from pydantic import Field, field_validator

from kumite.engine.registry import find_game
from kumite.engine.spec import GameSpec, Mode
from kumite.engine.view.settings import MOST_DELAY
from kumite.errors import UsageError
from kumite.matches.request import (
    DECISION_TIMEOUT,
    START_TIMEOUT,
    unusual_limits,
    usual_thinking_time,
)
from kumite.matches.tournaments.rules import NamedTable
from kumite.system.tables import BadValue, read_keys, refuse_newer

_FORMAT = 1


class Competition(NamedTable):
    """Every key is optional. A change counts from the hub's next start.

    Attributes:
        format: The version of the file.
        name: It heads every page.
        games: An entry plays those in which it passed its check.
        deadline: Uploads must have ended by then. A day lasts to its end, and a time with no zone
            is the hub's own.
        cpu_levels: The CPU opponents, which anchor the ratings. By default they are all that a game
            has.
        timeout: The seconds for one decision. Another value begins another leaderboard.
        start_timeout: The seconds for an entry to start.
        thinking_time: The seconds for all of an entry's decisions in one match, after which it
            forfeits. By default it is 120, or `timeout` if that is longer.
        delay: The frames by which agents see the game late. Another value begins another
            leaderboard.
        ranked_after: The matches that an entry plays in each game before it is ranked.
        most_matches: After this many, an entry plays only as another's opponent.
        entries: The most entries of one entrant, not counting rejected ones. A further one gets
            403.
        entries_per_day: The most uploads of one entrant in 24 hours. A further one gets 429.
        upload_mb: The largest upload. A larger one gets 413 before it is read.
        unpacked_mb: The largest entry or image when it is unpacked. It may hold 20,000 files.
        requests_per_minute: The most requests from one address, after which it gets 429 with
            `Retry-After`. The first page and the leaderboard cost a hundredth of a request.
        videos_mb: The room for videos and stills. Those asked for longest ago are removed first.
    """

    format: int = Field(default=_FORMAT, ge=1)
    name: str = Field(default="Kumite hub", min_length=1, max_length=80)
    games: list[str] = Field(default=["dojo"], min_length=1)
    deadline: datetime | None = None

    cpu_levels: list[int] | None = None
    timeout: float = Field(default=DECISION_TIMEOUT, gt=0)
    start_timeout: float = Field(default=START_TIMEOUT, gt=0)
    thinking_time: float | None = Field(default=None, gt=0)
    delay: int = Field(default=0, ge=0, le=MOST_DELAY)
    ranked_after: int = Field(default=10, ge=1)
    most_matches: int = Field(default=1000, ge=1)

    entries: int = Field(default=20, ge=1)
    entries_per_day: int = Field(default=10, ge=1)
    upload_mb: int = Field(default=2048, ge=1)
    unpacked_mb: int = Field(default=8192, ge=1)
    requests_per_minute: int = Field(default=600, ge=1)
    videos_mb: int = Field(default=2048, ge=1)

    @field_validator("games", mode="before")
    @classmethod
    def _as_ids(cls, games: object) -> object:
        listed = [games] if isinstance(games, str) else games
        if isinstance(listed, list) and all(isinstance(game, str) for game in listed):
            return list(dict.fromkeys(game.strip().casefold() for game in listed))
        return games

    @field_validator("deadline", mode="before")
    @classmethod
    def _as_a_moment(cls, given: object) -> object:
        """A day lasts to its end, and a time with no zone is this machine's."""
        try:
            if isinstance(given, str):
                text = given.strip()
                given = (date if len(text) <= len("2000-01-01") else datetime).fromisoformat(text)
            if isinstance(given, date) and not isinstance(given, datetime):
                given = datetime.combine(given, time(23, 59, 59))
            if given is None or isinstance(given, datetime):
                return given and given.astimezone(UTC)
        except (ValueError, OverflowError, OSError):
            pass
        raise ValueError("it must be a day or a time, as in 2030-05-31 or 2030-05-31T18:00:00Z")

    @property
    def closed(self) -> bool:
        return self.deadline is not None and datetime.now(UTC) > self.deadline

    @property
    def deadline_text(self) -> str:
        return f"{self.deadline:%Y-%m-%d %H:%M} UTC" if self.deadline else "None"

    @property
    def seconds_to_think(self) -> float:
        """The time for all of an entry's decisions in one match."""
        return self.thinking_time or usual_thinking_time(self.timeout)

    @property
    def limits(self) -> dict[str, float | str]:
        return unusual_limits(self.delay, self.timeout, self.start_timeout, self.thinking_time)

    def levels_in(self, spec: GameSpec) -> list[int]:
        chosen = self.cpu_levels
        return [level for level in spec.cpu_levels if chosen is None or level in chosen]

    def facts(self) -> list[tuple[str, str]]:
        """Lists the rules as headings and texts, for entrants to read."""
        return [
            ("Games", ", ".join(self.games)),
            ("Deadline", self.deadline_text),
            ("Time", f"{self.timeout:g} s for a decision, {self.start_timeout:g} s to start"),
            ("Thinking time", f"{self.seconds_to_think:g} s for all decisions of a match"),
            ("Reaction delay", f"{self.delay} frames" if self.delay else "None"),
            ("Ranked", f"After {self.ranked_after:,} matches in each game"),
            ("Entries", f"{self.entries:,} each, and {self.entries_per_day:,} uploads in 24 hours"),
            ("Size", f"{self.upload_mb:,} MB as sent, {self.unpacked_mb:,} MB unpacked"),
            ("Requests", f"{self.requests_per_minute:,} a minute from one address"),
        ]


def read_competition(path: Path) -> Competition:
    return read_keys(path, _checked)


def _checked(table: dict[str, Any]) -> Competition:
    refuse_newer(table, _FORMAT)
    if not table:  # a file that was cut off must not lift the deadline and the quotas
        raise BadValue("", "it is empty. For the usual rules, give no file.")
    competition = Competition.checked(**table)
    if competition.most_matches < competition.ranked_after:
        key = "most_matches" if "most_matches" in table else "ranked_after"
        raise BadValue(key, "most_matches must be at least ranked_after.")
    if "timeout" in table and competition.timeout > competition.seconds_to_think:
        raise BadValue("timeout", "it cannot be longer than thinking_time.")
    levels: set[int] = set()
    for game in competition.games:
        try:
            spec = find_game(game).spec
        except UsageError as error:
            raise BadValue("games", error) from error
        if Mode.VERSUS not in spec.modes:
            raise BadValue("games", f"{spec.title} has no mode for two players.")
        levels.update(spec.cpu_levels)
    if missing := set(competition.cpu_levels or ()) - levels:
        valid = ", ".join(map(str, sorted(levels))) or "none"
        raise BadValue("cpu_levels", f"these games have no level {min(missing)}. Valid: {valid}.")
    return competition
