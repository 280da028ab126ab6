"""The window of `render_mode="human"`: a child process that a training script feeds.

Each message on standard input is a 4-byte little-endian length and that many bytes. The first is
JSON with `spec` and `names`. Then, for each step, come its rows and its last picture.
"""

import json
import os
import signal
import sys
import threading
from collections.abc import Iterator
from typing import BinaryIO

import numpy as np
from pydantic import TypeAdapter

from kumite.engine.spec import GameSpec
from kumite.errors import KumiteError
from kumite.gui.launch import check_system
from kumite.gui.viewer.scene import DEFAULT_OVERLAYS, Overlay, RecentRows, Scene, SeatLabel
from kumite.system.processes import private_input

_REFRESH_MS = 8


def _messages(stream: BinaryIO) -> Iterator[bytes]:
    while len(header := stream.read(4)) == 4:
        length = int.from_bytes(header, "little")
        if len(message := stream.read(length)) < length:
            return
        yield message


def read_scenes(stream: BinaryIO) -> Iterator[Scene]:
    messages = _messages(stream)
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
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl-C is meant for the script: go quietly
    newest: list[Scene | None] = [None]
    feed = private_input()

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
