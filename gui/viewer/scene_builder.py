"""Turns a match's frames into scenes, in the same way live and in review."""

import numpy as np

from kumite.engine.game import Game
from kumite.engine.rows import Rows
from kumite.engine.spec import Capability
from kumite.gui.looks import agent_title
from kumite.gui.viewer.scene import HISTORY_FRAMES, Scene, SeatLabel
from kumite.replays.frames import Frame
from kumite.replays.record import MatchHeader
from kumite.replays.replay import Replay


class SceneBuilder:
    """Use it on the thread that uses the game."""

    def __init__(self, header: MatchHeader, game: Game | None) -> None:
        self.one_button_specials = False  # for the people in the match
        self._header = header
        spec = header.spec
        boxed = game and game.spec.can(Capability.HITBOXES) and game.spec.row_type == spec.row_type
        self._boxed_game = game if boxed else None
        self._no_picture = np.zeros((spec.height, spec.width, 3), np.uint8)

    def scene(self, frame: Frame, rows: Rows) -> Scene:
        """`rows` are the recent ones, ending with the frame's."""
        return Scene(
            self._header.spec,
            frame.index,
            rows,
            self._no_picture if frame.picture is None else frame.picture,
            (self._label(frame, 0), self._label(frame, 1)),
            tuple(self._boxed_game.boxes(frame.row)) if self._boxed_game else (),
            self._header.setup.mode,
        )

    def scene_in(self, replay: Replay, frame: Frame) -> Scene:
        stop = frame.index + 1
        self.one_button_specials = "specials" in replay.record.scope.departures
        return self.scene(frame, replay.rows[max(0, stop - HISTORY_FRAMES) : stop])

    def _label(self, frame: Frame, seat: int) -> SeatLabel:
        player, status = self._header.players[seat], frame.seats[seat]
        name = self._header.names[seat]
        if player.kind == "cpu":
            name = agent_title(name)
        if status.person:
            name = name if player.kind == "human" else f"Human, for {name}"
            return SeatLabel(name, one_button_specials=self.one_button_specials)
        seconds = status.decision_us / 1e6 if status.decisions else None
        return SeatLabel(name, seconds, misses=status.misses)
