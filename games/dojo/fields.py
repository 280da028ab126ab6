"""Dojo's state row. It holds all that picture and sound need, and no reference to frame data,
so a stored match plays as it did whatever happens to the rules afterwards.

Distances are pixels: x from the middle of the stage, y up from the floor. A field that ends in
`_at` is the `clock` at which something began.
"""

from functools import partial

from kumite.engine.rows import Field, Finish, Stance, Struck
from kumite.games.dojo import names
from kumite.games.dojo.frame_data import Ruleset, move_names

_FOREVER = 2**31 - 1
_WIDE = names.STAGE_HALF_WIDTH + 128  # projectiles and sparks reach past the walls
HIGHEST = 320
_seat = partial(Field, per_seat=True)
_choice = partial(Field.choice, per_seat=True)


def _box(name: str) -> Field:
    """Near, far, bottom and top, from the owner's feet in the way it faces. Zeros mean none."""
    return _seat(name, -HIGHEST, HIGHEST, width=4)


def dojo_fields(ruleset: Ruleset) -> tuple[Field, ...]:
    rules, moves = ruleset.rules, move_names()
    characters = [fighter.name for fighter in ruleset.roster]
    return (
        Field("stage", 1, names.LADDER_STAGES, group="basic"),
        Field("round", 1, 2 * rules.rounds_to_win - 1),  # a drawn round counts for both
        Field("timer", 0, 99, group="basic"),
        _seat("health", 0, rules.health, group="basic"),
        _seat("wins", 0, rules.rounds_to_win, group="basic"),
        _seat("side", 0, 1, kind="switch", group="basic"),
        _choice("character", characters, group="basic"),
        _seat("stun_bar", 0, rules.stun_bar, group="basic"),
        _seat("stunned", 0, 1, kind="switch", group="basic"),
        _seat("super_bar", 0, names.SUPER_BAR, group="basic"),
        _seat("super_count", 0, rules.super_stocks, group="basic"),
        _seat("x", -names.STAGE_HALF_WIDTH, names.STAGE_HALF_WIDTH, group="position"),
        _seat("y", 0, HIGHEST, group="position"),
        _seat("vx", -16, 16, group="position"),
        _seat("vy", -16, 16, group="position"),
        _seat("facing", -1, 1, group="position"),  # 1 is to the right
        # Which way the fighter's projectile flies, or 0 with none out.
        _seat("shot_heading", -1, 1, group="position"),
        _seat("shot_x", -_WIDE, _WIDE, group="position"),
        _seat("shot_y", 0, HIGHEST, group="position"),
        _choice("move", moves, group="move"),
        _choice("stance", Stance, group="move"),
        _seat("busy", 0, 255, group="move"),
        _seat("combo", 0, 99, group="move"),
        _choice("struck", Struck),
        _choice("struck_by", moves),
        # The rest is for picture and sound.
        Field("clock", 0, _FOREVER),
        Field("phase_at", 0, _FOREVER),
        Field("scene", 0, names.SCENES - 1),
        Field("camera", -names.CAMERA_REACH, names.CAMERA_REACH),  # the x in mid-screen
        Field("practice", 0, 1, kind="switch"),
        Field("round_winner", -1, 1),
        Field.choice("round_finish", Finish),
        _seat("outfit", 0, names.OUTFITS - 1),
        _seat("cel", 0, names.ATTACK_CELS - 1),
        _seat("hit_stop", 0, 99),  # frames for which an impact still holds the fighter
        _seat("flash", 0, names.FLASH_FRAMES),  # frames left of this fighter's super flash
        _seat("health_before", 0, rules.health),  # at the start of the combo being taken
        _choice("shot", moves),  # the special that made the projectile
        _choice("spark", names.Spark),
        _seat("spark_x", -_WIDE, _WIDE),
        _seat("spark_y", 0, HIGHEST),
        _seat("spark_at", 0, _FOREVER),
        _choice("cue", names.Cue),
        _seat("cue_at", 0, _FOREVER),
        _box("body_box"),
        _box("limb_box"),
        _box("hit_box"),
        _box("throw_box"),
        _box("shot_box"),  # from the projectile's own position
    )
