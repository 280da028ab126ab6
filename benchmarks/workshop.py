"""The workshop's time from a save to the fight, and the Agents page with hundreds of agents.

xvfb-run -a -s "-screen 0 1280x720x24" uv run python benchmarks/workshop.py
"""

import argparse
import shutil
import subprocess
import sys
import time

import numpy as np
from PySide6.QtCore import Qt, QTimer
from PySide6.QtTest import QTest
from window import open_window, spread, wait

from kumite.agents.files.manifest import MANIFEST, read_manifest, write_manifest
from kumite.agents.library import adding
from kumite.matches.request import MatchRequest
from kumite.matches.runner import Runner


def longest_stall(name, start, is_done):
    """Prints the longest time for which the window's thread did not answer."""
    ticks, timer = [time.perf_counter()], QTimer(interval=1, timerType=Qt.TimerType.PreciseTimer)
    timer.timeout.connect(lambda: ticks.append(time.perf_counter()))
    timer.start()
    start()
    wait(300, timer.timeout, is_done)
    wait(0.3)
    timer.stop()
    print(f"{name}: the window's thread stalled for {np.diff(ticks).max() * 1000:.0f} ms at most")


def many_agents(window, count, rated):
    first = adding.new_bot()  # the rest are copies, since each new bot reads the whole library
    for number in range(1, count):
        name, folder = f"Bot {number}", first.folder.with_name(f"bot-{number}")
        manifest = shutil.copytree(first.folder, folder) / MANIFEST
        write_manifest(manifest, read_manifest(manifest).given() | {"name": name})
        if number <= rated:
            Runner(MatchRequest((name, "cpu:3"), seed=number), store=window.context.store()).run()

    def gallery():
        return window.open_page("Agents").library.gallery

    longest_stall(f"opening {count} agents", gallery, lambda: bool(gallery().ratings))
    bar = gallery().verticalScrollBar()

    def scroll():
        bar.setValue(bar.value() + 200)
        return bar.value() == bar.maximum()

    longest_stall("scrolling through them", scroll, scroll)
    search = window.open_page("Agents").library.search
    longest_stall("searching", lambda: QTest.keyClicks(search, "b"), lambda: True)


def saves(window, count):
    page = window.open_page("Agents")

    def is_fighting(*_):
        fight = page.workshop and page.workshop.ring.fight
        return bool(fight and fight.decisions)

    longest_stall("opening the workshop", lambda: page.edit(""), is_fighting)
    shop, times, bare = page.workshop, [], []
    for number in range(count):
        shop.code.editor.appendPlainText(f"EDIT = {number}")
        began = time.perf_counter()
        shop.save_button.click()
        wait(60, shop.ring.viewer.painted, is_fighting)
        times.append(time.perf_counter() - began)
        shop.ring.hold()
        began = time.perf_counter()
        subprocess.run([sys.executable, shop.bot.file.path], check=True)
        bare.append(time.perf_counter() - began)
        shop.ring.fight.resume()
        wait(0.3)
    print(f"from a save to the first frame on screen after the bot's answer: {spread(times)}")
    print(f"Python running the bot's file alone: {spread(bare)}")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--saves", type=int, default=20)
    parser.add_argument("--agents", type=int, default=500)
    parser.add_argument("--rated", type=int, default=20, help="agents that play a match first")
    arguments = parser.parse_args()
    with open_window() as window:
        wait(5)  # for what the app loads once it is up
        many_agents(window, arguments.agents, arguments.rated)
        saves(window, arguments.saves)


if __name__ == "__main__":
    main()
