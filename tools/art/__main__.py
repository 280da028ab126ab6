import argparse
from collections.abc import Callable
from functools import partial

import cv2

from kumite.games.dojo.frame_data import roster
from kumite.games.dojo.names import OUTFITS
from kumite.games.dojo.picture.sheets import Group
from tools.art.baking import bake
from tools.art.effects import effect_sprites
from tools.art.figures.cast import CAST
from tools.art.figures.sprites import fighter_sprites, palette
from tools.art.hud import hud_sprites
from tools.art.portraits import bake_portraits
from tools.art.shadow_boxing import bake_shadow_boxing
from tools.art.stages import bake_stages


def _bake_fighter(character: int) -> None:
    fighter = roster()[character]
    palettes = [palette(CAST[fighter.name], outfit) for outfit in range(OUTFITS)]
    sprites = fighter_sprites(fighter)
    bake(fighter.name.lower(), {Group.FIGHTER + character * OUTFITS: sprites}, palettes)


def main() -> None:
    jobs: dict[str, Callable[[], None]] = {
        **{each.name.lower(): partial(_bake_fighter, n) for n, each in enumerate(roster())},
        "portraits": bake_portraits,
        "shadow-boxing": bake_shadow_boxing,
        "stages": bake_stages,
        "effects": lambda: bake("effects", effect_sprites()),
        "hud": lambda: bake("hud", hud_sprites()),
    }
    parser = argparse.ArgumentParser("python -m tools.art", description="Bakes Dojo's art.")
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(jobs)}; by default all")
    parts = parser.parse_args().parts or jobs
    if unknown := set(parts) - set(jobs):
        parser.error(f"no such part: {', '.join(sorted(unknown))}. Choose from {', '.join(jobs)}.")
    cv2.setNumThreads(0)  # the shapes are too small to share out
    for part in parts:
        jobs[part]()


if __name__ == "__main__":
    main()
