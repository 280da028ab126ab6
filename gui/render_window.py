"""The window of `render_mode="human"`: a child process that a training script feeds.

The first message is JSON with `spec` and `names`. Then, for each step, come its rows and its last
picture.
"""

import json
import os
import sys
import threading
from collections.abc import Iterator
from typing import IO

import numpy as np
from pydantic import TypeAdapter

from kumite.engine.spec import GameSpec
from kumite.errors import KumiteError
from kumite.gui.display import check_system
from kumite.gui.viewer.scene import DEFAULT_OVERLAYS, Overlay, RecentRows, Scene, SeatLabel
from kumite.system.framing import read_messages, take_standard_streams

_REFRESH_MS = 8


def read_scenes(stream: IO[bytes]) -> Iterator[Scene]:
    messages = read_messages(stream)
    if (opening := next(messages, None)) is None:
        return
    greeting = json.loads(opening)
    spec = TypeAdapter(GameSpec).validate_python(greeting["spec"])
    first, second = (SeatLabel(name) for name in greeting["names"])
    recent, frame = RecentRows(spec), -1
    for step, pixels in zip(messages, messages, strict=False):
        rows = np.frombuffer(step, spec.row_type)
        picture = np.frombuffer(pixels, np.uint8).reshape(spec.height, spec.width, 3)
        frame += len(rows)
        yield Scene(spec, frame, recent.add(rows), picture, (first, second))


def main() -> int:
    try:
        check_system()
    except KumiteError as error:
        print(error, file=sys.stderr, flush=True)
        return 1
    newest: list[Scene | None] = [None]
    feed, _replies = take_standard_streams()

    def drain() -> None:
        for scene in read_scenes(feed):
            newest[0] = scene

    reader = threading.Thread(target=drain, daemon=True)
    reader.start()  # before Qt loads, so that the script never waits for it

    from PySide6.QtCore import QTimer

    from kumite.gui.app import application
    from kumite.gui.viewer.widget import Viewer

    app = application()
    viewer = Viewer()
    viewer.set_overlays(DEFAULT_OVERLAYS - {Overlay.KEYS})
    viewer.resize(1060, 620)
    viewer.show()

    def refresh() -> None:
        if not reader.is_alive():
            app.quit()
        elif (scene := newest[0]) and scene is not viewer.scene:
            viewer.setWindowTitle(f"{scene.spec.title} · Kumite")
            viewer.show_scene(scene)

    timer = QTimer(interval=_REFRESH_MS)
    timer.timeout.connect(refresh)
    timer.start()
    return app.exec()


if __name__ == "__main__":
    os._exit(main())  # Python cannot shut down while a thread waits on standard input
