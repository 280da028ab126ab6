"""The still pictures between matches, as data, and the contract of whoever draws them."""

from dataclasses import dataclass
from typing import Protocol

from kumite.engine.game import Picture
from kumite.matches.broadcast.playlist import StandingsLine
from kumite.replays.playback import Playback
from kumite.replays.record import MatchHeader
from kumite.replays.sharing.exporting import Painter


@dataclass(frozen=True)
class Card:
    title: str  # of the broadcast
    heading: str
    versus: MatchHeader | None = None  # the match that comes next
    standings: tuple[StandingsLine, ...] = ()
    notes: tuple[str, ...] = ()


class Artist(Protocol):
    """Draws in red, green and blue, at exactly the width and height that it is given."""

    def card(self, card: Card, size: tuple[int, int]) -> Picture: ...

    def fight(self, playback: Playback, size: tuple[int, int]) -> Painter: ...
