"""Where a fighter can be hit. A box is near, far, bottom and top; all zeros is no box."""

from typing import TypeAlias

from kumite.games.dojo.names import Move
from kumite.games.dojo.sim.fighter import is_attack, is_crouched
from kumite.games.dojo.sim.numbers import within
from kumite.games.dojo.sim.state import Fighter
from kumite.games.dojo.sim.tables import PIXEL, Extent, Guard, Immunity, Kit
from kumite.system.compiled import compiled

Box: TypeAlias = tuple[int, int, int, int]
Area: TypeAlias = tuple[int, int, int, int]  # left, right, bottom and top, on the stage

TUCKED_LEGS = 20
_FALLING_HEIGHT = 64


@compiled
def box_of(extent: Extent) -> Box:
    # Adding 0 widens each number, so that all boxes are one type to the compiler.
    return extent.near + 0, extent.far + 0, extent.bottom + 0, extent.top + 0


@compiled
def is_immune(fighter: Fighter, kit: Kit, to: int) -> bool:
    attack = kit.attacks[fighter.move]
    return (
        attack.immune_to & to == to
        and is_attack(fighter.move)
        and within(attack.immune, fighter.frame)
    )


@compiled
def body_box(fighter: Fighter, kit: Kit) -> Box:
    move = fighter.move
    grounded = Move.DOWN <= move <= Move.WAKE_UP
    grappling = Move.THROWING <= move <= Move.THROW_BREAK
    if grounded or grappling or is_immune(fighter, kit, Immunity.ALL):
        return 0, 0, 0, 0
    bottom, top = 0, kit.height + 0
    if move == Move.FALLING:
        top = _FALLING_HEIGHT
    elif fighter.in_flight:
        bottom, top = TUCKED_LEGS, kit.height - TUCKED_LEGS // 2
    elif is_crouched(move, kit):
        top = kit.crouch_height
    return -kit.half_width + 0, kit.half_width + 0, bottom, top


@compiled
def limb_box(fighter: Fighter, kit: Kit) -> Box:
    """An attack leaves its limb out until half of its recovery has passed."""
    attack = kit.attacks[fighter.move]
    out = 0 < fighter.frame - attack.startup <= attack.active + attack.recovery // 2
    strikes = is_attack(fighter.move) and not attack.shoots and attack.guard != Guard.GRAB
    if not (out and strikes) or is_immune(fighter, kit, Immunity.ALL):
        return 0, 0, 0, 0
    near, _, bottom, top = box_of(attack.box)
    return near, attack.exposed + 0, bottom, top


@compiled
def placed(box: Box, x: int, y: int, facing: int) -> Area:
    near, far = x + facing * box[0] * PIXEL, x + facing * box[1] * PIXEL
    return min(near, far), max(near, far), y + box[2] * PIXEL, y + box[3] * PIXEL


@compiled
def on_fighter(box: Box, fighter: Fighter) -> Area:
    return placed(box, fighter.x, fighter.y, fighter.facing)


@compiled
def overlap(one: Area, other: Area) -> bool:
    wide = max(one[0], other[0]) < min(one[1], other[1])
    return wide and max(one[2], other[2]) < min(one[3], other[3])
