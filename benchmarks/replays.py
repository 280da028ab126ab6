"""The size of a replay and the time of a seek. Exits with 1 if either misses its target.

Size is the growth of the database file, against the same rows compressed as they come. A seek
goes to a random frame and draws it, against playing the match again up to that frame.

Run it with `uv run python benchmarks/replays.py`.
"""

import random
import statistics
import sys
import tempfile
import time
from pathlib import Path

import zstandard

from kumite.engine.game import Game
from kumite.engine.registry import open_game
from kumite.matches.request import MatchRequest
from kumite.matches.runner import Runner
from kumite.replays.playback import Playback
from kumite.replays.simulation import Simulation
from kumite.replays.store import Store

PAIRINGS = (("cpu:8", "cpu:8"), ("brawler", "sentinel"), ("brawler", "brawler"), ("random",) * 2)
MATCHES = 12
SEEKS = 500
MOST_KB_A_MINUTE = 25


def play(path: Path, game: Game, players: tuple[str, str], count: int) -> int:
    """Adds matches to a store, and returns the size of its file."""
    with Store(path) as store:
        for seed in range(count):
            Runner(MatchRequest(players, seed=seed), store=store, game=game).run()
    return path.stat().st_size


def kb_a_minute(path: Path, game: Game, players: tuple[str, str]) -> tuple[float, float]:
    before = play(path, game, players, 1)  # with the tables and the game's spec, stored once
    growth = play(path, game, players, MATCHES) - before
    with Store(path) as store:
        tracks = [store.replay(record.id).rows for record in store.matches(MATCHES)]
    minutes = sum(map(len, tracks)) / game.spec.frame_rate / 60
    by_row = sum(len(zstandard.compress(rows.tobytes())) for rows in tracks)
    return growth / 1000 / minutes, by_row / 1000 / minutes


def seek_is_within_a_frame(path: Path, game: Game) -> bool:
    with Store(path) as store:
        longest = max(store.matches(), key=lambda record: record.result.frames)
        started = time.perf_counter()
        playback = Playback(store.replay(longest.id), game)
        opening = time.perf_counter() - started
    playback.frame(0)
    simulation = Simulation(playback.replay, game)
    seeks, replayed = [], []
    for index in random.Random(0).choices(range(len(playback)), k=SEEKS):
        started = time.perf_counter()
        playback.frame(index)
        seeks.append(time.perf_counter() - started)
        if len(replayed) < 50:
            started = time.perf_counter()
            simulation.restart()
            simulation.seek(index + 1)
            game.picture()
            replayed.append(time.perf_counter() - started)
    median, slow = statistics.median(seeks), statistics.quantiles(seeks, n=100)[98]
    print(f"Opening a replay of {len(playback)} frames: {opening * 1000:.1f} ms")
    print(
        f"Seek and draw: median {median * 1000:.2f} ms, 99th percentile {slow * 1000:.2f} ms "
        f"({slow * game.spec.frame_rate:.3f} of a frame); "
        f"{statistics.median(replayed) / median:.0f}x as fast as playing it again"
    )
    return slow < 1 / game.spec.frame_rate


def main() -> int:
    with tempfile.TemporaryDirectory() as folder, open_game("dojo") as game:
        print(f"{'KB a minute':24}{'on disk':>9}{'by row':>9}{'ratio':>8}")
        sizes = []
        for number, players in enumerate(PAIRINGS):
            size, by_row = kb_a_minute(Path(folder) / f"{number}.db", game, players)
            print(f"{' v '.join(players):24}{size:9.1f}{by_row:9.1f}{size / by_row:8.2f}")
            sizes.append(size)
        quick = seek_is_within_a_frame(Path(folder) / "1.db", game)
    return 0 if quick and max(sizes) <= MOST_KB_A_MINUTE else 1


if __name__ == "__main__":
    sys.exit(main())
