"""The compiled step of many matches. It keeps the timing of `View`, and is tested against it."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from kumite.engine import batch, pad
from kumite.engine.batch import CHOICE, NEXT_SEED, NO_AGENT, SlotCommand
from kumite.engine.rows import Flag, Phase
from kumite.engine.view.batched import Targets, encode
from kumite.engine.view.macros import MACRO
from kumite.games.dojo.batch.prefetching import prefetch
from kumite.games.dojo.records import record_type
from kumite.games.dojo.sim.row import write_observable, write_row
from kumite.games.dojo.sim.state import Match
from kumite.games.dojo.sim.tables import FrameTables
from kumite.games.dojo.step import start, step
from kumite.system.compiled import Record, compiled, compiled_entry

_derive_seed, _mirrored = compiled(batch.derive_seed), compiled(pad.mirrored)
_STAGE_DONE, _EPISODE_DONE = int(Flag.STAGE_DONE), int(Flag.EPISODE_DONE)
_FLAGS = len(Flag)


class BatchTiming:
    """What all matches of a batch share."""

    agents: int
    period: int
    delay: int
    step_ratio: int
    no_op_max: int
    max_steps: int  # 0 for no limit
    stacks_actions: bool
    keeps_states: bool
    draws: bool
    side_column: int  # of the first seat, if agents always face right; otherwise 0


class EpisodeProgress:
    """Where one match stands in its episode."""

    seat: int  # of the first agent
    steps: int
    decision: int  # counted from 0 in each round
    shown: int  # which of the match's captures the first agent sees
    other_delay: int  # of the second agent, or `NO_AGENT`
    other_shown: int
    resumes: bool  # its next episode goes on from the match as it stands


TIMING, PROGRESS = record_type(BatchTiming), record_type(EpisodeProgress)


@compiled
def _other_captures(timing: BatchTiming, progress: EpisodeProgress) -> int:
    return 0 if progress.other_delay == NO_AGENT else progress.other_delay // timing.period + 1


@compiled
def _capture(match: Match, rules: FrameTables, timing: BatchTiming, row: Record) -> None:
    if timing.draws:
        write_row(match, rules, row)
    else:
        write_observable(match, rules, row)


@compiled
def _open_round(
    match: Match,
    rules: FrameTables,
    timing: BatchTiming,
    progress: EpisodeProgress,
    captures: Record,
    others: Record,
    idle: int,
) -> None:
    while match.phase != Phase.OVER and (idle or match.phase != Phase.FIGHT):
        idle -= 1 if match.phase == Phase.FIGHT else 0
        step(match, rules, 0, 0)
    for place in range(len(captures)):
        _capture(match, rules, timing, captures[place])
    for place in range(_other_captures(timing, progress)):
        others[place] = captures[0]
    progress.decision = progress.shown = progress.other_shown = 0


@compiled
def _fight(
    match: Match,
    rules: FrameTables,
    timing: BatchTiming,
    progress: EpisodeProgress,
    captures: Record,
    others: Record,
    pads: Record,
    macros: NDArray[np.int64],
) -> int:
    """Plays up to the next decision or the round's end, and returns the first seat's reward."""
    reward = 0
    capture_at = timing.period - 1 - timing.delay % timing.period
    first, second = pads
    one, other = match.fighters[0], match.fighters[1]
    has_macro, sides = first | second >= MACRO, (int(one.toward < 0), int(other.toward < 0))
    depth = _other_captures(timing, progress)
    other_at = timing.period - 1 - progress.other_delay % timing.period if depth else -1
    for frame in range(timing.period):
        if has_macro:
            at = min(frame, macros.shape[3] - 1)
            first = macros[one.character, pads[0] // MACRO - 1, sides[0], at]
            second = macros[other.character, pads[1] // MACRO - 1, sides[1], at]
            first = first if pads[0] >= MACRO else pads[0]
            second = second if pads[1] >= MACRO else pads[1]
        step(match, rules, first, second)
        reward += match.reward
        if match.phase != Phase.FIGHT:
            break
        if frame == capture_at:
            # There is one capture for each decision that the delay reaches ahead.
            _capture(match, rules, timing, captures[progress.shown])
        if frame == other_at:
            _capture(match, rules, timing, others[progress.other_shown])
    progress.steps += 1
    progress.decision += 1
    progress.shown = progress.shown + 1 if progress.shown + 1 < len(captures) else 0
    progress.other_shown = progress.other_shown + 1 if progress.other_shown + 1 < depth else 0
    return reward


@compiled
def _act(pads: NDArray[np.int64], action: NDArray[np.int64], acted: NDArray[np.int8]) -> int:
    """Remembers an action, and returns its pad."""
    kept = len(acted) - len(action)
    for place in range(kept):
        acted[place] = acted[place + len(action)]
    for part in range(len(action)):
        acted[kept + part] = action[part]
    return int(pads[action[0], action[1] if len(action) > 1 else 0])


@compiled_entry
def run(
    first: int,
    last: int,
    commands: NDArray[np.int8],
    actions: NDArray[np.int64],
    amend: bool,
    rewards: NDArray[np.float64],
    signals: NDArray[np.bool_],
    seats: NDArray[np.int64],
    marks: NDArray[np.int8],
    amounts: NDArray[np.int16],
    fractions: NDArray[np.float32],
    indices: NDArray[np.int64],
    blanks: Sequence[Match],
    blank_seats: NDArray[np.int64],
    menu_starts: NDArray[np.int64],
    rules_table: Sequence[FrameTables],
    timings: Sequence[BatchTiming],
    pad_table: NDArray[np.int64],
    macros: NDArray[np.int64],
    cells: Sequence[Record],
    matches: list[Match],
    progresses: Sequence[EpisodeProgress],
    seeds: NDArray[np.int64],
    menus: NDArray[np.int64],
    other_delays: NDArray[np.int64],
    other_pads: NDArray[np.int64],
    captures: Record,
    capture_tables: NDArray[np.int32],
    other_captures: Record,
    other_tables: NDArray[np.int32],
    acted: NDArray[np.int8],
    states: Record,
) -> None:
    """Carries out the commands of the matches from `first` up to `last`."""
    rules, timing, targets = rules_table[0], timings[0], Targets(marks, amounts, fractions, indices)
    for index in range(first, last):
        if amend and commands[index] == SlotCommand.HOLD.value:
            continue
        if index + 1 < last:  # thousands of matches do not fit the nearest caches
            prefetch(matches, index + 1)
            prefetch(captures, index + 1)
        match, progress, slot = matches[index], progresses[index], index * timing.agents
        others = other_captures[:, index]
        reward = flags = 0
        forgets = False
        if commands[index] == SlotCommand.RESET.value:
            seed = seeds[index]
            seeds[index] = _derive_seed(seed, NEXT_SEED)
            begin, end = menu_starts[menus[index]], menu_starts[menus[index] + 1]
            choice = begin + _derive_seed(seed, CHOICE) % (end - begin)
            progress.other_delay = other_delays[index]
            progress.steps, forgets = 0, True
            idle = seed % (timing.no_op_max + 1) * timing.step_ratio
            while True:
                if not progress.resumes:
                    matches[index] = blanks[choice]
                    progress.seat = blank_seats[choice]
                    start(match, rules, seed)
                progress.resumes = False
                _open_round(match, rules, timing, progress, captures[index], others, idle)
                if match.phase != Phase.OVER:
                    break
                idle = 0  # with little health, the idle frames can lose it
        elif commands[index] == SlotCommand.STEP.value:
            own = _act(pad_table, actions[slot], acted[slot])
            other = 0 if progress.other_delay == NO_AGENT else other_pads[index]
            if timing.agents > 1:
                other = _act(pad_table, actions[slot + 1], acted[slot + 1])
            if timing.side_column:
                row = capture_tables[index, progress.shown]
                own = _mirrored(own) if row[timing.side_column + progress.seat] else own
                if timing.agents > 1:
                    if progress.other_delay != NO_AGENT:
                        row = other_tables[progress.other_shown, index]
                    is_right = row[timing.side_column + 1 - progress.seat]
                    other = _mirrored(other) if is_right else other
            if timing.keeps_states:
                write_row(match, rules, states[0, index])
            pads = (other, own) if progress.seat else (own, other)
            reward = _fight(match, rules, timing, progress, captures[index], others, pads, macros)
            if timing.keeps_states:
                write_row(match, rules, states[1, index])
            flags = match.flags
            if flags & _EPISODE_DONE:
                _capture(match, rules, timing, captures[index, progress.shown])
                if progress.other_delay != NO_AGENT:
                    _capture(match, rules, timing, others[progress.other_shown])
            elif flags:
                _open_round(match, rules, timing, progress, captures[index], others, 0)
                forgets = timing.stacks_actions

        done = flags & _EPISODE_DONE != 0
        cut = (
            commands[index] == SlotCommand.STEP.value
            and progress.steps == timing.max_steps
            and not done
        )
        for agent in range(timing.agents):
            seat, at = progress.seat ^ agent, slot + agent
            if forgets:
                for place in range(acted.shape[1]):
                    acted[at, place] = 0
            seen = flags | _STAGE_DONE if done and match.winner == seat else flags
            for bit in range(_FLAGS):
                signals[bit, at] = seen >> bit & 1
            signals[_FLAGS, at], signals[_FLAGS + 1, at] = done, cut
            rewards[at], seats[at] = -reward if seat else reward, seat
            row = capture_tables[index, progress.shown]
            if agent and progress.other_delay != NO_AGENT:
                row = other_tables[progress.other_shown, index]
            encode(cells, row, seat, acted[at], at, targets)


@compiled_entry
def write_rows(matches: Sequence[Match], rules: Sequence[FrameTables], rows: Record) -> None:
    for index in range(len(matches)):
        write_row(matches[index], rules[0], rows[index])
