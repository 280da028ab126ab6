"""Reward shaping that weans an agent off its favourite blows."""

from typing import Any

import numpy as np

import kumite

GAME: Any = kumite.make("dojo").unwrapped
MOVES = GAME.game_spec.field("move").labels
FAVOURITE = np.isin(MOVES, ["stand_mp", "stand_hp", "stand_hk"])
PLAIN = np.array([move.startswith(("stand", "jump")) for move in MOVES])


def variety(before: dict[str, Any], after: dict[str, Any]) -> Any:
    """Its three favourites earn less than their damage, and a low, a throw or a special more."""
    dealt = np.maximum(before["opp"]["health"] - after["opp"]["health"], 0) / 80
    move = after["own"]["move"]
    return dealt * (0.3 * ~PLAIN[move] - 0.5 * FAVOURITE[move])
