"""The callbacks through which a runner reports on its match."""

from kumite.errors import StoreError
from kumite.replays.analysis.eye import Decision
from kumite.replays.frames import ConsoleLine, Frame
from kumite.replays.record import MatchHeader, MatchRecord


class Listener:
    """Override what you need. Every call comes on the runner's thread, which waits for it."""

    wants_frames = False  # `on_frame`, for which the game is advanced one frame at a time
    # These two are read anew for every frame, so they can be properties.
    wants_picture = False
    wants_sound = False

    def on_stage(self, text: str) -> None:
        """A step of the start-up has begun."""

    def on_start(self, header: MatchHeader) -> None:
        """Everything has loaded, and frame 0 is next."""

    def on_frame(self, frame: Frame) -> None:
        """Gets every frame, in order."""

    def on_decision(self, decision: Decision) -> None:
        """An agent has answered. Only a listener that wants frames is told."""

    def on_line(self, line: ConsoleLine) -> None:
        """An agent printed or failed. What it prints while loading comes before `on_start`."""

    def on_unsaved(self, record: MatchRecord, error: StoreError) -> bool:
        """The match is over, and could not be saved. Wait, and return True, to have another try."""
        return False

    def on_finish(self, record: MatchRecord) -> None:
        """This is the last call for a match that started, whatever its ending."""
