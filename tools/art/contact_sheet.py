"""Every cel of a fighter with its boxes: `python -m tools.art.contact_sheet FOLDER`."""

import argparse
from pathlib import Path

from PIL import Image, ImageDraw

from kumite.games.dojo import names
from kumite.games.dojo.frame_data import move_names, roster
from kumite.games.dojo.names import Move
from kumite.games.dojo.picture.sheets import Group, sheets

_CELL_WIDTH, _CELL_HEIGHT, _COLUMNS = 164, 146, 12
_CROUCHED = (Move.CROUCH, Move.BLOCK_LOW, Move.HIT_CROUCHING)


def cel_image(character: int, move: int, cel: int) -> tuple[Image.Image, int, int]:
    """With its left and top from the fighter's feet."""
    group = Group.FIGHTER + character * names.OUTFITS
    indices, left, top = sheets().sprite(group, move * names.ATTACK_CELS + cel)
    palette = sheets().palettes[sheets().sprites[sheets().groups[group]]["palette"]]
    return Image.fromarray(palette[indices]), left, top


def contact_sheet(character: int) -> Image.Image:
    fighter = roster()[character]
    attacks = fighter.attacks
    counts = dict(names.CELS) | dict.fromkeys(attacks, names.ATTACK_CELS)
    cels = [(move, cel) for move, count in counts.items() for cel in range(count)]
    size = (_COLUMNS * _CELL_WIDTH, -(-len(cels) // _COLUMNS) * _CELL_HEIGHT)
    sheet = Image.new("RGBA", size, "#585870")
    pen = ImageDraw.Draw(sheet)
    for place, (move, cel) in enumerate(cels):
        x = place % _COLUMNS * _CELL_WIDTH + 54
        y = (place // _COLUMNS + 1) * _CELL_HEIGHT - 12
        attack = attacks.get(move)
        crouched = attack.crouched if attack else move in _CROUCHED
        height = fighter.crouch_height if crouched else fighter.height
        pen.rectangle(
            (x - fighter.half_width, y - height, x + fighter.half_width, y), None, "#68a088"
        )
        image, left, top = cel_image(character, move, cel)
        sheet.alpha_composite(image, (x + left, y + top))
        if attack and names.CONTACT_CEL <= cel < names.RECOVERY_CEL:
            near, far, low, high = attack.shot.box if attack.shot else attack.box
            out, up = attack.shot.start if attack.shot else (0, 0)
            pen.rectangle(
                (x + out + near, y - up - high, x + out + far, y - up - low), None, "#ff4040"
            )
        pen.text((x - 30, y), f"{move_names()[move]} {cel}", "#ffffff")
    return sheet


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    folder.mkdir(parents=True, exist_ok=True)
    for character, fighter in enumerate(roster()):
        contact_sheet(character).save(folder / f"{fighter.name.lower()}.png")


if __name__ == "__main__":
    main()
