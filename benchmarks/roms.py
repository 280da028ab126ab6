"""How a scan grows with the number of ROMs, and how soon the Games page can be used.

    xvfb-run -a uv run python benchmarks/roms.py

The ROMs are ale-py's, each with a few bytes changed so that no two are the same. A third are
zipped. The peer reads and hashes the same files, which is the least that a first scan must do.
"""

import hashlib
import os
import tempfile
import time
import zipfile
from importlib.util import find_spec
from itertools import cycle, pairwise
from pathlib import Path

from PySide6.QtCore import QEventLoop, QTimer

from kumite.games.emulated.library import scan_library
from kumite.gui.app import application
from kumite.gui.window import MainWindow


def fill(folder: Path, count: int) -> None:
    folder.mkdir(parents=True)
    originals = sorted((Path(find_spec("ale_py").origin).parent / "roms").glob("*.bin"))
    for number, rom in zip(range(count), cycle(originals)):
        data = bytearray(rom.read_bytes())
        data[-16:-14] = number.to_bytes(2)
        name = f"{rom.stem.title()} {number}"
        if number % 3:
            (folder / f"{name}.bin").write_bytes(data)
        else:
            with zipfile.ZipFile(folder / f"{name}.zip", "w", zipfile.ZIP_DEFLATED) as archive:
                archive.writestr(f"{name}.bin", data)


def timed(work) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def scans(home: Path, count: int) -> None:
    os.environ["KUMITE_HOME"] = str(home)
    fill(home / "roms", count)
    peer = timed(lambda: [hashlib.sha1(path.read_bytes()) for path in (home / "roms").iterdir()])
    first, again = (timed(lambda: scan_library().summaries()) for _ in range(2))
    print(
        f"{count:6,} ROMs: first scan {first:.2f} s ({1000 * first / count:.2f} ms each, "
        f"{first / peer:.0f}x hashing them), rescan {again:.2f} s"
    )


def page() -> None:
    app, ticks = application(), []
    window = MainWindow()
    window.resize(1280, 720)
    window.show()
    run_until(lambda: False, 8)  # Dojo loads behind the Play page
    start = time.perf_counter()
    games = window.open_page("Games")
    run_until(lambda: games.gallery.games, 60)
    games.repaint()
    listed = time.perf_counter() - start
    run_until(lambda: ticks.append(time.perf_counter()), 10)
    stall = max(later - earlier for earlier, later in pairwise(ticks))
    pictures = sum(games.thumbnails.get(game) is not None for game in games.gallery.games[:12])
    search = timed(lambda: (games.search.setText("pitfall 1"), games.repaint()))
    print(
        f"The page lists {len(games.inventory.games):,} games after {listed:.2f} s. In the next "
        f"10 s it takes {pictures} pictures, and stalls for {1000 * stall:.0f} ms at most. "
        f"A search takes {1000 * search:.0f} ms."
    )
    window.close()
    app.processEvents()


def run_until(is_done, seconds: float) -> None:
    loop, timer = QEventLoop(), QTimer(interval=5)
    timer.timeout.connect(lambda: is_done() and loop.quit())
    timer.start()
    QTimer.singleShot(round(1000 * seconds), loop, loop.quit)
    loop.exec()


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["KUMITE_HOME"] = str(Path(scratch) / "warm")
        fill(Path(scratch) / "warm" / "roms", 10)
        scan_library()  # reads MAME's lists, which no later scan in this process repeats
        for count in (1250, 2500, 10_000, 5000):
            scans(Path(scratch) / str(count), count)
        page()


if __name__ == "__main__":
    main()
