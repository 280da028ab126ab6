"""One frame of one match, CPU included. A batch of matches is a loop over `step`."""

from collections.abc import Sequence

from kumite.engine.rows import Finish, Phase, Struck
from kumite.games.dojo import names
from kumite.games.dojo.cpu.brain import cpu_pad
from kumite.games.dojo.names import Move
from kumite.games.dojo.sim import rounds, strikes, throws
from kumite.games.dojo.sim.controls import clear_controls, read_pad
from kumite.games.dojo.sim.fighter import update_fighter
from kumite.games.dojo.sim.row import write_row
from kumite.games.dojo.sim.space import settle
from kumite.games.dojo.sim.state import Match
from kumite.games.dojo.sim.tables import FrameTables
from kumite.system.compiled import Record, compiled, compiled_entry, inlined

_SLOW_MOTION_FRAMES = 44


@compiled
def start(match: Match, rules: FrameTables, seed: int) -> None:
    """Starts a match in a record that is a copy of what `blank_match` returned."""
    match.dice.state = seed
    rounds.start_episode(match, rules)


@compiled
def step(match: Match, rules: FrameTables, first_pad: int, second_pad: int) -> None:
    match.clock += 1
    match.flags = match.reward = 0
    elapsed = match.clock - match.phase_at
    if match.phase == Phase.FIGHT:
        # The CPU looks before the last frame's marks are cleared.
        if match.brains[0].level:
            first_pad = cpu_pad(match, rules, 0)
        if match.brains[1].level:
            second_pad = cpu_pad(match, rules, 1)
    for seat in range(2):
        fighter = match.fighters[seat]
        fighter.struck = Struck.NONE
        fighter.previous_x, fighter.previous_y = fighter.x, fighter.y
    if match.phase == Phase.FIGHT:
        _fight(match, rules, first_pad, second_pad)
    elif match.phase == Phase.ROUND_END:
        _end_round_frame(match, rules, elapsed)
    elif match.phase == Phase.INTRO:
        match.fighters[0].frame += 1
        match.fighters[1].frame += 1
        if elapsed == names.INTRO_FRAMES:
            rounds.enter(match, Phase.FIGHT)


@inlined
def _fight(match: Match, rules: FrameTables, first_pad: int, second_pad: int) -> None:
    first, second = match.fighters[0], match.fighters[1]
    flashing = first.flash > 0 or second.flash > 0
    read_pad(first, rules.kits[first.character], first_pad, flashing or first.hit_stop > 0)
    read_pad(second, rules.kits[second.character], second_pad, flashing or second.hit_stop > 0)
    if flashing:
        first.flash, second.flash = max(first.flash - 1, 0), max(second.flash - 1, 0)
        return
    _move_everything(match, rules)
    if strikes.can_connect(first, rules) or strikes.can_connect(second, rules):
        strikes.resolve_contacts(match, rules)
    if match.practice:
        rounds.refill_for_practice(first, rules)
        rounds.refill_for_practice(second, rules)
    else:
        match.frames_left -= 1
        rounds.judge_round(match, rules)


@compiled
def _move_everything(match: Match, rules: FrameTables) -> None:
    for seat in range(2):
        fighter = match.fighters[seat]
        update_fighter(fighter, rules.kits[fighter.character], match.clock)
        if fighter.shot.heading:
            strikes.move_shot(match, rules, seat)
    for seat in range(2):
        if match.fighters[1 - seat].move == Move.THROWN:
            throws.carry(match, rules, seat)
    settle(match, rules)


@compiled
def _end_round_frame(match: Match, rules: FrameTables, elapsed: int) -> None:
    if elapsed == 1:  # no sooner: the row that decides the round must keep its pads
        clear_controls(match.fighters[0].controls)
        clear_controls(match.fighters[1].controls)
    slowed = match.round_finish == Finish.KNOCKOUT and elapsed < _SLOW_MOTION_FRAMES
    if not slowed or elapsed % 2 == 0:
        _move_everything(match, rules)
        match.fighters[0].shot.heading = match.fighters[1].shot.heading = 0
    if elapsed >= names.WIN_POSE_FRAME:
        rounds.start_end_poses(match)
    if elapsed == names.ROUND_END_FRAMES:
        rounds.leave_round(match, rules)


@compiled_entry
def start_one(
    matches: Sequence[Match], rules: Sequence[FrameTables], seed: int, rows: Record
) -> None:
    start(matches[0], rules[0], seed)
    write_row(matches[0], rules[0], rows[0])


@compiled_entry
def advance_one(
    matches: Sequence[Match],
    rules: Sequence[FrameTables],
    first_pad: int,
    second_pad: int,
    rows: Record,
) -> int:
    """Fills `rows` with frames until the phase changes, and returns how many it filled."""
    match = matches[0]
    phase = match.phase
    for index in range(len(rows)):
        if match.phase != phase or phase == Phase.OVER:
            return index
        step(match, rules[0], first_pad, second_pad)
        write_row(match, rules[0], rows[index])
    return len(rows)
