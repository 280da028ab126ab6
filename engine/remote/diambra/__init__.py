"""The protocol of DIAMBRA's engine, as a server and as a client."""

from collections.abc import Mapping
from typing import Any

from kumite.engine.spec import GameSpec

# The only games that DIAMBRA's own client accepts.
STOCK_IDS = (
    *("doapp", "kof98umh", "mvsc", "samsh5sp", "sfiii3n"),
    *("soulclbr", "tektagt", "umk3", "xmvsf"),
)
# The three parts of `ultimate_style`, as options of a game.
ULTIMATE_OPTIONS = ("ultimate_dash", "ultimate_evade", "ultimate_bar")


def options_of(spec: GameSpec, asked: Mapping[str, Any]) -> dict[str, int]:
    """Keeps the options that the game has. DIAMBRA counts their choices from 1."""
    return {each.name: asked[each.name] - 1 for each in spec.options if asked.get(each.name)}
