"""Rounds, matches and the arcade ladder."""

from kumite.engine.rows import NOBODY, Finish, Flag, Phase
from kumite.games.dojo import names
from kumite.games.dojo.names import Move
from kumite.games.dojo.sim.fighter import begin, is_free
from kumite.games.dojo.sim.numbers import roll
from kumite.games.dojo.sim.state import DRAWN, Fighter, Match
from kumite.games.dojo.sim.tables import PIXEL, FrameTables
from kumite.system.compiled import compiled

CERTAIN = 1_000_000
_ROUND_DONE = int(Flag.ROUND_DONE)
_STAGE_DONE = int(Flag.STAGE_DONE)
_GAME_DONE = int(Flag.GAME_DONE)
_EPISODE_DONE = int(Flag.EPISODE_DONE)
_NEAREST_START = 56
_START_SPREAD = 36
_REFILL_FRAMES = 45


@compiled
def enter(match: Match, phase: int) -> None:
    match.phase = phase
    match.phase_at = match.clock


@compiled
def _seat_drawn(match: Match, turn: int) -> int:
    return 1 - turn if match.swapped else turn


@compiled
def start_episode(match: Match, rules: FrameTables) -> None:
    """Draws all that the setup leaves open, and starts the first round."""
    match.stage = 1
    match.winner = NOBODY
    match.scene = roll(match.dice, names.SCENES)
    for turn in range(2):
        seat = _seat_drawn(match, turn)
        config, fighter = match.seats[seat], match.fighters[seat]
        # Every die is rolled whether or not it is needed, so one choice does not move the rest.
        character, outfit = (
            roll(match.dice, rules.character_count),
            roll(match.dice, config.outfits),
        )
        fighter.character = character if config.character == DRAWN else config.character
        fighter.outfit = outfit if config.outfit == DRAWN else config.outfit
        match.brains[seat].dice.state = roll(match.dice, 1 << 30) << 30 | roll(match.dice, 1 << 30)
    _start_match(match, rules)


@compiled
def _start_match(match: Match, rules: FrameTables) -> None:
    first, second = match.fighters[0], match.fighters[1]
    look_alike = rules.kits[first.character].look == rules.kits[second.character].look
    if look_alike and first.outfit == second.outfit:
        seat = _cpu_seat(match) if match.arcade else _seat_drawn(match, 1)
        match.fighters[seat].outfit ^= 1
    first.wins = second.wins = 0
    first.meter = second.meter = names.SUPER_BAR * rules.starting_stocks
    first.meter_limit = second.meter_limit = names.SUPER_BAR * rules.super_stocks
    first.meter_percent = second.meter_percent = rules.meter_percent
    first.stun_limit = second.stun_limit = rules.stun_bar
    match.round = 0
    _start_round(match, rules)


@compiled
def _start_round(match: Match, rules: FrameTables) -> None:
    match.round += 1
    match.frames_left = rules.round_seconds * names.FRAME_RATE
    match.round_winner = NOBODY
    match.round_finish = Finish.NONE
    match.camera = 0
    for turn in range(2):
        seat = _seat_drawn(match, turn)
        distance = _NEAREST_START + roll(match.dice, _START_SPREAD)
        _stand_ready(match.fighters[seat], rules, 1 - 2 * seat, distance)
    enter(match, Phase.INTRO)


@compiled
def _stand_ready(fighter: Fighter, rules: FrameTables, facing: int, distance: int) -> None:
    fighter.health = fighter.health_before = rules.health
    fighter.facing = fighter.toward = facing
    fighter.x = fighter.previous_x = -facing * distance * PIXEL
    fighter.y = fighter.previous_y = fighter.vx = fighter.vy = fighter.slide = 0
    fighter.stun = fighter.calm_frames = fighter.combo_taken = fighter.throw_immunity = 0
    fighter.hit_stop = fighter.flash = 0
    fighter.in_flight = fighter.dizzy_due = fighter.was_dizzy = False
    begin(fighter, Move.IDLE, 0)


@compiled
def _cpu_seat(match: Match) -> int:
    return 1 if match.seats[1].cpu else 0


@compiled
def judge_round(match: Match, rules: FrameTables) -> None:
    """Ends the round if a fighter or the clock has run out."""
    knockout = match.fighters[0].health == 0 or match.fighters[1].health == 0
    if knockout or match.frames_left <= 0:
        _end_round(match, rules, knockout)


@compiled
def _end_round(match: Match, rules: FrameTables, knockout: bool) -> None:
    first, second = match.fighters[0], match.fighters[1]
    finish = Finish.KNOCKOUT if knockout else Finish.TIME
    match.round_winner = _leader(first.health, second.health)
    match.round_finish = Finish.DRAW if match.round_winner == NOBODY else finish
    for seat in range(2):
        fighter = match.fighters[seat]
        fighter.wins += 0 if match.round_winner == 1 - seat else 1
        fighter.shot.heading = fighter.flash = 0
    match.outcome = _ROUND_DONE
    if max(first.wins, second.wins) == rules.rounds_to_win:
        winner = _leader(first.wins, second.wins)
        match.outcome |= (
            _ladder_flags(match, winner) if match.arcade else _GAME_DONE | _EPISODE_DONE
        )
        if match.outcome & _EPISODE_DONE:
            match.winner = winner
            match.finish = Finish.DRAW if winner == NOBODY else finish
    match.flags = match.outcome
    enter(match, Phase.ROUND_END)


@compiled
def _leader(first: int, second: int) -> int:
    return NOBODY if first == second else 0 if first > second else 1


@compiled
def _ladder_flags(match: Match, winner: int) -> int:
    if winner == 1 - _cpu_seat(match):
        cleared = match.stage == names.LADDER_STAGES
        return _STAGE_DONE | (_GAME_DONE | _EPISODE_DONE if cleared else 0)
    if match.continues_left > 0:
        match.continues_left -= 1
        return _GAME_DONE
    goes_on = roll(match.dice, CERTAIN) < match.continue_chance
    return _GAME_DONE if goes_on else _GAME_DONE | _EPISODE_DONE


@compiled
def start_end_poses(match: Match) -> None:
    for seat in range(2):
        fighter = match.fighters[seat]
        if is_free(fighter.move) or fighter.move == Move.DIZZY:
            begin(fighter, Move.WIN if match.round_winner == seat else Move.LOSE, 0)


@compiled
def leave_round(match: Match, rules: FrameTables) -> None:
    if match.outcome & _EPISODE_DONE:
        enter(match, Phase.OVER)
    elif match.outcome & (_STAGE_DONE | _GAME_DONE):
        if match.outcome & _STAGE_DONE:
            _climb(match, rules)
        _start_match(match, rules)
    else:
        _start_round(match, rules)


@compiled
def _climb(match: Match, rules: FrameTables) -> None:
    rival = match.fighters[_cpu_seat(match)]
    rival.character = (rival.character + 1) % rules.character_count
    rival.outfit = match.stage // rules.character_count % names.OUTFITS
    match.stage += 1
    match.scene = (match.scene + 1) % names.SCENES


@compiled
def refill_for_practice(fighter: Fighter, rules: FrameTables) -> None:
    if fighter.combo_taken == 0 and fighter.calm_frames >= _REFILL_FRAMES:
        fighter.health = fighter.health_before = rules.health
        fighter.stun = 0
    if is_free(fighter.move):
        fighter.meter = fighter.meter_limit
