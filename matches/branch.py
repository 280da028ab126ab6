"""A match that begins at a frame of a replay. It is stored whole, with the frames before."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from kumite.agents.catalog import ResolvedAgent, resolve_agent
from kumite.agents.controller import Controller
from kumite.agents.spec import AgentSpec
from kumite.engine.cpu import cpu_name
from kumite.engine.game import Game
from kumite.engine.rows import Phase, Rows
from kumite.engine.setup import check_cpu
from kumite.engine.spec import Capability
from kumite.errors import UsageError
from kumite.matches.seat import Seat
from kumite.replays.record import Branch, MatchHeader
from kumite.replays.recorder import Recorder
from kumite.replays.replay import Replay
from kumite.replays.simulation import Simulation, require_same_rules

RECORDED = "recorded"  # in place of an agent spec: the seat plays the pads that it played before
_UNATTENDED_SECONDS = 600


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
        """Returns the level of a CPU that the game cannot take out of the seat, or 0."""
        header = self.replay.header
        return 0 if header.spec.can(Capability.CPU_HANDOVER) else header.setup.seats[seat].cpu

    def resolve_agent(self, seat: int, text: str) -> ResolvedAgent:
        if text != RECORDED:
            return resolve_agent(text)
        if level := self.fixed_cpu(seat):  # its pads are unknown, but it repeats itself
            return resolve_agent(cpu_name(level))
        return ResolvedAgent(AgentSpec.parse(text), partial(RecordedPlayer, self, seat))

    def check_controllers(self, controllers: Sequence[Controller]) -> None:
        """Raises if one cannot have its seat from here on."""
        spec = self.replay.header.spec
        for seat, controller in enumerate(controllers):
            check_cpu(spec, seat, controller.cpu_level)
            fixed = self.fixed_cpu(seat)
            if not spec.can(Capability.CPU_HANDOVER) and controller.cpu_level != fixed:
                name = f"P{seat + 1}"
                fix = f"Leave {name} as it was." if fixed else f"Choose an agent for {name}."
                raise UsageError(
                    f"{spec.title}'s CPU cannot take or leave a seat in mid-match. {fix}"
                )

    def last_frame_for(self, agents: Sequence[str]) -> int | None:
        """Two recorded seats stop where the original did, if that was cut short.

        A person's match may have no end of its own, so agents that take it over get a limit.
        """
        result, header = self.replay.record.result, self.replay.header
        cut_short = result is None or not result.ending.fought
        if cut_short and set(agents) == {RECORDED}:
            return max(len(self.replay), 1)
        has_person = any(AgentSpec.parse(agent).is_person for agent in agents)
        if header.setup.attended and header.spec.emulation and not has_person:
            return len(self.replay) + round(_UNATTENDED_SECONDS * header.spec.frame_rate)
        return None

    def header(self, fresh: MatchHeader) -> MatchHeader:
        """Combines the original's start with the players of a header made for the new seats."""
        original = self.replay.header
        first, second = (
            replace(new, character=old.character)
            for new, old in zip(fresh.players, original.players, strict=True)
        )
        branch = Branch(self.replay.record.uid, self.frame)
        return replace(original, spec=fresh.spec, players=(first, second), branch=branch)

    def seek(self, game: Game, header: MatchHeader) -> None:
        """Brings the game to this point, just as a playback of the branch will."""
        require_same_rules(self.replay, game)
        simulation = Simulation(self._inherited(header), game)
        simulation.seek(self.frame)
        wanted = self.replay.rows[self.frame - 1] if self.frame else header.first_row
        if game.state().tobytes() != wanted.tobytes():
            raise UsageError(
                f"Played again, this match does not come to the same frame {self.frame}, so it "
                "cannot be taken over here. Try an earlier frame."
            )
        if game.spec.can(Capability.CPU_HANDOVER):
            for seat, player in enumerate(header.players):
                game.set_cpu(seat, player.cpu_level)

    def record_earlier_frames(self, recorder: Recorder, header: MatchHeader) -> None:
        inherited = self._inherited(header)
        recorder.inherit(inherited.rows, inherited.snapshots, self.replay.clips)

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


class RecordedPlayer(Controller):
    kind = RECORDED

    def __init__(self, point: BranchPoint, seat: int) -> None:
        name = point.replay.header.players[seat].name.removesuffix(f" ({RECORDED})")
        super().__init__(f"{name} ({RECORDED})")
        self.spec_text, self.point = "", point


class RecordedSeat(Seat):
    """Each round starts that round's pads, however long the one before has lasted this time.

    Once a round's pads run out, the pad is neutral.
    """

    controller: RecordedPlayer

    def start(self, game: Game, seed: int) -> None:
        super().start(game, seed)
        point = self.controller.point
        rows = point.replay.rows
        fighting = np.append(point.replay.header.first_row["phase"], rows["phase"]) == Phase.FIGHT
        starts = np.flatnonzero(fighting[1:] & ~fighting[:-1]) + 1
        pads = rows["pad"][:, self.index]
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
