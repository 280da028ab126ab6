"""`render_mode="human"`: the viewer, in a child process so that a script hosts no Qt loop."""

import json
import time

from pydantic import TypeAdapter

from kumite.engine.game import Picture
from kumite.engine.rows import Rows
from kumite.engine.spec import GameSpec
from kumite.system.child_process import ChildProcess
from kumite.system.processes import module_command

_CLOSING_SECONDS = 5


class Window:
    """If it cannot open, or the user closes it, the environment goes on at full speed."""

    def __init__(self, spec: GameSpec, names: tuple[str, str]) -> None:
        self.names = names
        self.is_open = True
        self._frame_seconds = 1 / spec.frame_rate
        self._next_frame_at = 0.0
        self._viewer = ChildProcess(
            module_command("kumite.gui.render_window"), grace=_CLOSING_SECONDS
        )
        described = TypeAdapter(GameSpec).dump_python(spec, mode="json")
        self._send(json.dumps({"spec": described, "names": names}).encode())

    def show(self, rows: Rows, picture: Picture) -> None:
        """Returns when it is time for the next frame."""
        self._send(rows.tobytes(), picture.tobytes())
        now = time.monotonic()
        self._next_frame_at = max(self._next_frame_at + self._frame_seconds, now)
        time.sleep(self._next_frame_at - now)

    def close(self) -> None:
        self.is_open = False
        self._viewer.close()

    def _send(self, *messages: bytes) -> None:
        try:
            for message in messages:
                self._viewer.send(message)
        except OSError:
            self.close()
