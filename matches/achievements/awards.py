"""Who has earned what. Tournaments and `kumite match` look through a match as they store it, and
any other match is looked through when someone first asks."""

import json
from collections.abc import Sequence
from typing import NamedTuple

from sqlite_utils import Database

from kumite.errors import unknown
from kumite.matches.achievements.rules import (
    Achievement,
    Feat,
    all_achievements,
    feats_in_packed,
    rules_hash,
)
from kumite.replays.storage import reading
from kumite.replays.storage.query import CHOSEN
from kumite.replays.storage.reading import DamagedReplay, EmptiedReplay, NoSuchReplay
from kumite.replays.store import Store
from kumite.system.progress import Progress, no_progress

BATCH = 50  # matches in one transaction
_UNCHECKED = """SELECT id FROM matches LEFT JOIN achievement_checks ON match_id = id
    WHERE ending IS NOT NULL AND deleted IS NULL AND size > 0 AND definitions IS NOT ?"""
# Beside min(), SQLite takes the other columns from the row that has the least value.
_FIRSTS = """SELECT achievement, player, name, kind, game, min(matches.id), seat, frame, count(*)
    FROM achievements JOIN seats USING (match_id, seat)
    JOIN matches ON matches.id = match_id JOIN players ON players.id = player
    WHERE deleted IS NULL {} GROUP BY player, game, achievement"""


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
    rules = rules_hash()
    with store.file.reading() as database:
        if among is None:
            found = database.execute(_UNCHECKED, [rules])
        else:
            found = database.execute(f"{_UNCHECKED} AND id {CHOSEN}", [rules, json.dumps(among)])
        waiting = sorted(match_id for (match_id,) in found)
    for start in range(0, len(waiting), BATCH):
        progress("Looking for achievements", start / len(waiting))
        batch = {match_id: _feats(store, match_id) for match_id in waiting[start : start + BATCH]}
        with store.file.writing(sync=False) as database:  # what is lost is found again
            for match_id, feats in batch.items():
                put_feats(database, match_id, feats, rules)


def put_feats(database: Database, match_id: int, feats: Sequence[Feat] | None, rules: str) -> None:
    """Marks a match as looked through. With None for its feats, it keeps those that it has."""
    kept = database.execute(
        "REPLACE INTO achievement_checks SELECT id, ? FROM matches WHERE id = ?", [rules, match_id]
    )
    if kept.rowcount and feats is not None:
        database.execute("DELETE FROM achievements WHERE match_id = ?", [match_id])
        database.conn.executemany(
            "INSERT INTO achievements VALUES (?, ?, ?, ?)",
            [(match_id, feat.seat, feat.achievement.id, feat.frame) for feat in feats],
        )


def _feats(store: Store, match_id: int) -> list[Feat] | None:
    try:
        with store.file.reading() as database:
            packed = reading.packed(database, match_id)
        with reading.damage_named(match_id):
            return feats_in_packed(*packed)
    except (DamagedReplay, EmptiedReplay, NoSuchReplay):
        return None


def players_named(store: Store, name: str) -> list[int]:
    """A name that several share means them all, and one with its folder after it means that one."""
    with store.file.reading() as database:
        labels = reading.player_labels(database)
        names = dict(database.execute("SELECT id, name FROM players"))
    found = [
        player
        for player, own in names.items()
        if name.casefold() in (own.casefold(), labels.get(player, own).casefold())
    ]
    if not found:
        raise unknown("agent", name, sorted((names | labels).values()))
    return found


def matches_of(store: Store, players: Sequence[int] | None, game: str | None) -> list[int]:
    """None stands for any player, or any game."""
    query, given = "SELECT id FROM matches WHERE game = coalesce(?, game)", [game]
    if players is not None:
        query += f" AND id IN (SELECT match_id FROM seats WHERE player {CHOSEN})"
        given.append(json.dumps(players))
    with store.file.reading() as database:
        return [match_id for (match_id,) in database.execute(query, given)]


def awards(store: Store, among: Sequence[int] | None = None) -> list[Award]:
    """Of the matches that have been checked; the newest first."""
    with store.file.reading() as database:
        if among is None:
            rows = database.execute(_FIRSTS.format("")).fetchall()
        else:
            chosen = _FIRSTS.format(f"AND match_id {CHOSEN}")
            rows = database.execute(chosen, [json.dumps(among)]).fetchall()
        labels = reading.player_labels(database)
    known = all_achievements()
    found = [
        Award(known[name], player, labels.get(player, agent), *rest)
        for name, player, agent, *rest in rows
        if name in known
    ]
    return sorted(found, key=lambda award: (-award.match, -award.frame, award.achievement.id))
