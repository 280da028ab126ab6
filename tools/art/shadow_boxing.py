"""The animation that the window shows while Dojo compiles, and so cannot draw yet."""

from PIL import Image

from kumite.games.dojo.frame_data import roster
from kumite.games.dojo.names import ATTACK_CELS, CELS, Move
from tools.art.baking import ROOT
from tools.art.figures.cast import CAST
from tools.art.figures.sprites import fighter_sprites, palette

_WIDTH, _HEIGHT, _FLOOR, _SCALE = 180, 124, 120, 2
_CEL_MS = 80
_ROUTINE = (
    *(Move.IDLE, Move.IDLE, Move.STAND_LP, Move.STAND_LP, Move.STAND_HP, Move.IDLE),
    *(Move.STAND_MK, Move.STAND_HK, Move.IDLE, Move.STAND_MP, Move.OVERHEAD),
)


def bake_shadow_boxing() -> None:
    fighter = roster()[0]
    sprites, colours = fighter_sprites(fighter), palette(CAST[fighter.name], 0)
    frames = []
    for move in _ROUTINE:
        for cel in range(CELS.get(move, ATTACK_CELS)):
            sprite, frame = sprites[move * ATTACK_CELS + cel], Image.new("RGBA", (_WIDTH, _HEIGHT))
            place = _WIDTH // 2 + sprite.left, _FLOOR + sprite.top
            frame.paste(Image.fromarray(colours[sprite.pixels]), place)
            size = _WIDTH * _SCALE, _HEIGHT * _SCALE
            frames.append(frame.resize(size, Image.Resampling.NEAREST))
    path = ROOT / "resources/dojo/shadow-boxing.gif"
    frames[0].save(
        path, save_all=True, append_images=frames[1:], duration=_CEL_MS, loop=0, disposal=2
    )
