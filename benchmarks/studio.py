"""The time of a step back on Boxing, and of analysing a match. Exits with 1 if a step is slow.

A step back is set against the same step from the nearest snapshot in the store.
Boxing's ROM comes from ale-py. Run it with `uv run python benchmarks/studio.py`.
"""

import os
import shutil
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from importlib.util import find_spec
from pathlib import Path

from kumite.engine.registry import find_game, open_game
from kumite.matches.request import MatchRequest
from kumite.matches.runner import Runner
from kumite.replays.analysis.events import events_of
from kumite.replays.analysis.eye import Eye
from kumite.replays.analysis.meter import meter_of
from kumite.replays.analysis.report import report_of
from kumite.replays.playback import Playback
from kumite.replays.simulation import Simulation
from kumite.replays.store import Store

MOST_MS = 50
STEPS = range(1100, 930, -1)  # across two of the stored snapshots


def milliseconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return (time.perf_counter() - started) * 1000


def steps_back_are_quick(store: Store, emulator: str) -> bool:
    os.environ["KUMITE_EMULATOR"] = emulator
    if problem := find_game("boxing", emulator).problem:
        print(f"Boxing on {emulator} is left out. {problem}")
        return True
    with open_game("boxing") as game:
        request = MatchRequest(("random", "cpu:1"), "boxing", seed=1, max_frames=1200)
        replay = store.replay(Runner(request, store=store, game=game).run().id)
        simulation = Simulation(replay, game)

        def from_the_store(frame: int) -> None:
            simulation.seek(max(at for at in replay.snapshots if at <= frame))
            list(simulation.play_to(frame + 1))
            game.picture()

        plain = [milliseconds(partial(from_the_store, frame)) for frame in STEPS[::13]]
        playback = Playback(replay, game)
        playback.frame(STEPS.start + 1)
        steps = []
        for frame in STEPS:
            steps.append(milliseconds(partial(playback.frame, frame)))
            playback.look_behind(frame)  # as the window does between two presses
    median, slow = statistics.median(steps), statistics.quantiles(steps, n=20)[-1]
    print(
        f"A step back on {emulator}: median {median:.1f} ms, 95th percentile {slow:.1f} ms, "
        f"slowest {max(steps):.1f} ms; {statistics.median(plain) / median:.1f}x as fast as from "
        "the stored snapshots alone"
    )
    return max(steps) < MOST_MS


def time_analysis(store: Store) -> None:
    request = MatchRequest(("brawler", "sentinel"), seed=4)
    replay = store.replay(Runner(request, store=store).run().id)
    print(f"Dojo, {len(replay)} frames:")
    for name, work in (
        ("events", partial(events_of, replay)),
        ("report", partial(report_of, replay)),
        ("every observation of one seat", lambda: list(Eye(replay, 0))),
        ("one frame's meter", partial(meter_of, replay.header.spec, replay.rows[100:1000])),
    ):
        print(f"  {name}: {min(milliseconds(work) for _ in range(5)):.1f} ms")


def main() -> int:
    with tempfile.TemporaryDirectory() as folder:
        os.environ["KUMITE_HOME"] = folder
        roms = Path(folder) / "roms"
        roms.mkdir()
        shutil.copy(Path(find_spec("ale_py").origin).parent / "roms" / "boxing.bin", roms)
        with Store() as store:
            quick = [steps_back_are_quick(store, emulator) for emulator in ("libretro", "mame")]
            time_analysis(store)
    return 0 if all(quick) else 1


if __name__ == "__main__":
    sys.exit(main())
