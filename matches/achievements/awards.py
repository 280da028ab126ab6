"""Who has earned what. Tournaments and `kumite match` look through a match as they store it, and
any other match is looked through when someone first asks."""

from collections.abc import Sequence
from typing import NamedTuple

from kumite.errors import unknown
from kumite.matches.achievements.repository import AchievementRepository
from kumite.matches.achievements.rules import (
    Achievement,
    Unlock,
    all_achievements,
    rules_hash,
    unlocks_in_packed,
)
from kumite.replays.storage import reading
from kumite.replays.storage.reading import DamagedReplay, EmptiedReplay, NoSuchReplay
from kumite.replays.store import Store
from kumite.system.progress import Progress, no_progress

BATCH = 50  # matches in one transaction


class Award(NamedTuple):
    """The first time that one agent earned an achievement in one game."""

    achievement: Achievement
    player: int  # in this store
    agent: str
    kind: str
    game: str
    match: int
    seat: int
    frame: int
    times: int  # the matches in which it has

    def to_json(self) -> dict[str, object]:
        return {
            "agent": self.agent,
            "game": self.game,
            "achievement": self.achievement.id,
            "title": self.achievement.title,
            "times": self.times,
            "match": self.match,
            "seat": self.seat,
            "frame": self.frame,
        }


def check_matches(
    store: Store, progress: Progress = no_progress, among: Sequence[int] | None = None
) -> None:
    """Looks through the matches that are new, or all when the rules are. `progress` may stop
    it by raising, and what was done by then is kept."""
    repository, rules = AchievementRepository(store), rules_hash()
    waiting = repository.unchecked(rules, among)
    for start in range(0, len(waiting), BATCH):
        progress("Looking for achievements", start / len(waiting))
        batch = {match_id: _unlocks(store, match_id) for match_id in waiting[start : start + BATCH]}
        repository.save(batch, rules)


def _unlocks(store: Store, match_id: int) -> list[Unlock] | None:
    try:
        packed = store.packed(match_id)
        with reading.damage_named(match_id):
            return unlocks_in_packed(*packed)
    except (DamagedReplay, EmptiedReplay, NoSuchReplay):
        return None


def players_named(store: Store, name: str) -> list[int]:
    """A shared name means all who have it. With a folder after it, it means only that one."""
    names = {number: player.name for number, player in store.players().items()}
    labels = store.player_labels()
    found = [
        player
        for player, own in names.items()
        if name.casefold() in (own.casefold(), labels.get(player, own).casefold())
    ]
    if not found:
        raise unknown("agent", name, sorted((names | labels).values()))
    return found


def awards(store: Store, among: Sequence[int] | None = None) -> list[Award]:
    """Lists the awards from the matches that have been checked, newest first."""
    rows = AchievementRepository(store).firsts(among)
    known, labels = all_achievements(), store.player_labels()
    found = [
        Award(known[name], player, labels.get(player, agent), *rest)
        for name, player, agent, *rest in rows
        if name in known
    ]
    return sorted(found, key=lambda award: (-award.match, -award.frame, award.achievement.id))
