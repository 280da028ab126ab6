"""The real window: frame rate, key to screen, sound and seeking.

    xvfb-run -a -s "-screen 0 1280x720x24" uv run python benchmarks/window.py [--training]

"On screen" is the end of Qt's painting: the compositor and the monitor add their own delay.
"""

import argparse
import os
import random
import sys
import tempfile
import time
from contextlib import closing, contextmanager
from functools import partial

import numpy as np
from PySide6.QtCore import QEventLoop, Qt, QTimer
from PySide6.QtGui import QImage, QPainter
from PySide6.QtTest import QTest

from kumite.engine import pad
from kumite.engine.rows import Phase
from kumite.gui.app import application
from kumite.gui.viewer.overlays import paint_scene
from kumite.gui.viewer.scene import Overlay
from kumite.gui.window import MainWindow
from kumite.matches.request import MatchRequest

FRAME = 1 / 60


@contextmanager
def open_window():
    """Yields the app's window, on a new home folder."""
    os.environ.setdefault("SDL_AUDIODRIVER", "dummy")
    with tempfile.TemporaryDirectory() as folder:
        os.environ["KUMITE_HOME"] = folder
        application()
        with closing(MainWindow()) as window:
            window.show()
            window.activateWindow()
            yield window


def wait(seconds, until=None, test=lambda *_: True):
    """Runs the window for a time, or until a signal comes that passes `test`."""
    loop = QEventLoop()
    QTimer.singleShot(round(seconds * 1000), loop, loop.quit)

    def check(*arguments):
        if test(*arguments):
            loop.exit(1)

    if until is not None:
        until.connect(check)
    came = loop.exec()
    if until is not None:
        until.disconnect(check)
        if not came:
            sys.exit("The window did not answer in time.")


def spread(seconds):
    median, high = np.percentile(seconds, (50, 95)) * 1000
    return f"median {median:.1f} ms, 95% {high:.1f} ms, worst {max(seconds) * 1000:.1f} ms"


def begin(window, request):
    play = window.open_page("Play")
    play.start(request)
    play.fight.pin_overlays(set(Overlay))
    wait(300, play.fight.viewer.painted, lambda scene: scene.row["phase"] == Phase.FIGHT)
    return play.fight


def frame_rate(window, seconds):
    fight = begin(window, MatchRequest(("brawler", "sentinel"), seed=4))
    shown, lags = {}, []

    def note(scene):
        shown.setdefault(scene.frame, time.perf_counter())
        lags.append(window.context.speaker.lag())

    fight.viewer.painted.connect(note)
    busy = time.process_time()
    wait(seconds)
    fight.viewer.painted.disconnect(note)
    times = list(shown.values())
    span = times[-1] - times[0]
    due = max(round(span / FRAME), max(shown) - min(shown))
    print(f"frames a second: {(len(times) - 1) / span:.2f}")
    print(f"dropped: {due - len(times) + 1} of {due} ({1 - (len(times) - 1) / due:.2%})")
    print(f"between frames: {spread(np.diff(times))}")
    print(f"CPU: {(time.process_time() - busy) / seconds:.0%} of a core")
    print(f"sound behind its frame: {spread(lags)}; ran dry {lags.count(0)} times")
    painting(fight.viewer)
    match = fight.match
    fight.leave()
    wait(1)
    return match.record.id


def while_training(window, seconds):
    """A run trains on all cores. Its preview shows every second frame, and a fight shows all."""
    page = window.open_page("Train")
    page.form.minutes.setValue(0)
    page.form.start_button.click()
    preview = page.detail.preview_card.preview
    wait(600, preview.painted)
    wait(10)
    print("A run trains, and its newest checkpoint fights on the Train page:")
    pace(preview, seconds, 2)
    request = MatchRequest((str(page.detail.run.newest_policy()), "cpu:3"), seed=4)
    fight = begin(window, request)
    print("A run trains, and its newest checkpoint fights on the Play page:")
    pace(fight.viewer, seconds, 1)
    last = page.detail.run.points()[-1]
    print(f"meanwhile it trained at {last['steps'] / last['seconds']:,.0f} steps a second")
    page.shut_down()
    fight.leave()
    wait(1)
    fight = begin(window, MatchRequest((str(page.detail.run.newest_policy()), "cpu:3"), seed=4))
    print("The same, once the run has stopped:")
    pace(fight.viewer, seconds, 1)
    fight.leave()


def pace(viewer, seconds, frames_a_picture):
    """Leaves out the break between two matches."""
    shown = []

    def note(scene):
        if not shown or shown[-1][0] != scene.frame:
            shown.append((scene.frame, time.perf_counter()))

    viewer.painted.connect(note)
    wait(seconds)
    viewer.painted.disconnect(note)
    frames, gaps = np.diff(shown, axis=0).T
    gaps = gaps[frames > 0]
    print(f"  pictures a second: {1 / gaps.mean():.2f} of {60 / frames_a_picture:.0f}")
    print(f"  between pictures: {spread(gaps)}")


def painting(viewer, count=200):
    """Beside a peer: Qt stretching the bare picture over the same viewer."""
    scene, canvas = viewer.scene, QImage(viewer.size(), QImage.Format.Format_RGB32)
    height, width, _ = scene.picture.shape
    bare = QImage(scene.picture.data, width, height, width * 3, QImage.Format.Format_RGB888)
    bare = bare.convertToFormat(canvas.format())
    with QPainter(canvas) as painter:
        start = time.thread_time()
        for _ in range(count):
            paint_scene(painter, viewer.size(), scene, set(Overlay))
        ours = (time.thread_time() - start) / count
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        for _ in range(count):
            painter.drawImage(canvas.rect(), bare)
        peer = (time.thread_time() - start) / count - ours
    print(f"painting: {ours * 1000:.2f} ms of CPU, {ours / peer:.1f}x the bare picture's")


def crouched_since(frame, scene):
    """Where the tap's own frame is dropped, the input history of the next one shows it."""
    return scene.frame > frame and (scene.rows["pad"][frame - scene.frame :, 0] & pad.DOWN).any()


def key_to_screen(window, presses=100):
    fight = begin(window, MatchRequest(("human", "cpu:1"), mode="practice"))
    delays = []
    for _ in range(presses):
        wait(random.uniform(0.04, 0.08))
        start = time.perf_counter()
        # From inside the wait, since sending a key can itself let the frame be painted.
        QTimer.singleShot(0, partial(QTest.keyClick, window.windowHandle(), Qt.Key.Key_S))
        wait(5, fight.viewer.painted, partial(crouched_since, fight.viewer.scene.frame))
        delays.append(time.perf_counter() - start)
    print(f"key to screen: {spread(delays)} (two frames are {2000 * FRAME:.1f} ms)")
    fight.leave()


def seeking(window, match_id, seeks=200):
    page = window.open_page("Replays")
    player, delays = page.player, []
    player.pin_overlays(set(Overlay))
    page.open_replay(match_id, frame=1)
    wait(60, player.viewer.painted)
    for target in random.sample(range(2, player.controller.last), seeks):
        wait(0.02)
        start = time.perf_counter()
        player.seek(target)
        wait(5, player.viewer.painted, lambda scene, target=target: scene.frame == target)
        delays.append(time.perf_counter() - start)
    print(f"seek to screen: {spread(delays)} (one frame is {1000 * FRAME:.1f} ms)")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seconds", type=float, default=30, help="of watching; at least 5")
    parser.add_argument("--training", action="store_true", help="only watch while a run trains")
    arguments = parser.parse_args()
    random.seed(0)
    with open_window() as window:
        if arguments.training:
            while_training(window, max(arguments.seconds, 5))
            return
        match_id = frame_rate(window, max(arguments.seconds, 5))
        key_to_screen(window)
        seeking(window, match_id)


if __name__ == "__main__":
    main()
