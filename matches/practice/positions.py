"""The places that practice can start from. The fighters walk there, out of sight."""

from enum import StrEnum

from kumite.engine import pad
from kumite.engine.game import Game
from kumite.engine.rows import Phase
from kumite.engine.setup import Setup


class Position(StrEnum):
    MIDDLE = "middle"
    CLOSE = "close"
    SWAPPED = "swapped"
    DUMMY_CORNERED = "dummy_cornered"
    PLAYER_CORNERED = "player_cornered"
    SAVED = "saved"  # wherever the player last saved


# The player's pad, the dummy's and the frames to hold them, for a player on the left.
_MEET = (pad.RIGHT, pad.LEFT, 60)
_WALKS = {
    Position.MIDDLE: (),
    Position.CLOSE: (_MEET,),
    Position.SWAPPED: (_MEET, (pad.UP | pad.RIGHT, 0, 8), (0, 0, 60), (pad.RIGHT, pad.LEFT, 20)),
    Position.DUMMY_CORNERED: ((pad.RIGHT, pad.RIGHT, 600),),
    Position.PLAYER_CORNERED: ((pad.LEFT, pad.LEFT, 600),),
}
_SETTLING_FRAMES = 60  # so that the game has forgotten the walk's pads


def take_position(game: Game, setup: Setup, position: Position, dummy_seat: int) -> None:
    """Starts the match over, and leaves it at `position`, with both seats on their pads."""
    game.reset(setup)
    for seat, chosen in enumerate(setup.seats):
        if chosen.cpu:
            game.set_cpu(seat, 0)
    while game.state()["phase"] == Phase.INTRO:
        game.advance(pad.NEUTRAL, _SETTLING_FRAMES)
    for player, dummy, frames in (*_WALKS[position], (0, 0, _SETTLING_FRAMES)):
        pads = (player, dummy) if dummy_seat else (pad.mirrored(dummy), pad.mirrored(player))
        game.advance(pads, frames)
