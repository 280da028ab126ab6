"""Back-to-back matches in the window, at their real speed, with a visit to every page after each.

Prints memory, threads, widgets, Qt objects, open files and child processes after each match, and
fails if any of them still grows after the first third of the run.
"""

import argparse
import gc
import os
import sys
import tempfile
import time
from itertools import count
from pathlib import Path
from statistics import median

import psutil
from PySide6.QtCore import QEventLoop, QObject, QTimer
from PySide6.QtWidgets import QApplication

from kumite.gui.app import application
from kumite.gui.window import PAGES, MainWindow
from kumite.matches.request import MatchRequest

SCRIPT = str(Path(__file__).parents[1] / "examples" / "bots" / "footsies.py")
PAIRS = ((SCRIPT, "cpu:5"), ("brawler", "sentinel"), ("cpu:7", "random"))
# Lists grow by a row for each match, and the allocator keeps some of what is freed.
ALLOWED_GROWTH = {"MB": 25, "threads": 0, "widgets": 0, "objects": 5, "files": 0, "children": 0}


def wait(seconds: float) -> None:
    loop = QEventLoop()
    QTimer.singleShot(round(seconds * 1000), loop.quit)
    loop.exec()


def play_and_browse(window: MainWindow, number: int, speed: float) -> None:
    play = window.open_page("Play")
    play.start(MatchRequest(PAIRS[number % len(PAIRS)], seed=number))
    match = play.fight.match
    play.fight.set_speed(speed)
    while play.fight.task is not None:
        wait(0.25)
    if not (match.record and match.record.result and match.record.result.ending.fought):
        sys.exit(f"Match {number} was not fought to its end: {play.fight.banner.text()}")
    for entry in PAGES:
        window.open_page(entry.title)
        wait(0.7)
    window.context.replay_wanted.emit(match.record.id, 300)
    wait(3)
    window.open_page("Play").fight.leave()
    wait(1)


def measure(window: MainWindow) -> dict[str, int]:
    gc.collect()
    process = psutil.Process()
    return {
        "MB": process.memory_info().rss // 1_000_000,
        "threads": process.num_threads(),
        "widgets": len(QApplication.allWidgets()),
        "objects": len(window.findChildren(QObject)),
        "files": process.num_handles() if sys.platform == "win32" else process.num_fds(),
        "children": len(process.children(recursive=True)),
    }


def grown(samples: list[dict[str, int]]) -> list[str]:
    """Compares the last third of the run with the middle one; the first fills the caches."""
    third = len(samples) // 3
    names = []
    for name, allowed in ALLOWED_GROWTH.items():
        middle, last = (
            median(sample[name] for sample in part)
            for part in (samples[third:-third], samples[-third:])
        )
        print(f"{name}: {middle:g} in the middle third, {last:g} in the last")
        if last - middle > allowed:
            names.append(name)
    return names


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=60)
    parser.add_argument("--speed", type=float, default=1, help="for a quick look for leaks")
    options = parser.parse_args()
    faults: list[BaseException] = []

    def note_fault(kind, error, trace):
        faults.append(error)
        sys.__excepthook__(kind, error, trace)

    sys.excepthook = note_fault
    with tempfile.TemporaryDirectory() as home:
        os.environ["KUMITE_HOME"] = home
        application()
        window = MainWindow()
        window.show()
        print("Pages:", ", ".join(entry.title for entry in PAGES), flush=True)
        began, samples = time.monotonic(), []
        for number in count():
            play_and_browse(window, number, options.speed)
            samples.append(measure(window))
            minutes = (time.monotonic() - began) / 60
            figures = "  ".join(f"{name} {value}" for name, value in samples[-1].items())
            print(f"{minutes:5.1f} min  match {number + 1:3}  {figures}", flush=True)
            if minutes >= options.minutes and len(samples) >= 3:
                break
        window.close()
    names = grown(samples)
    print(f"GROWING: {', '.join(names)}" if names else "FLAT", f"with {len(faults)} errors")
    return int(bool(names or faults))


if __name__ == "__main__":
    sys.exit(main())
