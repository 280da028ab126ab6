"""Recorded matches a minute on one core, against the bare game in the same run.

Run it with `uv run python benchmarks/matches.py`.
"""

import argparse
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from kumite.agents.catalog import controller_for
from kumite.engine.game import Game
from kumite.engine.registry import open_game
from kumite.engine.setup import SeatSetup, Setup
from kumite.matches.request import MatchRequest
from kumite.matches.runner import Runner
from kumite.replays.store import Store

EXAMPLE_BOT = str(Path(__file__).parents[1] / "examples" / "bots" / "footsies.py")


def bare_match(game: Game, seed: int) -> None:
    game.reset(Setup(seed, (SeatSetup(cpu=4), SeatSetup(cpu=5))))
    while len(game.advance((0, 0), 600)):
        pass


def recorded_match(game: Game, store: Store, players: tuple[str, str], seed: int) -> None:
    Runner(MatchRequest(players, seed=seed), store=store, game=game).run()


def per_minute(play: Callable[[int], None], count: int) -> tuple[float, float]:
    """By the wall clock, and by this process's CPU time."""
    play(count)
    wall, cpu = time.perf_counter(), time.process_time()
    for seed in range(count):
        play(seed)
    return 60 * count / (time.perf_counter() - wall), 60 * count / (time.process_time() - cpu)


def script_start_seconds(game: Game) -> float:
    script = controller_for(EXAMPLE_BOT)
    started = time.perf_counter()
    script.launch(game.spec, 0, 0)
    while not script.wait_ready(1):
        pass
    seconds = time.perf_counter() - started
    script.close()
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=100, help="matches between CPU levels")
    count = parser.parse_args().count
    with (
        tempfile.TemporaryDirectory() as folder,
        Store(Path(folder) / "kumite.db") as store,
        open_game("dojo") as game,
    ):
        print(f"{'Matches a minute':38}{'wall':>8}{'CPU time':>10}{'of bare':>9}")
        bare, bare_cpu = per_minute(partial(bare_match, game), count)
        print(f"{'cpu:4 v cpu:5, bare game, not stored':38}{bare:8.0f}{bare_cpu:10.0f}")
        for players, matches in (
            (("cpu:4", "cpu:5"), count),
            (("brawler", "sentinel"), max(count // 5, 1)),
            ((EXAMPLE_BOT, "cpu:3"), max(count // 20, 1)),
        ):
            wall, cpu = per_minute(partial(recorded_match, game, store, players), matches)
            label = " v ".join(Path(player).name for player in players)
            print(f"{label + ', recorded':38}{wall:8.0f}{cpu:10.0f}{wall / bare:9.3f}")
        start = min(script_start_seconds(game) for _ in range(5))
        print(f"A script is ready {start * 1000:.0f} ms after its launch.")


if __name__ == "__main__":
    main()
