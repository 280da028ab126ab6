"""The ratings and arcade difficulties of a game's CPU levels."""

import tomllib
from collections.abc import Iterable
from functools import cache
from typing import Any, Literal, TypeAlias

from kumite.engine.cpu import CPU, cpu_level_in
from kumite.engine.registry import diambra_profile
from kumite.engine.spec import GameSpec
from kumite.matches.ratings.fit import Anchor
from kumite.matches.ratings.rating import CENTRE
from kumite.replays.names import Named
from kumite.resources import RESOURCES

Difficulty: TypeAlias = Literal["easy", "medium", "hard"]

_UNMEASURED_STEP = 100


@cache
def _measured() -> dict[str, dict[str, Any]]:
    return tomllib.loads((RESOURCES / "ratings.toml").read_text(encoding="utf-8"))


def cpu_anchors(game: str, rules_version: str, players: Iterable[Named]) -> dict[int, Anchor]:
    """Returns the rating of each CPU level among the players, by its index in them."""
    by_version, anchors = _measured().get(game, {}).get("anchors", {}), {}
    # Edited rules, whose version is such as `2+5c0f`, are assumed to be like those they came from.
    known = by_version.get(rules_version.partition("+")[0], ())
    for number, player in enumerate(players):
        if player.kind != CPU:
            continue
        below = cpu_level_in(player.source) - 1
        if below < len(known):
            anchors[number] = Anchor(known[below], rules_version in by_version)
        else:
            anchors[number] = Anchor(CENTRE + _UNMEASURED_STEP * below, measured=False)
    return anchors


def arcade_levels(spec: GameSpec) -> dict[Difficulty, int]:
    """Kumite's own levels, or DIAMBRA's, or else the middle one, the top one and one between."""
    top = max(spec.cpu_levels)
    if spec.id in _measured():
        easy, medium, hard = _measured()[spec.id]["easy_medium_hard"]
    elif profile := diambra_profile(spec.id):
        easy, medium, hard = (min(level, top) for level in profile.easy_medium_hard)
    else:
        easy, medium, hard = (top + 1) // 2, (3 * top + 3) // 4, top
    return {"easy": easy, "medium": medium, "hard": hard}
