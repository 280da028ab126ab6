"""A match that begins at a frame of a replay. It is stored whole, with the frames before."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from kumite.agents.catalog import controller_for
from kumite.agents.controller import Controller
from kumite.engine.game import Game
from kumite.engine.rows import Phase, Rows
from kumite.engine.setup import check_cpu
from kumite.engine.spec import Capability
from kumite.errors import UsageError
from kumite.matches.seat import Seat
from kumite.replays.playback import other_version
from kumite.replays.record import Branch, MatchHeader
from kumite.replays.recorder import Recorder
from kumite.replays.replay import Replay
from kumite.replays.simulation import Simulation

RECORDED = "recorded"  # in place of an agent spec: the seat plays the pads that it played before


class RecordedPlayer(Controller):
    kind = RECORDED


@dataclass(frozen=True)
class BranchPoint:
    replay: Replay
    frame: int  # the first that is played anew

    def __post_init__(self) -> None:
        if not 0 <= self.frame <= len(self.replay):
            raise UsageError(f"This replay has {len(self.replay)} frames, and no {self.frame}.")
        if self.frame and self.replay.rows["phase"][self.frame - 1] == Phase.OVER:
            raise UsageError("The match is over at this frame. Take over from an earlier one.")

    def fixed_cpu(self, seat: int) -> int:
        """The level of a CPU that the game cannot take out of the seat, or 0."""
        header = self.replay.header
        return 0 if header.spec.can(Capability.CPU_HANDOVER) else header.setup.seats[seat].cpu

    def refusal(self, seat: int, agent: Controller) -> str:
        """Why the agent cannot have the seat from here on, or nothing."""
        spec, fixed = self.replay.header.spec, self.fixed_cpu(seat)
        if spec.can(Capability.CPU_HANDOVER) or agent.cpu_level == fixed:
            return ""
        fix = f"Leave P{seat + 1} as it was." if fixed else f"Choose an agent for P{seat + 1}."
        return f"{spec.title}'s CPU cannot take or leave a seat in mid-match. {fix}"

    def last_frame_for(self, agents: Sequence[str]) -> int | None:
        """Two recordings stop where an original that was cut short did."""
        result = self.replay.record.result
        cut_short = result is None or not result.ending.fought
        return max(len(self.replay), 1) if cut_short and set(agents) == {RECORDED} else None

    def controllers(self, agents: Sequence[str]) -> list[Controller]:
        return [self._controller(seat, agent) for seat, agent in enumerate(agents)]

    def header(self, fresh: MatchHeader) -> MatchHeader:
        """The original's start, with the players of a header that was made for the new seats."""
        original = self.replay.header
        first, second = (
            replace(new, character=old.character)
            for new, old in zip(fresh.players, original.players, strict=True)
        )
        branch = Branch(self.replay.record.uid, self.frame)
        return replace(original, spec=fresh.spec, players=(first, second), branch=branch)

    def wind(self, game: Game, header: MatchHeader) -> None:
        """Brings the game to this point, just as a playback of the branch will."""
        if not game.spec.has_rules(self.replay.header.spec.version):
            raise UsageError(other_version(self.replay, game.spec))
        simulation = Simulation(self._inherited(header), game)
        simulation.seek(self.frame)
        wanted = self.replay.rows[self.frame - 1] if self.frame else header.first_row
        if game.state().tobytes() != wanted.tobytes():
            raise UsageError(
                f"Played again, this match does not come to the same frame {self.frame}, so it "
                "cannot be taken over. `kumite replay verify` shows where it differs."
            )
        if game.spec.can(Capability.CPU_HANDOVER):
            for seat, player in enumerate(header.players):
                game.set_cpu(seat, player.cpu_level)

    def hand_down(self, recorder: Recorder, header: MatchHeader) -> None:
        inherited = self._inherited(header)
        recorder.inherit(inherited.rows, inherited.snapshots, self.replay.clips)

    def seat(self, index: int, controller: Controller, game: Game, seed: int) -> Seat:
        if isinstance(controller, RecordedPlayer):
            return _RecordedSeat(index, controller, game, self)
        return Seat(index, controller, game, seed)

    def _controller(self, seat: int, agent: str) -> Controller:
        header = self.replay.header
        if agent != RECORDED:
            controller = controller_for(agent, header.spec)
        elif level := self.fixed_cpu(seat):  # its pads are unknown, but it repeats itself
            controller = controller_for(f"cpu:{level}")
        else:
            name = header.players[seat].name.removesuffix(f" ({RECORDED})")
            controller = RecordedPlayer(f"{name} ({RECORDED})")
            controller.source = ""
        check_cpu(header.spec, seat, controller.cpu_level)
        if refusal := self.refusal(seat, controller):
            raise UsageError(refusal)
        return controller

    def _inherited(self, header: MatchHeader) -> Replay:
        replay, spec = self.replay, header.spec
        # A snapshot holds the emulator's own bytes, and whoever the original's CPU was.
        usable = spec.emulation == replay.header.spec.emulation
        usable &= not spec.can(Capability.CPU_HANDOVER)
        return Replay(
            replay.record,
            header,
            replay.rows[: self.frame],
            np.zeros_like(replay.seat_track[: self.frame]),
            lines=[],
            snapshots={
                at: replay.snapshots[at] for at in replay.snapshots if usable and at <= self.frame
            },
        )


class _RecordedSeat(Seat):
    """Each round starts that round's pads, however long the one before has lasted this time.

    Once a round's pads run out, the pad is neutral.
    """

    def __init__(self, index: int, controller: Controller, game: Game, point: BranchPoint) -> None:
        super().__init__(index, controller, game, 0)
        rows = point.replay.rows
        fighting = np.append(point.replay.header.first_row["phase"], rows["phase"]) == Phase.FIGHT
        starts = np.flatnonzero(fighting[1:] & ~fighting[:-1]) + 1
        pads = rows["pad"][:, index]
        self._pads: list[int] = pads.tolist()
        self._changes = [*(np.flatnonzero(np.diff(pads)) + 1).tolist(), len(pads)]
        self._rounds_ahead = [*starts[starts > point.frame].tolist(), len(pads)]
        self._fighting = bool(fighting[point.frame])
        self._at = point.frame

    def frames_ahead(self, most: int) -> int:
        if self._at >= self._rounds_ahead[0]:
            return most
        change = self._changes[bisect_right(self._changes, self._at)]
        return min(most, min(change, self._rounds_ahead[0]) - self._at)

    def pad(self) -> int:
        if self.status.person or self._at >= self._rounds_ahead[0]:
            return super().pad()
        return self._pads[self._at]

    def take(self, rows: Rows) -> None:
        self._at += len(rows)
        was_fighting, self._fighting = self._fighting, bool(rows[-1]["phase"] == Phase.FIGHT)
        if self._fighting and not was_fighting:
            more = len(self._rounds_ahead) > 1
            self._at = self._rounds_ahead.pop(0) if more else self._rounds_ahead[0]
