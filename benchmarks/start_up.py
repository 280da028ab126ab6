"""The time from starting the app to a fight, with an empty home folder, cold against warm.

    xvfb-run -a -s "-screen 0 1280x720x24" uv run python benchmarks/start_up.py [--app FOLDER]

It presses "Watch a fight" as soon as the window shows. A cold start has an empty cache too.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

_PROBE = """
import time
from PySide6.QtCore import QTimer
from kumite.gui.window import MainWindow

def probe(window, **_):
    window.show()
    welcome, ticks = window.show_welcome(), []
    def tick():
        ticks.append(time.time())
        if len(ticks) == 1:
            welcome.buttons["Watch a fight"].click()
        if window.open_page("Play").fight.viewer.scene:
            print(ticks[0], ticks[-1], max(b - a for a, b in zip(ticks, ticks[1:])))
            window.quit_now()
        else:
            QTimer.singleShot(10, tick)
    window.repaint()
    QTimer.singleShot(0, tick)

MainWindow.show_as_before = probe
from kumite.cli.main import main
main([])
"""


def start_up(name, python, cache):
    with tempfile.TemporaryDirectory() as home:
        env = os.environ | {"KUMITE_HOME": home, "KUMITE_CACHE": cache, "SDL_AUDIODRIVER": "dummy"}
        start, before = time.time(), sum(os.times()[2:4])
        answer = subprocess.check_output([python, "-c", _PROBE], env=env, timeout=600)
    shown, fighting, stall = map(float, answer.split())
    compiled = [path.name.split(".")[1][:-2] for path in Path(cache).glob("compiled/*/*")]
    print(
        f"{name}: window after {shown - start:.1f} s, fight after {fighting - start:.1f} s, "
        f"{sum(os.times()[2:4]) - before:.1f} s of CPU; longest stall {stall * 1000:.0f} ms; "
        f"in the cache: {', '.join(sorted(compiled)) or 'nothing'}"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--app", type=Path, help="the installed app's folder, such as /opt/kumite")
    app = parser.parse_args().app
    with tempfile.TemporaryDirectory() as cache:
        for name in ("cold", "warm", "warm"):
            start_up(name, app / "kumite-python" if app else sys.executable, cache)


if __name__ == "__main__":
    main()
