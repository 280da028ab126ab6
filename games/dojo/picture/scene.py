"""Plans a row: the stage, the fighters and their effects, and then the HUD."""

from kumite.games.dojo.names import (
    ATTACK_CELS,
    FIRST_ATTACK,
    FIRST_SPECIAL,
    FLASH_FRAMES,
    FLOOR_LINE,
    OUTFITS,
    SCREEN_HEIGHT,
    SCREEN_WIDTH,
    Cue,
    Move,
    Spark,
)
from kumite.games.dojo.picture.draw_list import lean_last, put
from kumite.games.dojo.picture.hud import plan_banner, plan_hud
from kumite.games.dojo.picture.sheets import (
    DUST_CELS,
    FLASH_CELS,
    SHOT_CELS,
    SPARK_CELS,
    STAR_CELS,
    Group,
)
from kumite.system.compiled import Record, compiled

_MIDDLE = SCREEN_WIDTH // 2
_SHAKE_FRAMES = 12
_LYING_REACH = 56
_OFF_SCREEN = 64  # how far out drifting scenery goes before it comes round again


@compiled
def plan_scene(plan: Record, row: Record, scenery: Record) -> None:
    shake = _shake(row)
    _plan_stage(plan, row, scenery, shake)
    origin, floor = _MIDDLE - row.camera, FLOOR_LINE + shake
    for seat in range(2):
        x = _column(row, seat, origin)
        if row.flash[seat]:
            cel = (FLASH_FRAMES - row.flash[seat]) * FLASH_CELS // FLASH_FRAMES
            put(plan, Group.DIM.value, 0, 0, 0, 1)
            put(plan, Group.FLASH.value, cel, x, floor - row.y[seat] - 60, row.facing[seat])
        put(plan, Group.SHADOW.value, _shadow_size(row, seat), x, floor, row.facing[seat])
    # Whoever attacks is in front, so that the blow is seen.
    front = 1 if _prominence(row, 1) > _prominence(row, 0) else 0
    for turn in range(2):
        _plan_fighter(plan, row, (front + 1 + turn) % 2, origin, floor)
    for seat in range(2):
        _plan_effects(plan, row, seat, origin, floor)
    for seat in range(2):
        _plan_spark(plan, row, seat, origin, floor)
    plan_hud(plan, row)
    plan_banner(plan, row)


@compiled
def _shake(row: Record) -> int:
    """How far the world is jolted downwards."""
    force = 0
    for seat in range(2):
        spark = row.spark[seat]
        left = _SHAKE_FRAMES - (row.clock - row.spark_at[seat])
        if spark == Spark.KNOCKOUT.value:
            force = max(force, (left + _SHAKE_FRAMES) // 6)
        elif spark == Spark.HEAVY.value or spark == Spark.COUNTER.value:
            force = max(force, left // 4)
        if row.cue[seat] == Cue.THUD.value:
            force = max(force, (_SHAKE_FRAMES - (row.clock - row.cue_at[seat])) // 4)
    force = min(force, 4)
    return force if row.clock & 2 else -force


@compiled
def _plan_stage(plan: Record, row: Record, scenery: Record, shake: int) -> None:
    for line in range(len(scenery)):
        prop = scenery[line]
        if prop.scene != row.scene:
            continue
        x = prop.x - ((row.camera * prop.depth + 128) >> 8)
        y = prop.y + shake
        if prop.drift_x or prop.drift_y:
            x += _OFF_SCREEN + (row.clock * prop.drift_x >> 4)
            x = x % (SCREEN_WIDTH + 2 * _OFF_SCREEN) - _OFF_SCREEN
            y = (y + (row.clock * prop.drift_y >> 4)) % SCREEN_HEIGHT
        sprite = prop.sprite
        if prop.cels > 1:
            sprite += (row.clock // prop.cel_frames + line) % prop.cels
        put(plan, Group.SCENERY.value + row.scene, sprite, x, y, 1)
        lean_last(plan, -row.camera * prop.lean)


@compiled
def _column(row: Record, seat: int, origin: int) -> int:
    """Someone knocked out in a corner would lie half off the screen, so they are moved in."""
    x = origin + int(row.x[seat])
    if row.health[seat] > 0 or not Move.FALLING.value <= row.move[seat] <= Move.DOWN.value:
        return x
    margin = _LYING_REACH if row.move[seat] == Move.DOWN.value else 30 + 8 * int(row.cel[seat])
    return min(max(x, margin), SCREEN_WIDTH - margin)


@compiled
def _shadow_size(row: Record, seat: int) -> int:
    return 4 if row.move[seat] == Move.DOWN.value else max(0, 3 - int(row.y[seat]) // 22)


@compiled
def _prominence(row: Record, seat: int) -> int:
    move = row.move[seat]
    attacking = move >= FIRST_ATTACK or move == Move.THROWING.value or move == Move.WIN.value
    return (2 if attacking else 0) + (1 if row.facing[seat] > 0 else 0)


@compiled
def _plan_fighter(plan: Record, row: Record, seat: int, origin: int, floor: int) -> None:
    move, facing = row.move[seat], row.facing[seat]
    x, y = _column(row, seat, origin), floor - row.y[seat]
    if row.hit_stop[seat] and Move.BLOCK_HIGH.value <= move <= Move.FALLING.value:
        x += facing * min(3, 1 + row.hit_stop[seat] // 4) * (1 if row.hit_stop[seat] & 2 else -1)
    group = Group.FIGHTER.value + row.character[seat] * OUTFITS + row.outfit[seat]
    put(plan, group, move * ATTACK_CELS + row.cel[seat], x, y, facing)
    if move == Move.DIZZY.value:
        head = y - max(row.body_box[seat, 3], 88) + 2
        put(plan, Group.STAR.value, row.clock // 4 % STAR_CELS, x + 4 * facing, head, facing)


@compiled
def _plan_effects(plan: Record, row: Record, seat: int, origin: int, floor: int) -> None:
    facing, cue = row.facing[seat], row.cue[seat]
    if cue == Cue.LAND.value or cue == Cue.DASH.value or cue == Cue.THUD.value:
        cel = (row.clock - row.cue_at[seat]) // 3
        if cel < DUST_CELS:
            put(plan, Group.DUST.value, cel, origin + row.x[seat], floor, facing)
    if row.shot_heading[seat]:
        cel = (row.shot[seat] - FIRST_SPECIAL) * SHOT_CELS + row.clock // 3 % SHOT_CELS
        x, y = origin + row.shot_x[seat], floor - row.shot_y[seat]
        put(plan, Group.SHOT.value, cel, x, y, row.shot_heading[seat])


@compiled
def _plan_spark(plan: Record, row: Record, seat: int, origin: int, floor: int) -> None:
    cel = (row.clock - row.spark_at[seat]) // (4 if row.spark[seat] == Spark.KNOCKOUT.value else 2)
    if row.spark[seat] and 0 <= cel < SPARK_CELS:
        x, y = origin + row.spark_x[seat], floor - row.spark_y[seat]
        put(plan, Group.SPARK.value, row.spark[seat] * SPARK_CELS + cel, x, y, row.facing[seat])
