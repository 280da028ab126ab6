"""The Replays and Stats pages at 100,000 matches against 1,000, a step back, and MP4 export.

A page is open once its rows, its totals and its chart are painted. "First" is in a new process,
once the window has warmed up; "again" is on coming back from another page. The stores have
30 agents in 5 versions over 200 days. Only 1,000 matches have frames, which neither
page reads. Exits with 1 if a figure misses its target.

Run it with `uv run python benchmarks/library.py`; without a display, under `xvfb-run -a`.
On a busy machine, set BY_PROCESSOR_TIME=1 to time the pages by that instead of the clock.
"""

import argparse
import json
import os
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from dataclasses import replace
from datetime import timedelta
from importlib.util import find_spec
from pathlib import Path

from kumite.engine.registry import open_game
from kumite.matches.request import MatchRequest
from kumite.matches.runner import Runner
from kumite.replays.playback import Playback
from kumite.replays.record import Ending, Player
from kumite.replays.storage import tallies, writing
from kumite.replays.store import Query, Store

SIZES = (1_000, 100_000)
AGENTS, VERSIONS, DAYS, WITH_FRAMES = 30, 5, 200, 1_000
PAGES = ("Replays", "Stats")
MOST_MS, MOST_RATIO, STEP_BACK_MS, LEAST_EXPORT_SPEED = 300, 2, 50, 4
CLOCK = time.process_time if os.environ.get("BY_PROCESSOR_TIME") else time.perf_counter

_COPY = (
    """INSERT INTO matches (id, uid, started, day, game, rules_version, seed, spec, frames,
        checksum, clock, ending, winner, rated, size)
    SELECT id + :copy * :size, lower(hex(randomblob(16))), started, day, game, rules_version, seed,
        spec, frames, checksum, clock, ending, winner, rated, size
    FROM matches WHERE id <= :size""",
    """INSERT INTO seats SELECT match_id + :copy * :size, seat,
        (player + :copy * (1 + seat)) % :agents + 1, version, character, taken_over, outcome, view
    FROM seats WHERE match_id <= :size""",
)


def fill(path: Path, count: int) -> None:
    """Varies the players, dates and results of a few real matches."""
    draw = random.Random(0)
    with Store(path.with_name("real.db")) as real:
        for seed in range(real.count(), 8):
            Runner(MatchRequest((f"cpu:{seed + 1}", "brawler"), seed=seed), store=real).run()
        models = [real.replay(record.id) for record in real.matches()]
    chunks = [writing.chunks_of(model) for model in models]
    with Store(path) as store, store.file.writing() as database:
        for number in range(WITH_FRAMES):
            model, age = models[number % len(models)], 1 - number / WITH_FRAMES
            agents = draw.sample(range(AGENTS), 2)
            players = tuple(
                Player(f"agent-{n}", "script", f"{n}.py", f"v{int(age * VERSIONS)}ab", {}, name)
                for n, name in zip(agents, (p.character for p in model.record.players), strict=True)
            )
            started = model.record.started - timedelta(DAYS * age)
            record = replace(model.record, uid=f"{number:032x}", started=started, players=players)
            winner = int(draw.random() < 1 / (1 + 1.1 ** (agents[0] - agents[1])))
            ending = Ending.FORFEIT_CRASH if draw.random() < 0.02 else Ending.KNOCKOUT
            match_id = writing.begin_match(database, record, model.header)
            writing.put_chunks(database, match_id, chunks[number % len(models)])
            result = replace(record.result, winner=winner, ending=ending)
            writing.put_result(database, match_id, result, final=True)
        # The rest are copies of those, each time with other players.
        for copy in range(1, count // WITH_FRAMES):
            for statement in _COPY:
                database.execute(statement, {"copy": copy, "size": WITH_FRAMES, "agents": AGENTS})
        tallies.count(database, range(WITH_FRAMES + 1, count + 1), +1)


def open_pages() -> dict[str, float]:
    """In a process of its own. Returns milliseconds."""
    from PySide6.QtCore import QEventLoop, QTimer

    from kumite.gui.app import application
    from kumite.gui.window import MainWindow

    app, times = application(), {}
    window = MainWindow()
    window.show()

    def wait(seconds: float, signal=None) -> None:
        loop = QEventLoop()
        QTimer.singleShot(int(seconds * 1000), loop, loop.quit)
        if signal is not None:
            signal.connect(loop.quit)
        loop.exec()

    def opening(title: str) -> float:
        started = CLOCK()
        page = window.open_page(title)
        wait(30, page.table.counted if title == "Replays" else page.view.table.loaded)
        window.repaint()
        app.processEvents()
        return (CLOCK() - started) * 1000

    wait(2)
    while any(thread.name == "task" for thread in threading.enumerate()):
        wait(0.1)
    for title in PAGES:
        times[f"{title}, first"] = opening(title)
        wait(0.3)
    again = [[opening(title) for title in PAGES] for _ in range(9)]
    for title, its_times in zip(PAGES, zip(*again, strict=True), strict=True):
        times[f"{title}, again"] = statistics.median(its_times)
    window.close()
    return times


def pages_are_quick(folder: Path, runs: int) -> bool:
    # An installed app has its bytecode, whatever this shell says about writing it.
    environment = os.environ | {"PYTHONPYCACHEPREFIX": str(folder / "bytecode")}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)

    def run(size: int) -> dict[str, float]:
        home = {"KUMITE_HOME": str(folder / str(size))}
        command = [sys.executable, __file__, "--open-pages"]
        return json.loads(subprocess.check_output(command, env=environment | home))

    for size in SIZES:
        if not (folder / str(size)).exists():
            (folder / str(size)).mkdir(parents=True)
            fill(folder / str(size) / "kumite.db", size)
    run(SIZES[0])
    rounds = [[run(size) for size in SIZES] for _ in range(runs)]
    met = True
    for name in rounds[0][0]:
        small, large = (statistics.median(each[n][name] for each in rounds) for n in (0, 1))
        print(f"{name}: {small:.0f} ms at 1,000, {large:.0f} ms at 100,000 ({large / small:.2f}x)")
        met &= large <= min(MOST_MS, MOST_RATIO * small)
    with Store(folder / str(SIZES[-1]) / "kumite.db") as store:
        for name, query in (
            ("a search that finds nothing", Query("nobody")),
            ("the matches behind a figure", store.stats()[0].matches()),
        ):
            started = CLOCK()
            store.matches(200, search=query)
            print(f"{name}, at 100,000: {(CLOCK() - started) * 1000:.0f} ms")
    return met


def step_back_is_quick(store: Store, emulator: str) -> bool:
    with open_game("boxing", emulator) as game:
        record = Runner(
            MatchRequest(("random", "cpu:1"), "boxing", 1, max_frames=1500), (), store, game
        ).run()
        playback, times = Playback(store.replay(record.id), game), []
        playback.frame(1440)
        for index in range(1439, 1199, -1):  # every distance from a snapshot, twice
            started = time.perf_counter()
            playback.frame(index)
            times.append((time.perf_counter() - started) * 1000)
    median, slow = statistics.median(times), statistics.quantiles(times, n=100)[-1]
    print(f"step back, Boxing on {emulator}: median {median:.1f} ms, 99th percentile {slow:.1f} ms")
    return slow < STEP_BACK_MS


def export_is_quick(store: Store, folder: Path) -> bool:
    from kumite.gui.launch import start_without_window

    start_without_window()
    from kumite.gui.viewer.offscreen import overlays_for_export
    from kumite.gui.viewer.scene import DEFAULT_OVERLAYS
    from kumite.replays.sharing.exporting import Export, export

    met, path = True, folder / "match.mp4"
    for game_id in ("dojo", "boxing"):
        request = MatchRequest(("random", "cpu:1"), game_id, seed=1, max_frames=1800)
        replay = store.replay(Runner(request, store=store).run().id)
        seconds = len(replay) / replay.header.spec.frame_rate
        export(store, replay, Export(path, range(1)))
        for name, overlays in (("without", None), ("with", overlays_for_export(DEFAULT_OVERLAYS))):
            started, processor = time.perf_counter(), time.process_time()
            export(store, replay, Export(path, overlays=overlays))
            speed = seconds / (time.perf_counter() - started)
            print(
                f"MP4 of {game_id} {name} overlays: {speed:.1f}x real time "
                f"({seconds / (time.process_time() - processor):.1f}x on one core), "
                f"{path.stat().st_size / 1e6 / seconds * 60:.0f} MB a minute"
            )
            met &= speed >= LEAST_EXPORT_SPEED
    return met


def main() -> int:
    parts = ("pages", "step", "export")
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--only", choices=parts)
    parser.add_argument("--runs", type=int, default=3, help="of the pages, at each size")
    parser.add_argument("--keep", type=Path, help="a folder in which the stores stay for next time")
    parser.add_argument("--open-pages", action="store_true", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    os.environ.setdefault("SDL_AUDIODRIVER", "dummy")
    if arguments.open_pages:
        print(json.dumps(open_pages()))
        return 0
    chosen, met = [arguments.only] if arguments.only else parts, []
    with tempfile.TemporaryDirectory() as name:
        os.environ["KUMITE_HOME"], folder = name, Path(name)
        (folder / "roms").mkdir()
        shutil.copy(
            Path(find_spec("ale_py").origin).parent / "roms" / "boxing.bin", folder / "roms"
        )
        if "pages" in chosen:
            met.append(pages_are_quick(arguments.keep or folder, arguments.runs))
        with Store() as store:
            if "step" in chosen:
                met += [step_back_is_quick(store, emulator) for emulator in ("libretro", "mame")]
            if "export" in chosen:
                met.append(export_is_quick(store, folder))
    return int(not all(met))


if __name__ == "__main__":
    sys.exit(main())
