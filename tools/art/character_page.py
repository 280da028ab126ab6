"""Writes docs/dojo-characters.md and its pictures: `python -m tools.art.character_page`."""

import argparse
import sys
from collections.abc import Iterable, Iterator

from PIL import Image

from kumite.engine import pad
from kumite.engine.spec import Character
from kumite.games.dojo import names
from kumite.games.dojo.frame_data import AttackData, CharacterData, SpecialData, roster
from kumite.games.dojo.names import CONTACT_CEL, Move
from kumite.games.dojo.spec import dojo_spec
from tools.art.baking import ROOT
from tools.art.contact_sheet import cel_image

_PAGE = ROOT / "docs" / "dojo-characters.md"
_ARROWS = {"left": "←", "right": "→", "down": "↓", "down_left": "↙", "down_right": "↘"}
_IMMUNITIES = {
    "all": "Cannot be hit",
    "air": "Immune to air attacks",
    "shots": "Immune to projectiles",
    "air_and_shots": "Immune to air attacks and projectiles",
}
_INTRODUCTION = """\
# Dojo's characters

<!-- Made from the game's data by `python -m tools.art.character_page`. Do not edit. -->

Inputs are for a fighter who faces right. P is any punch and K any kick; the figures for a special
are for its light button. Times are frames, 60 to a second, and distances are pixels.

| Column | Meaning |
|---|---|
| Startup, Active, Recovery | Frames before the attack can hit, while it can, and after that |
| Damage | Out of {health} health, before combo scaling; 2 x 7 is two hits of 7 |
| Hit stun, Block stun | Frames for which the opponent cannot act |
| Reach | From the fighter's middle to the far edge of the hit box |
| Guard | How it can be blocked: either way, standing (high), crouching (low) or not at all (grab) |
"""


def _table(headings: str, lines: Iterable[Iterable[object]]) -> str:
    columns = headings.split(", ")
    cells = [columns, ["---"] * len(columns), *lines]
    return "".join(f"| {' | '.join(map(str, line))} |\n" for line in cells)


def _normal_title(name: str) -> str:
    place, _, button = name.partition("_")
    return f"{place.capitalize()} {button.upper()}".strip()


def _notes(attack: AttackData) -> Iterator[str]:
    if attack.knockdown:
        yield "Knocks down."
    if attack.cancel:
        yield "Cancels into specials."
    if attack.chain:
        yield f"Chains into {', '.join(map(_normal_title, attack.chain))}."
    if attack.immune:
        yield f"{_IMMUNITIES[attack.immune_to]} on frames {attack.immune[0]} to {attack.immune[1]}."
    if attack.armour:
        yield f"Absorbs a hit on frames {attack.armour[0]} to {attack.armour[1]}."


def _frame_data(name: str, attack: AttackData) -> list[object]:
    return [
        attack.title if isinstance(attack, SpecialData) else _normal_title(name),
        *attack.frames,
        f"{attack.hits} x {attack.damage}" if attack.hits > 1 else attack.damage,
        "" if attack.knockdown else attack.hit_stun,
        "" if attack.guard == "grab" else attack.block_stun,
        "projectile" if attack.shot else attack.box[1],
        attack.guard,
        " ".join(_notes(attack)),
    ]


def _section(fighter: CharacterData, character: Character) -> str:
    portraits = " ".join(
        f"![Outfit {outfit}](../resources/{path})"
        for outfit, path in enumerate(character.portraits)
    )
    moves = []
    for hint in character.moves:
        arrows = [_ARROWS[pad.MOVE_NAMES[direction]] for direction in hint.motion]
        moves.append((hint.name, " ".join([*arrows, "+".join(hint.buttons)]).strip(), hint.note))
    attacks = fighter.specials | fighter.normals
    return "\n".join(
        (
            f"## {fighter.name}\n\n{portraits}\n",
            f"{fighter.style}. Walks {fighter.walk[0]:g} a frame forward and {fighter.walk[1]:g} "
            f"back, and dashes {fighter.dash[0]} in {fighter.dash[1]} frames.\n",
            f"![Guard, specials and win](images/dojo-{fighter.name.lower()}.png)\n",
            _table("Move, Input, Note", moves),
            _table(
                "Attack, Startup, Active, Recovery, Damage, Hit stun, Block stun, Reach, Guard, "
                "Notes",
                (_frame_data(name, attack) for name, attack in attacks.items()),
            ),
        )
    )


def _poses(character: int) -> Image.Image:
    specials = [(special.id, CONTACT_CEL) for special in roster()[character].specials.values()]
    cels = [cel_image(character, *cel) for cel in ((Move.IDLE, 0), *specials, (Move.WIN, 2))]
    height, gap = max(-top for _, _, top in cels) + 16, 12
    strip = Image.new("RGBA", (sum(cel.width + gap for cel, _, _ in cels) + gap, height), "#484460")
    x = gap
    for image, _, top in cels:
        strip.alpha_composite(image, (x, height - 8 + top))
        x += image.width + gap
    doubled = strip.resize((2 * strip.width, 2 * height), Image.Resampling.NEAREST)
    return doubled.convert("RGB").quantize(128)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="fail if the page is out of date")
    sections = map(_section, roster(), dojo_spec().characters)
    page = "\n".join((_INTRODUCTION.format(health=names.FULL_HEALTH), *sections)).encode()
    if parser.parse_args().check:
        if _PAGE.read_bytes() != page:
            sys.exit(f"{_PAGE.name} is out of date. Run `python -m tools.art.character_page`.")
        return
    _PAGE.write_bytes(page)
    for character, fighter in enumerate(roster()):
        _poses(character).save(_PAGE.parent / "images" / f"dojo-{fighter.name.lower()}.png")


if __name__ == "__main__":
    main()
