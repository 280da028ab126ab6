"""The definitions in `resources/achievements.toml`, and what one replay earns by them."""

import hashlib
import operator
import tomllib
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cache
from typing import NamedTuple, Self

from pydantic import BaseModel, ConfigDict, PositiveInt, model_validator

from kumite.engine.rows import Rows
from kumite.engine.spec import Mode
from kumite.errors import unknown
from kumite.matches.achievements.facts import EVENTS, FACTS, FIELDS, MatchFacts, SeatEvent
from kumite.replays.record import MatchHeader, MatchRecord
from kumite.replays.replay import Replay
from kumite.replays.storage.reading import some_fields
from kumite.replays.storage.writing import PackedChunk
from kumite.resources import RESOURCES


class Achievement(BaseModel):
    """When a definition changes, every match that still has its frames is searched again.

    Attributes:
        title: Its name.
        description: How to earn it.
        event: One of `hit`, `counter_hit`, `throw`, `block`, `throw_break`, `whiff`, `punish`,
            `combo`, `knockdown`, `dizzy`, `knockout`, `time_up`, `round_win`, `match_win` and
            `ladder_clear`.
        at_least: Lower limits on facts about the event and its seat. The facts are the blow's or
            combo's `hits` and `damage_percent`, the seat's `health_percent`, the round's
            `damage_taken`, `worst_deficit_percent` and `round_seconds` so far, the game's `timer`,
            the ladder's `continues`, and `lost_first_round` and `against_top_cpu`, which are 0 or
            1.
        at_most: Upper limits on the same facts.
        times: How often it must happen within one round.
    """

    model_config = ConfigDict(extra="forbid", frozen=True)

    id: str
    title: str
    description: str
    event: str
    at_least: dict[str, float] = {}
    at_most: dict[str, float] = {}
    times: PositiveInt = 1

    @model_validator(mode="after")
    def _known_names(self) -> Self:
        if self.event not in EVENTS:
            raise unknown("event", self.event, EVENTS)
        for fact in (*self.at_least, *self.at_most):
            if fact not in FACTS:
                raise unknown("fact", fact, FACTS)
        return self

    def frames_in(self, facts: MatchFacts) -> dict[int, int]:
        """Returns the first frame at which each seat earns it."""
        counts: Counter[tuple[int, int]] = Counter()
        frames: dict[int, int] = {}
        for event in facts.events.get(self.event, ()):
            if event.seat not in frames and self._fits(facts, event):
                counts[event.seat, event.round] += 1
                if counts[event.seat, event.round] == self.times:
                    frames[event.seat] = event.frame
        return frames

    def _fits(self, facts: MatchFacts, event: SeatEvent) -> bool:
        return all(
            (value := FACTS[name](facts, event)) is not None and compare(value, limit)
            for compare, limits in ((operator.ge, self.at_least), (operator.le, self.at_most))
            for name, limit in limits.items()
        )


class Unlock(NamedTuple):
    """An achievement, earned in one match."""

    frame: int
    seat: int
    achievement: Achievement


@cache
def all_achievements() -> Mapping[str, Achievement]:
    defined = tomllib.loads((RESOURCES / "achievements.toml").read_text(encoding="utf-8"))
    return {name: Achievement(id=name, **keys) for name, keys in defined.items()}


def rules_hash() -> str:
    """Changes with what earns an achievement, but not with its wording."""
    rules = (
        e.model_dump_json(exclude={"title", "description"}) for e in all_achievements().values()
    )
    return hashlib.sha256("".join(rules).encode()).hexdigest()[:12]


def unlocks_in(replay: Replay) -> list[Unlock]:
    return _unlocks(replay.record, replay.header, replay.rows)


def unlocks_in_packed(
    record: MatchRecord, header: MatchHeader, chunks: Sequence[PackedChunk]
) -> list[Unlock]:
    return _unlocks(record, header, some_fields(header.spec, chunks, FIELDS))


def _unlocks(record: MatchRecord, header: MatchHeader, rows: Rows) -> list[Unlock]:
    """Lists them in order. Practice, branches, imports and matches with a takeover have none."""
    if header.setup.mode is Mode.PRACTICE or header.branch is not None or record.imported:
        return []
    if record.result is None or any(record.result.taken_over) or not len(rows):
        return []
    facts = MatchFacts(header, rows, {each.event for each in all_achievements().values()})
    unlocks = [
        Unlock(frame, seat, achievement)
        for achievement in all_achievements().values()
        for seat, frame in achievement.frames_in(facts).items()
    ]
    return sorted(unlocks, key=lambda unlock: (unlock.frame, unlock.seat))
