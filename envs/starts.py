"""Episodes that begin from a snapshot, or from a frame of a replay."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from os import PathLike
from typing import Any, NamedTuple

import numpy as np

from kumite.engine import checks
from kumite.engine.batch import EpisodeSetup
from kumite.engine.game import Game
from kumite.engine.pad import NEUTRAL
from kumite.engine.registry import playable_game
from kumite.engine.rows import Flag
from kumite.engine.setup import Setup
from kumite.engine.spec import Capability, GameSpec, Mode
from kumite.envs.snapshots import EnvSnapshot, require_same_rules
from kumite.errors import UsageError
from kumite.replays.public import MatchReplay, open_replay
from kumite.replays.replay import Replay
from kumite.replays.simulation import Simulation


@dataclass(frozen=True, eq=False)
class StartState:
    saved: bytes = field(repr=False)  # by `Game.save`
    setup: Setup = field(repr=False)  # of the match that it is from
    characters: tuple[int, ...] = field(repr=False)  # the index of each seat's, if it is known
    seat: int | None = None  # that the first agent had there


class EpisodeStart(NamedTuple):
    state: StartState
    menu: tuple[EpisodeSetup, ...]  # every way in which the settings let it go on


def resolved_start(spec: GameSpec, start: Any) -> Any:
    """Turns snapshots and frames into a list of `StartState`. A name or None stays as it is."""
    if start is None or isinstance(start, str):
        return start
    listed = start if isinstance(start, list | tuple) and not _is_frame(start) else [start]
    if not listed or not all(
        isinstance(each, StartState | EnvSnapshot) or _is_frame(each) for each in listed
    ):
        raise UsageError(
            "start must be the name of a start state, the snapshot of a single environment, "
            f"a pair (replay, frame), or a list of snapshots and pairs, not {start!r}."
        )
    if all(isinstance(each, StartState) for each in listed):
        return list(listed)
    if not spec.can(Capability.SNAPSHOTS):
        raise UsageError(f"{spec.title} does not offer snapshots, so start cannot be a moment.")
    with playable_game(spec.id).open() as game:
        reader = _StateReader(game)
        return [reader.state_of(each) for each in listed]


def start_for(
    spec: GameSpec, state: StartState, menu: Sequence[EpisodeSetup], has_role: bool
) -> EpisodeStart:
    """Keeps those of the settings' episodes that can go on from this state."""
    seated = [each for each in menu if has_role or state.seat in (None, each.seat)]
    conflicts = [_conflict(spec, state, each.setup) for each in seated]
    if all(conflicts):
        cause = conflicts[0] if conflicts else "this opponent cannot play its other seat"
        raise UsageError(f"An episode cannot begin from this start, since {cause}.")
    fitting = (each for each, conflict in zip(seated, conflicts, strict=True) if not conflict)
    return EpisodeStart(state, tuple(_going_on(state.setup, each) for each in fitting))


def begin(game: Game, state: StartState, setup: Setup) -> None:
    """Puts the game in the state, with this episode's CPU and, if the game can, its chance."""
    game.load(state.saved)
    if game.spec.can(Capability.CPU_HANDOVER):
        for seat, seat_setup in enumerate(setup.seats):
            game.set_cpu(seat, seat_setup.cpu)
    with suppress(UsageError):
        game.reseed(setup.seed)
    if game.spec.emulation:  # an emulator's snapshot need not hold the screen
        game.advance(NEUTRAL, 1)


class _StateReader:
    def __init__(self, game: Game) -> None:
        self._game = game
        self._replay: tuple[object, Replay, Simulation] | None = None  # the last one, as given

    def state_of(self, start: Any) -> StartState:
        if isinstance(start, StartState):
            return start
        if not isinstance(start, EnvSnapshot):
            return self._at_frame(*start)
        require_same_rules(start, self._game.spec)
        if start._memories[0]["done"]:
            raise UsageError("This snapshot's episode is over. Start from an earlier one.")
        setup, seat = start._episode
        self._replay = None
        self._game.reset(setup)
        self._game.load(start._game)
        return StartState(start._game, setup, self._characters(), seat)

    def _at_frame(self, given: Any, frame: int) -> StartState:
        if self._replay is None or self._replay[0] != given:
            replay = (given if isinstance(given, MatchReplay) else open_replay(given))._replay
            if replay.header.spec.id != self._game.spec.id:
                titles = f"{replay.header.spec.title}, not of {self._game.spec.title}"
                raise UsageError(f"This replay is of {titles}. Start from another.")
            self._replay = given, replay, Simulation(replay, self._game)
        _, replay, simulation = self._replay
        decided = np.flatnonzero(replay.rows["flags"] & int(Flag.EPISODE_DONE))
        last = int(decided[0] if len(decided) else len(replay)) - 1
        simulation.seek(checks.whole("The frame to start from", frame, 0, last) + 1)
        return StartState(self._game.save(), replay.header.setup, self._characters())

    def _characters(self) -> tuple[int, ...]:
        has_characters = self._game.spec.has("character")
        return tuple(self._game.state()["character"].tolist()) if has_characters else ()


def _is_frame(start: Any) -> bool:
    return (
        isinstance(start, list | tuple)
        and len(start) == 2
        and isinstance(start[0], MatchReplay | int | np.integer | str | PathLike)
        and isinstance(start[1], int | np.integer)
    )


def _conflict(spec: GameSpec, state: StartState, wanted: Setup) -> str:
    had, levels = ([seat.cpu for seat in setup.seats] for setup in (state.setup, wanted))
    if not spec.can(Capability.CPU_HANDOVER) and had != levels:
        return f"{spec.title} cannot change who plays a seat. Use its opponent, role and difficulty"
    if state.setup.mode is Mode.ARCADE and (
        wanted.mode is not Mode.ARCADE or list(map(bool, had)) != list(map(bool, levels))
    ):
        return "it is on the arcade ladder. Leave out opponent and role"
    if wanted.continues not in (0, state.setup.continues):
        return "it has its own continues. Leave out continue_game"
    for index, seat in zip(state.characters, wanted.seats, strict=False):
        if seat.characters and index not in map(spec.character_index, seat.characters):
            return "it has other characters. Set characters and opponent_characters to None"
    return ""


def _going_on(setup: Setup, episode: EpisodeSetup) -> EpisodeSetup:
    first, second = (
        replace(had, cpu=wanted.cpu)
        for had, wanted in zip(setup.seats, episode.setup.seats, strict=True)
    )
    return EpisodeSetup(replace(setup, seats=(first, second)), episode.seat)
