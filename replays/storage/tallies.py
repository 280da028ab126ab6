"""Running counts of outcomes, so that statistics cost the same however many matches there are."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from enum import StrEnum

from sqlite_utils import Database


class Facet(StrEnum):
    """A way to split an agent's matches."""

    ALL = "all"
    VERSION = "version"
    OPPONENT = "opponent"
    CHARACTER = "character"
    SIDE = "side"
    DATE = "date"


# The tallies and the search for the matches behind one share these, so the two always agree.
BOTH_SEATS = """seats own JOIN seats other
    ON other.match_id = own.match_id AND other.seat = 1 - own.seat"""
COUNTED = "own.outcome IS NOT NULL AND matches.parent IS NULL"
VALUE_OF = {
    Facet.ALL: "''",
    Facet.VERSION: "own.version",
    Facet.OPPONENT: "other.player",
    Facet.CHARACTER: "own.character",
    Facet.SIDE: "own.seat",
    Facet.DATE: "matches.day",
}

_COUNT = """INSERT INTO tallies
    SELECT '{facet}', game, rules_version, conditions, own.player, own.version, {value},
        {opponent_version}, own.outcome, :sign * count(*), :sign * sum(is_repeat)
    FROM {seats} JOIN matches ON matches.id = own.match_id
    WHERE own.match_id IN (SELECT value FROM json_each(:ids)) AND {counted}
    GROUP BY 2, 3, 4, 5, 6, 7, 8, 9
    ON CONFLICT DO UPDATE
    SET count = count + excluded.count, repeats = repeats + excluded.repeats"""
_STATEMENTS = [
    _COUNT.format(
        facet=facet,
        value=value,
        opponent_version="other.version" if facet is Facet.OPPONENT else "''",
        seats=BOTH_SEATS,
        counted=COUNTED,
    )
    for facet, value in VALUE_OF.items()
    if facet is not Facet.VERSION  # every tally is of one version, so those of `ALL` serve
]


def count(database: Database, match_ids: Sequence[int], sign: int) -> None:
    """Adds the matches to the tallies, or with a `sign` of -1 takes them out."""
    parameters = {"ids": json.dumps(list(match_ids)), "sign": sign}
    for statement in _STATEMENTS:
        database.execute(statement, parameters)
    if sign < 0:
        database.execute("DELETE FROM tallies WHERE count <= 0")


@contextmanager
def recounting(database: Database, match_ids: Sequence[int]) -> Iterator[None]:
    """Wraps a change to finished matches that moves them to other tallies."""
    found = database.execute(
        "SELECT id FROM matches WHERE deleted IS NULL AND id IN (SELECT value FROM json_each(?))",
        [json.dumps(list(match_ids))],
    )
    counted = [match_id for (match_id,) in found]
    count(database, counted, -1)
    yield
    count(database, counted, +1)
