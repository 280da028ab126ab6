"""Takes the README's screenshot from the real window: `uv run python tools/screenshot.py`.

It plays a seeded match and stops just after the blow that makes its longest early combo.
"""

import argparse
import os
import tempfile
from pathlib import Path

import numpy as np
from PySide6.QtCore import QEventLoop, QTimer

from kumite.gui.app import application
from kumite.gui.window import MainWindow
from kumite.matches.request import MatchRequest
from kumite.matches.runner import Runner

TARGET = Path(__file__).parents[1] / "docs" / "images" / "screenshot.png"
_EARLIEST, _LATEST = 500, 2000  # frames; by the first, the input history has filled
_SPARK_FRAMES = 3


def best_frame(window, request):
    store = window.context.store()
    rows = store.replay(Runner(request, store=store).run().id).rows[_EARLIEST:_LATEST]
    landed = (np.diff(rows["health"], axis=0) < 0).any(axis=1)
    in_view = (rows["y"][1:] < 40).all(axis=1) & (rows["health"][1:] > 20).all(axis=1)
    score = landed * in_view * (1 + rows["combo"][1:].max(axis=1))
    return _EARLIEST + 1 + int(score.argmax()) + _SPARK_FRAMES


def play_to(window, request, frame):
    play, loop = window.open_page("Play"), QEventLoop()
    fight = play.fight
    fight.feed.arrived.connect(lambda scene: fight.step() if scene.frame < frame else loop.quit())
    fight.ended.connect(loop.quit)
    play.start(request)
    fight.pause()
    loop.exec()
    if fight.playing is None:
        raise SystemExit(f"The match ended early. {fight.banner.text()}")
    QTimer.singleShot(200, loop.quit)  # for the status line
    loop.exec()


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("target", nargs="?", type=Path, default=TARGET)
    parser.add_argument("--seed", type=int, default=7)
    arguments = parser.parse_args()
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    os.environ["SDL_AUDIODRIVER"] = "dummy"
    request = MatchRequest(
        ("brawler", "cpu:7"), seed=arguments.seed, characters=(("Ren",), ("Suzu",))
    )
    with tempfile.TemporaryDirectory() as folder:
        os.environ["KUMITE_HOME"] = folder
        application()
        window = MainWindow()
        window.resize(1280, 720)
        window.show()
        play_to(window, request, best_frame(window, request))
        saved = window.grab().save(str(arguments.target))
        window.close()
    if not saved:
        raise SystemExit(f"Cannot write {arguments.target}.")


if __name__ == "__main__":
    main()
