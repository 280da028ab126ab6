"""The coach with a game at hand: it plays each remedy in the moments that it is meant for."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from kumite.engine.game import Game
from kumite.engine.pad import mirrored
from kumite.engine.registry import reopen_game
from kumite.engine.rows import Phase, Row, Stance
from kumite.engine.spec import Capability
from kumite.errors import KumiteError
from kumite.matches.drill import Drill
from kumite.replays.analysis.advice import (
    SHOWN,
    Advice,
    Moment,
    RemedyCheck,
    advice_from,
    evidence_in,
)
from kumite.replays.analysis.fight import FightAnalysis
from kumite.replays.analysis.losses import Evidence, faces_left
from kumite.replays.analysis.play_style import recent_seats
from kumite.replays.analysis.remedies import Remedy
from kumite.replays.replay import Replay
from kumite.replays.simulation import Simulation
from kumite.replays.statistics.results import AgentStats
from kumite.replays.storage.reading import DamagedReplay, EmptiedReplay, NoSuchReplay
from kumite.replays.store import Store
from kumite.system.closeable import Closeable
from kumite.system.progress import Progress, no_progress

_MOST_MOMENTS = 8  # of one piece of advice
_AFTER_HIT = 6  # frames that a remedy must hold beyond the original hit
_TO_LAND = 45  # frames beyond it, for one that is to hit
_TIMING_STEP = 4  # frames between the instants at which a timed remedy is tried


class AgentAdvice(NamedTuple):
    advice: list[Advice]
    matches: int


def coach(replay: Replay, seat: int, progress: Progress = no_progress) -> list[Advice]:
    """Returns `advise`'s advice, with the remedies of the first three checked where possible.

    It opens the replay's game, which can take seconds.
    """
    return _checked(advice_from(evidence_in(replay, seat)), lambda _: replay, progress)


def coach_agent(store: Store, agent: AgentStats, progress: Progress = no_progress) -> AgentAdvice:
    """Sums up the agent's recent matches."""
    seats, evidence, read = recent_seats(store, agent), Evidence(), set()
    for number, (match_id, seat) in enumerate(seats):
        progress(f"Reading {agent.name}'s matches", number / len(seats))
        try:
            evidence.add(evidence_in(store.replay(match_id), seat))
        except (DamagedReplay, EmptiedReplay, NoSuchReplay):
            continue
        read.add(match_id)
    advice = _checked(advice_from(evidence), lambda match: store.replay(match or 0), progress)
    return AgentAdvice(advice, len(read))


def drill_of(replay: Replay, advice: Advice) -> Drill:
    """Makes a drill of the moments that lie in this replay, the costliest first."""
    moments = [moment for moment in advice.moments if moment.match == replay.record.id]
    seat = moments[0].seat
    own = [moment for moment in moments if moment.seat == seat]
    frames, starts = [each.frame for each in own], [each.drill_frame for each in own]
    return Drill(replay, seat, frames, advice.text, advice.remedy, starts)


def _checked(
    advice: list[Advice], replay_of: Callable[[int | None], Replay], progress: Progress
) -> list[Advice]:
    checked = []
    with ExitStack() as games:
        testers: dict[int | None, RemedyTester] = {}
        for number, each in enumerate(advice[:SHOWN]):
            outcomes = []
            playable = any(remedy.pads is not None for remedy in each.remedies)
            for moment in each.moments[: _MOST_MOMENTS if playable else 0]:
                progress("Trying the remedies", number / SHOWN)
                if moment.match not in testers:
                    games.close()  # an emulator is a process, so only one is open at a time
                    tester = games.enter_context(RemedyTester(replay_of(moment.match)))
                    testers = {moment.match: tester}
                outcomes.append(testers[moment.match].try_remedies(moment, each.remedies))
            checked.append(_with_best_remedy(each, [found for found in outcomes if found]))
    return checked + advice[SHOWN:]


def _with_best_remedy(advice: Advice, outcomes: list[list[bool]]) -> Advice:
    """The first remedy that works in most moments leads, or else the one that works most often."""
    if not outcomes:
        return advice
    worked: list[int] = np.sum(outcomes, axis=0).tolist()
    enough = min(max(worked), -(-2 * len(outcomes) // 3))
    best = next(place for place, count in enumerate(worked) if count >= enough)
    if advice.remedies[best].pads is None:
        return advice
    remedies = (advice.remedies[best], *advice.remedies[:best], *advice.remedies[best + 1 :])
    return replace(advice, remedies=remedies, check=RemedyCheck(worked[best], len(outcomes)))


class RemedyTester(Closeable):
    """Plays remedies from snapshots of one replay.

    The opponent presses what they pressed then. Only the game's CPU reacts, to a new attack.
    """

    def __init__(self, replay: Replay) -> None:
        self._replay = replay
        self._game: Game | None = None
        self._simulation: Simulation | None = None
        if replay.header.spec.can(Capability.SNAPSHOTS) and not replay.clips:
            try:
                self._game = reopen_game(replay.header.spec)
                self._simulation = Simulation(replay, self._game)
            except KumiteError:  # the game is missing or has changed, and the advice holds anyway
                self.close()

    def try_remedies(self, moment: Moment, remedies: Sequence[Remedy]) -> list[bool]:
        """Returns whether each worked, or nothing if the moment cannot be played again."""
        game, simulation, replay = self._game, self._simulation, self._replay
        if game is None or simulation is None or not replay.shows_pads(moment.seat):
            return []
        simulation.seek(moment.start)
        before = replay.rows[moment.start - 1] if moment.start else replay.header.first_row
        if game.state().tobytes() != before.tobytes():
            return []
        snapshot = game.save()
        worked = [
            any(self._works(game, snapshot, moment, remedy, at) for at in _timings(moment, remedy))
            for remedy in remedies
        ]
        game.load(snapshot)
        return worked

    def _works(self, game: Game, snapshot: bytes, moment: Moment, remedy: Remedy, at: int) -> bool:
        game.load(snapshot)
        seat, recorded = moment.seat, self._replay.rows["pad"][:, 1 - moment.seat]
        if game.spec.can(Capability.CPU_HANDOVER):
            game.set_cpu(seat, 0)
            if not remedy.pads:  # a defence is tried against the very same attack
                game.set_cpu(1 - seat, 0)
        hold = moment.guard if remedy.hold is None else remedy.hold
        pads = [*[hold] * at, *(remedy.pads or ())]
        first: Row = game.state()
        rows = bytearray()
        stop = moment.frame + (_TO_LAND if remedy.goal == "hit" else _AFTER_HIT) + 1
        for place, frame in enumerate(range(moment.start, max(stop, moment.start + 1))):
            own = pads[place] if place < len(pads) else hold
            own = mirrored(own) if faces_left(game.state(), seat) else own
            theirs = int(recorded[min(frame, len(recorded) - 1)])
            rows += game.advance((theirs, own) if seat else (own, theirs), 1).tobytes()
            if game.state()["phase"] != Phase.FIGHT:
                break
        fight = FightAnalysis(game.spec, first, np.frombuffer(rows, game.spec.row_type))
        hitters = [opening.seat for opening in fight.openings]
        if remedy.goal == "hit":
            return hitters[:1] == [seat]
        # A throw that has caught its victim has not done its damage yet.
        held = game.spec.has("stance") and game.state()["stance"][seat] == Stance.HIT_STUN
        chipped = remedy.goal == "evade" and fight.dealt[:, 1 - seat].any()
        return not (1 - seat in hitters or held or chipped)

    def close(self) -> None:
        if self._game is not None:
            self._game.close()
        self._game = self._simulation = None


def _timings(moment: Moment, remedy: Remedy) -> Iterator[int]:
    """Yields the frames to wait before the remedy."""
    if remedy.pads is not None:
        reach = max(moment.frame - moment.start, 24) if remedy.timed else 1
        yield from range(0, reach, _TIMING_STEP)
