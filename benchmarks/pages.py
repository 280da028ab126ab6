"""The longest that each page, tab and view holds the window's thread, on its first opening.

    xvfb-run -a -s "-screen 0 1280x720x24" uv run python benchmarks/pages.py [--profile STEP]

"Held" is the longest gap between two ticks of a 1 ms timer, and "own" is the thread's CPU time in
such a gap, which other programs do not change.
"""

import argparse
import cProfile
import os
import subprocess
import sys
import tempfile
import time
from contextlib import nullcontext
from functools import partial
from itertools import pairwise
from pathlib import Path

from PySide6.QtCore import QEventLoop, Qt, QTimer
from PySide6.QtWidgets import QAbstractButton

from kumite.gui.app import application
from kumite.gui.window import PAGES, MainWindow
from kumite.matches.request import MatchRequest

MOST_MS = 100
SECONDS = 1.0  # for each step


def fill(folder):
    """Other processes do it, so that this one has imported no more than a new window has."""
    cup = Path(folder, "cup.toml")
    cup.write_text('entrants = ["brawler", "sentinel", "cpu:3", "cpu:6"]\npairs = 5\n')
    for words in (("tournament", "run", cup), ("train", "--name", "pupil", "--minutes", "0.1")):
        subprocess.run([sys.executable, "-m", "kumite", *words], check=True, capture_output=True)


def held(step, seconds):
    """Returns the longest gap in milliseconds, by the clock and by the thread's own time."""
    loop, ticks = QEventLoop(), []
    timer = QTimer(interval=1, timerType=Qt.TimerType.PreciseTimer)
    timer.timeout.connect(lambda: ticks.append((time.perf_counter(), time.thread_time())))
    timer.start()
    QTimer.singleShot(20, step)
    QTimer.singleShot(25, lambda: QTimer.singleShot(round(seconds * 1000), loop.quit))
    loop.exec()
    timer.stop()
    gaps = [(b[0] - a[0], b[1] - a[1]) for a, b in pairwise(ticks)]
    return [1000 * max(each) for each in zip(*gaps, strict=True)]


def tabs(window, name):
    for tab in window.findChildren(QAbstractButton):
        is_tab = tab.isCheckable() and tab.property("role") in ("tab", "tool")
        if is_tab and tab.isVisible() and not tab.isChecked():
            yield f"{name}: {tab.text()}", tab.click, SECONDS


def steps(window):
    yield "The start", lambda: None, 4
    for entry in PAGES:
        opener = next(each for each in window.actions() if each.text() == entry.title)
        yield entry.title, opener.trigger, 2 * SECONDS
        yield from tabs(window, entry.title)
    page, context = window.open_page, window.context
    yield "A replay", partial(context.replay_wanted.emit, 1, 0), 3
    yield from tabs(window, "A replay")
    yield "A tournament", lambda: page("Tournaments").open_tournament(1), 2
    yield "A run", lambda: page("Train").show_run(page("Train").table.items[0].run), 4
    yield "The workshop", lambda: page("Agents").edit(""), 4
    yield from tabs(window, "The workshop")
    yield "Play again", partial(page, "Play"), SECONDS
    yield "A fight", lambda: page("Play").start(MatchRequest(("human", "cpu:8"))), 3


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--profile", metavar="STEP", default="", help="the steps named so")
    arguments = parser.parse_args()
    os.environ.setdefault("SDL_AUDIODRIVER", "dummy")
    worst = 0
    with tempfile.TemporaryDirectory() as folder:
        os.environ["KUMITE_HOME"] = folder
        fill(folder)
        application()
        window = MainWindow()
        window.show()
        for name, step, seconds in steps(window):
            wanted = name in arguments.profile.split(",")
            with cProfile.Profile(time.thread_time) if wanted else nullcontext() as profile:
                clock, own = held(step, seconds)
            print(f"{name:32} held {clock:4.0f} ms, own {own:4.0f} ms")
            if wanted:
                profile.print_stats("cumulative")
            worst = max(worst, clock)
        window.close()
    print(f"The longest: {worst:.0f} ms, of at most {MOST_MS}")
    return int(worst > MOST_MS)


if __name__ == "__main__":
    sys.exit(main())
