"""The three stages. They keep to middle tones behind the fighters, who must stand out in grey."""

from kumite.games.dojo.names import SCREEN_WIDTH
from kumite.games.dojo.picture.sheets import Group
from tools.art.baking import Sprite, bake, update_index
from tools.art.stages import forge, lake, temple


def bake_stages() -> None:
    table = []
    for scene, stage in enumerate((temple, forge, lake)):
        sprites: list[Sprite] = []
        numbers: dict[int, int] = {}
        pieces = stage.pieces()
        for piece in pieces:
            if id(piece.cels) not in numbers:
                numbers[id(piece.cels)] = len(sprites)
                sprites += piece.cels
            cels = (numbers[id(piece.cels)], len(piece.cels), piece.cel_frames)
            place = (SCREEN_WIDTH // 2 + piece.x, piece.y, piece.depth, piece.lean)
            table.append([scene, *cels, *place, *piece.drift])
        bake(stage.__name__.rpartition(".")[2], {Group.SCENERY + scene: sprites})
    update_index("scenery", table)
