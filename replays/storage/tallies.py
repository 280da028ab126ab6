"""Running counts of outcomes, so that statistics cost the same however many matches there are."""

import json
from collections.abc import Sequence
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
    SELECT '{facet}', game, rules_version, own.player, {value}, own.outcome, :sign * count(*)
    FROM {seats} JOIN matches ON matches.id = own.match_id
    WHERE own.match_id IN (SELECT value FROM json_each(:ids)) AND {counted}
    GROUP BY 2, 3, 4, 5, 6
    ON CONFLICT (facet, game, rules_version, player, value, outcome)
    DO UPDATE SET count = count + excluded.count"""
_STATEMENTS = [
    _COUNT.format(facet=facet, value=value, seats=BOTH_SEATS, counted=COUNTED)
    for facet, value in VALUE_OF.items()
]


def count(database: Database, match_ids: Sequence[int], sign: int) -> None:
    """Adds the matches to the tallies, or with a `sign` of -1 takes them out."""
    parameters = {"ids": json.dumps(list(match_ids)), "sign": sign}
    for statement in _STATEMENTS:
        database.execute(statement, parameters)
    if sign < 0:
        database.execute("DELETE FROM tallies WHERE count <= 0")
