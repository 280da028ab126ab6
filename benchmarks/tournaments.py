"""Tournament speed on one core and on two, and the time to rate 100,000 matches.

python benchmarks/tournaments.py [--pairs N] [--only matches|ratings]
python benchmarks/tournaments.py --anchors    measures the CPU levels for resources/ratings.toml
"""

import argparse
import os
import tempfile
import time
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import choix
import numpy as np
import psutil

from kumite.engine.registry import open_game
from kumite.matches.executors import open_executor
from kumite.matches.ratings.fit import Anchor, Fit
from kumite.matches.ratings.leaderboard import history, leaderboard
from kumite.matches.ratings.pairings import Scores
from kumite.matches.ratings.pool import Board
from kumite.matches.request import MatchRequest
from kumite.matches.runner import Runner
from kumite.matches.tournaments.director import Director
from kumite.matches.tournaments.registration import create
from kumite.matches.tournaments.rules import TournamentEntry, TournamentRules
from kumite.matches.tournaments.standings import standings_of
from kumite.replays.store import Store

LEVELS = [TournamentEntry(agent=f"cpu:{level}") for level in range(1, 9)]


@contextmanager
def held_to(cores):
    """The director too, so that one core means one. macOS cannot pin a process."""
    process = psutil.Process()
    usual = process.cpu_affinity() if hasattr(process, "cpu_affinity") else None
    if usual:
        process.cpu_affinity(usual[:cores])
    yield
    if usual:
        process.cpu_affinity(usual)


def cpu_seconds():
    return sum(os.times()[:4])


def tournament_pace(store, pairs, cores):
    """Matches a minute, from the workers' start to the last commit."""
    tournament = create(store, TournamentRules(pairs=pairs, seed=1), LEVELS)
    with held_to(cores):
        began, used = time.perf_counter(), cpu_seconds()
        Director(store, tournament, partial(open_executor, cores)).run()
        seconds, used = time.perf_counter() - began, cpu_seconds() - used
    matches = len(standings_of(store, tournament).results)
    print(
        f"{cores} core(s): {60 * matches / seconds:,.0f} recorded matches a minute "
        f"({matches:,} in {seconds:.1f} s; {1000 * used / matches:.1f} ms of CPU each)"
    )
    return 60 * matches / seconds


def matches(store, pairs):
    with open_game("dojo") as game, held_to(1):
        Runner(MatchRequest(("cpu:1", "cpu:1")), [], store, game).run()
        began = time.perf_counter()
        for seed in range(128):
            players = f"cpu:{1 + seed % 8}", f"cpu:{1 + seed // 8 % 8}"
            Runner(MatchRequest(players, seed=seed), [], store, game).run()
        plain = 60 * 128 / (time.perf_counter() - began)
    print(f"The runner in a plain loop: {plain:,.0f} recorded matches a minute")
    one, two = (tournament_pace(store, pairs, cores) for cores in (1, 2))
    print(f"One core is {one / plain:.2f}x the plain loop. Two cores are {two / one:.2f}x one.")


def fill(store, first, second, winners):
    """Results without frames, which is all that a rating reads."""
    numbers = range(1, len(first) + 1)
    with store.file.writing() as database:
        many = database.conn.executemany
        database.execute("INSERT INTO specs VALUES ('', '')")
        players = {*first, *second}
        many("INSERT INTO players VALUES (?1, ?1, 'script', ?1)", ([each] for each in players))
        many(
            "INSERT INTO matches (id, uid, started, day, game, rules_version, seed, spec, frames, "
            "checksum, clock, ending, winner, rated) VALUES (?1, ?1, '2026-01-01T00:00:00+00:00', "
            "'', 'dojo', '1', (?1 - 1) / 2, '', 1, hex(randomblob(16)), 'lockstep', 'knockout', "
            "?2, 1)",
            zip(numbers, winners, strict=True),
        )
        for seat, side in enumerate((first, second)):
            many(  # a script's View settings are about this long
                "INSERT INTO seats (match_id, seat, player, version, character, view) "
                f"VALUES (?, {seat}, ?, '0123456789abcdef', 'Ren', hex(zeroblob(290)))",
                zip(numbers, side, strict=True),
            )


def timed(work):
    began, used = time.perf_counter(), time.process_time()
    result = work()
    return result, time.perf_counter() - began, time.process_time() - used


def ratings(store, count=100_000, agents=100):
    random = np.random.default_rng(1)
    strength = random.normal(0, 1.2, agents)
    a = random.integers(0, agents, count // 2)
    b = (a + random.integers(1, agents, count // 2)) % agents
    first, second = np.c_[a, b].ravel(), np.c_[b, a].ravel()
    lost = random.random(count) > 1 / (1 + np.exp(strength[second] - strength[first]))
    fill(store, first.tolist(), second.tolist(), lost.astype(int).tolist())
    board = Board("dojo", "1")
    rows, ours, used = timed(lambda: leaderboard(store, board).agents)
    print(f"{len(rows)} ratings from {count:,} stored matches: {ours:.2f} s ({used:.2f} s of CPU)")
    wins = list(zip(np.where(lost, second, first), np.where(lost, first, second), strict=True))
    _, peer, _ = timed(lambda: choix.ilsr_pairwise(agents, wins))
    print(f"choix, from memory and with no intervals: {peer:.2f} s, or {peer / ours:.1f}x as long")
    print(f"Their history: {timed(lambda: history(store, board))[1]:.2f} s")


def anchors(store, pairs):
    tournament = create(store, TournamentRules(pairs=pairs, seed=1), LEVELS)
    Director(store, tournament).run()
    counted = standings_of(store, tournament).counted
    columns = zip(
        *((f.first, f.second, r.points(f.first), f.pair) for f, r in counted.items()), strict=True
    )
    # Only level 1 is held here, since the others are what is measured.
    ratings = Fit(Scores._make(map(np.array, columns)), {0: Anchor(1000)}).ratings.values()
    print("anchors =", [int(round(rating.elo, -1)) for rating in ratings])
    print("95%:", [rating.interval_text for rating in ratings])


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--pairs", type=int, default=100, help="for each two CPU levels")
    parser.add_argument("--only", choices=("matches", "ratings"))
    parser.add_argument("--anchors", action="store_true")
    options = parser.parse_args()
    parts = {"matches": partial(matches, pairs=options.pairs), "ratings": ratings}
    if options.anchors:
        parts = {"anchors": partial(anchors, pairs=options.pairs)}
    for name, part in parts.items():
        if options.only in (None, name):
            with tempfile.TemporaryDirectory() as folder, Store(Path(folder) / "a.db") as store:
                part(store)


if __name__ == "__main__":
    main()
