"""Plans a row: the stage, the HUD, the fighters and their effects, and then any banner."""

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
from kumite.games.dojo.picture.art import Art
from kumite.games.dojo.picture.draw_list import lean_last, put
from kumite.games.dojo.picture.hud import look_of, plan_banner, plan_hud
from kumite.games.dojo.picture.hud_layout import HudLayout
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
_OFF_SCREEN = 64  # how far out drifting scenery goes before it comes round again


@compiled
def plan_scene(plan: Record, row: Record, art: Art) -> None:
    shake, hud = _shake(row), art.hud[0]
    _plan_stage(plan, row, art.scenery, shake)
    origin, floor = _MIDDLE - row.camera, FLOOR_LINE + shake
    columns = (_column(row, 0, origin, art), _column(row, 1, origin, art))
    for seat in range(2):
        x = columns[seat]
        if row.flash[seat]:
            cel = (FLASH_FRAMES - row.flash[seat]) * FLASH_CELS // FLASH_FRAMES
            put(plan, Group.DIM.value, 0, 0, 0, 1)
            put(plan, Group.FLASH.value, cel, x, floor - row.y[seat] - 60, row.facing[seat])
        put(plan, Group.SHADOW.value, _shadow_size(row, seat), x, floor, row.facing[seat])
    plan_hud(plan, row, hud)  # behind the fighters, since a high jump reaches it
    # Whoever attacks is in front, so that the blow is seen.
    front = 1 if _prominence(row, 1) > _prominence(row, 0) else 0
    for turn in range(2):
        seat = (front + 1 + turn) % 2
        _plan_fighter(plan, row, hud, seat, columns[seat], floor)
    for seat in range(2):
        _plan_effects(plan, row, seat, origin, floor)
    for seat in range(2):
        _plan_spark(plan, row, seat, origin, floor)
    plan_banner(plan, row, hud)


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
def _fighter_sprite(row: Record, hud: HudLayout, seat: int) -> tuple[int, int]:
    """Its group, and its number in that group."""
    group = Group.FIGHTER.value + look_of(row, hud, seat) * OUTFITS + row.outfit[seat]
    return group, row.move[seat] * ATTACK_CELS + row.cel[seat]


@compiled
def _column(row: Record, seat: int, origin: int, art: Art) -> int:
    """Someone who reels, falls or lies in a corner is moved in until all of them is in view."""
    x = origin + int(row.x[seat])
    if not Move.HIT_STANDING.value <= row.move[seat] <= Move.THROWN.value:
        return x
    group, number = _fighter_sprite(row, art.hud[0], seat)
    if not (0 <= group < len(art.groups) - 1 and 0 <= row.cel[seat] < ATTACK_CELS):
        return x
    sprite = art.sprites[min(art.groups[group] + number, len(art.sprites) - 1)]
    left = -sprite.left - sprite.width if row.facing[seat] < 0 else sprite.left
    return int(min(max(x, -left), SCREEN_WIDTH - left - sprite.width))


@compiled
def _shadow_size(row: Record, seat: int) -> int:
    return 4 if row.move[seat] == Move.DOWN.value else max(0, 3 - int(row.y[seat]) // 22)


@compiled
def _prominence(row: Record, seat: int) -> int:
    move = row.move[seat]
    attacking = move >= FIRST_ATTACK or move == Move.THROWING.value or move == Move.WIN.value
    return (2 if attacking else 0) + (1 if row.facing[seat] > 0 else 0)


@compiled
def _plan_fighter(plan: Record, row: Record, hud: HudLayout, seat: int, x: int, floor: int) -> None:
    move, facing = row.move[seat], row.facing[seat]
    y = floor - row.y[seat]
    if row.hit_stop[seat] and Move.BLOCK_HIGH.value <= move <= Move.FALLING.value:
        x += facing * min(3, 1 + row.hit_stop[seat] // 4) * (1 if row.hit_stop[seat] & 2 else -1)
    group, number = _fighter_sprite(row, hud, seat)
    put(plan, group, number, x, y, facing)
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
