"""Writes a match's state row, which `dojo/fields.py` describes."""

from kumite.engine.rows import Stance
from kumite.games.dojo import names
from kumite.games.dojo.names import Move
from kumite.games.dojo.sim import fighter as fighters
from kumite.games.dojo.sim.boxes import Box, body_box, box_of, limb_box
from kumite.games.dojo.sim.numbers import clamp, pixels
from kumite.games.dojo.sim.state import Fighter, Match, Shot
from kumite.games.dojo.sim.tables import PIXEL, Attack, FrameTables, Guard, Kit
from kumite.system.compiled import Record, compiled, inlined

_CELS = tuple(names.CELS[move] for move in Move if move < names.FIRST_ATTACK)
_TOP_SPEED = 16


@compiled
def write_row(match: Match, rules: FrameTables, row: Record) -> None:
    write_observable(match, rules, row)
    row.phase = match.phase
    row.flags = match.flags
    row.reward = match.reward
    row.winner = match.winner
    row.finish = match.finish
    row.round = match.round
    row.clock = match.clock
    row.phase_at = match.phase_at
    row.scene = match.scene
    row.camera = pixels(match.camera)
    row.practice = match.practice
    row.round_winner = match.round_winner
    row.round_finish = match.round_finish
    for seat in range(2):
        fighter = match.fighters[seat]
        kit = rules.kits[fighter.character]
        _write_looks(fighter, kit, row, seat)
        _write_effects(fighter, row, seat)
        _write_boxes(fighter, kit, row, seat)


@compiled
def write_observable(match: Match, rules: FrameTables, row: Record) -> None:
    """Writes only the fields that an observation can hold: those that have a group."""
    row.stage = match.stage
    row.timer = (match.frames_left + names.FRAME_RATE - 1) // names.FRAME_RATE
    for seat in range(2):
        fighter = match.fighters[seat]
        _write_standing(fighter, row, seat)
        _write_motion(fighter, rules.kits[fighter.character], row, seat)
        _write_shot(fighter.shot, row, seat)
        row.combo[seat] = min(match.fighters[1 - seat].combo_taken, 99)


@compiled
def _write_standing(fighter: Fighter, row: Record, seat: int) -> None:
    stocks = fighter.meter // names.SUPER_BAR
    full = fighter.meter == fighter.meter_limit
    row.character[seat] = fighter.character
    row.health[seat] = fighter.health
    row.wins[seat] = fighter.wins
    row.stun_bar[seat] = fighter.stun
    row.stunned[seat] = fighter.move == Move.DIZZY
    row.super_bar[seat] = names.SUPER_BAR if full else fighter.meter % names.SUPER_BAR
    row.super_count[seat] = stocks


@inlined
def _write_motion(fighter: Fighter, kit: Kit, row: Record, seat: int) -> None:
    row.side[seat] = fighter.toward < 0
    row.facing[seat] = fighter.facing
    row.x[seat] = pixels(fighter.x)
    row.y[seat] = pixels(fighter.y)
    row.vx[seat] = clamp(pixels(fighter.x - fighter.previous_x), _TOP_SPEED)
    row.vy[seat] = clamp(pixels(fighter.y - fighter.previous_y), _TOP_SPEED)
    row.move[seat] = fighter.move
    row.stance[seat] = _stance(fighter, kit.attacks[fighter.move])
    row.busy[seat] = min(fighters.busy_frames(fighter), 255)


@compiled
def _write_shot(shot: Shot, row: Record, seat: int) -> None:
    row.shot_heading[seat] = shot.heading
    row.shot_x[seat] = pixels(shot.x) if shot.heading else 0
    row.shot_y[seat] = pixels(shot.y) if shot.heading else 0


@compiled
def _write_looks(fighter: Fighter, kit: Kit, row: Record, seat: int) -> None:
    row.pad[seat] = fighter.controls.pad
    row.outfit[seat] = fighter.outfit
    row.health_before[seat] = fighter.health_before
    row.cel[seat] = _cel(fighter, kit)
    row.shot[seat] = fighter.shot.move if fighter.shot.heading else 0


@compiled
def _write_effects(fighter: Fighter, row: Record, seat: int) -> None:
    row.struck[seat] = fighter.struck
    row.struck_by[seat] = fighter.struck_by
    row.hit_stop[seat] = fighter.hit_stop
    row.flash[seat] = fighter.flash
    row.spark[seat] = fighter.spark
    row.spark_x[seat] = fighter.spark_x
    row.spark_y[seat] = fighter.spark_y
    row.spark_at[seat] = fighter.spark_at
    row.cue[seat] = fighter.cue
    row.cue_at[seat] = fighter.cue_at


@compiled
def _write_boxes(fighter: Fighter, kit: Kit, row: Record, seat: int) -> None:
    attack = kit.attacks[fighter.move]
    active, grabs = fighters.is_active(fighter, attack), attack.guard == Guard.GRAB
    shot_box = box_of(kit.attacks[fighter.shot.move].shot_box)
    _write_box(row.body_box, seat, body_box(fighter, kit), True)
    _write_box(row.limb_box, seat, limb_box(fighter, kit), True)
    _write_box(row.hit_box, seat, box_of(attack.box), active and not grabs)
    _write_box(row.throw_box, seat, box_of(attack.box), active and grabs)
    _write_box(row.shot_box, seat, shot_box, fighter.shot.heading != 0)


@compiled
def _write_box(boxes: Record, seat: int, box: Box, present: bool) -> None:
    for edge in range(4):
        boxes[seat, edge] = box[edge] if present else 0


@compiled
def _stance(fighter: Fighter, attack: Attack) -> Stance:
    move = fighter.move
    if fighters.is_attack(move):
        if fighter.frame <= attack.startup:
            return Stance.STARTUP
        return Stance.ACTIVE if fighters.is_active(fighter, attack) else Stance.RECOVERY
    if fighters.is_jump(move):
        return Stance.MOVING if fighter.attacked_in_flight else Stance.FREE
    if fighters.is_free(move) or move >= Move.WIN:
        return Stance.FREE
    if fighters.is_blocking(move):
        return Stance.BLOCK_STUN
    if fighters.is_in_hit_stun(move) or move == Move.THROWN:
        return Stance.HIT_STUN
    if Move.FALLING <= move <= Move.WAKE_UP:
        return Stance.DOWN
    if move == Move.DIZZY:
        return Stance.DIZZY
    return Stance.RECOVERY if move >= Move.THROWING else Stance.MOVING


@compiled
def _cel(fighter: Fighter, kit: Kit) -> int:
    move, frame = fighter.move, max(fighter.frame - 1, 0)
    if fighters.is_attack(move):
        return _attack_cel(fighter, kit.attacks[move])
    cels = _CELS[move]
    if fighters.is_jump(move):
        return min((kit.jump_up - fighter.vy) * cels // (2 * kit.jump_up), cels - 1)
    if move == Move.FALLING:
        return 0 if frame < 4 else 1 if fighter.vy > PIXEL else 2 if fighter.vy > -3 * PIXEL else 3
    if move == Move.WIN:
        return frame // 8 if frame < 16 else 2 + frame // 14 % 2
    if move in (Move.CROUCH.value, Move.LOSE.value):
        return frame // 26 % cels
    if fighter.length == 0 or move == Move.DIZZY:
        return frame // (6 if Move.WALK_FORWARD <= move <= Move.WALK_BACK else 8) % cels
    return min(frame * cels // fighter.length, cels - 1)


@compiled
def _attack_cel(fighter: Fighter, attack: Attack) -> int:
    frame = fighter.frame - 1
    if frame < attack.startup:
        return names.WIND_UP_CEL + 2 * frame // attack.startup
    frame -= attack.startup
    if frame < attack.active:
        swings = attack.hits > 1 or attack.active > 12
        return names.CONTACT_CEL + (frame // 4 % 2 if swings else 2 * frame // attack.active)
    recovery = fighter.length - attack.startup - attack.active
    return names.RECOVERY_CEL + 2 * (frame - attack.active) // recovery
