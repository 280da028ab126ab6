"""Real processes are killed, and the results stay those of an undisturbed tournament."""

import os
import random
import subprocess
import sys
import time
from contextlib import closing, suppress
from functools import partial

import psutil
import pytest
from support.network import on_loopback_only
from support.playing import KUMITE, write_script
from support.tournaments import PUNCHER, committed, enter, outcome, run

from kumite.matches.executors import open_executor
from kumite.matches.tournaments.director import Director, clear_abandoned_matches
from kumite.matches.tournaments.standings import standings_of
from kumite.replays.store import Store

LEVELS = ("cpu:1", "cpu:3", "cpu:4", "cpu:5", "cpu:8")


def test_a_worker_that_dies_or_raises_costs_only_its_own_call():
    with closing(open_executor(2)) as executor:
        done = {}
        for calls in ([(os._exit, 3), (abs, -2)], [(int, "x"), (print, "stray")]):
            for function, argument in calls:
                executor.submit(argument, function, argument)
            while not all(argument in done for _, argument in calls):
                done |= {each.key: each[1:] for each in executor.collect(1)}
    assert done.pop("x")[1].endswith("ValueError: invalid literal for int() with base 10: 'x'")
    assert done == {3: (None, "Its worker died (exit code 3)."), -2: (2, ""), "stray": (None, "")}


def assert_gone(processes):
    def living():
        for process in processes:
            with suppress(psutil.NoSuchProcess):
                if process.status() != psutil.STATUS_ZOMBIE:
                    yield process

    deadline = time.monotonic() + 60
    while any(living()) and time.monotonic() < deadline:
        time.sleep(0.05)
    assert not list(living())


# The command, except that it stalls after so many matches, and so cannot outrun a late kill.
STALLING = """
import threading
from kumite.cli.main import main
from kumite.matches.tournaments.director import Director
from kumite.matches.executors.on_cores import CoreExecutor
CoreExecutor.batch_seconds = 0.02
Director._report = lambda self: self._played < {} or threading.Event().wait()
main()
"""


@pytest.mark.medium
@pytest.mark.parametrize(
    ("kind", "pairs", "kills"),
    [
        ("round_robin", 4, 2),
        pytest.param("round_robin", 20, 8, marks=pytest.mark.slow),
        pytest.param("knockout", 30, 5, marks=pytest.mark.slow),
    ],
)
def test_killed_at_random_points_and_resumed(home, tmp_path, kind, pairs, kills):
    with Store(tmp_path / "undisturbed.db") as store:
        expected = run(store, *LEVELS, format=kind, pairs=pairs)
    with Store() as store:
        resume = ["tournament", "resume", str(enter(store, *LEVELS, format=kind, pairs=pairs))]
    dice, cut_short = random.Random(1), 0
    for point in sorted(dice.sample(range(1, len(expected.results) // 3), kills)):
        point = max(point, committed(home) + 1)  # noqa: PLW2901
        command = [sys.executable, "-c", STALLING.format(point + 2), *resume, "--jobs=2"]
        with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
            while committed(home) < point and process.poll() is None:
                time.sleep(0.01)
            workers = psutil.Process(process.pid).children()
            time.sleep(dice.random() / 100)
            process.kill()
        assert_gone(workers)
        cut_short += committed(home) < len(expected.results)
    assert list(home.glob("tournaments/*/playing"))
    with Store() as store:
        clear_abandoned_matches(store)
    assert not list(home.glob("tournaments/*/playing"))
    subprocess.run([*KUMITE, *resume], check=True, stdout=subprocess.DEVNULL)
    with Store() as store:
        resumed = standings_of(store, 1)
        assert cut_short == kills
        assert outcome(resumed) == outcome(expected) and resumed.rows == expected.rows
        assert store.count() == len(expected.results)
        assert (
            sum(each.wins + each.losses + each.draws for each in store.stats()) == 2 * store.count()
        )


@pytest.mark.slow
@pytest.mark.timeout(900)
@on_loopback_only
def test_a_two_node_ray_cluster_that_loses_a_node(tmp_path):
    from kumite.matches.executors.on_ray import NO_ACCELERATORS, load_ray, without_api_server

    load_ray()
    from ray.cluster_utils import Cluster

    agents = ("cpu:2", "cpu:6", write_script(tmp_path, 'VIEW = {"repeat_action": 12}\n' + PUNCHER))
    node = {"num_cpus": 1, "object_store_memory": 2**27, "node_ip_address": "127.0.0.1"}
    node |= NO_ACCELERATORS | {"no_monitor": True, "include_log_monitor": False}
    with Store() as store:
        tournament_id = enter(store, *agents, pairs=2)
        with without_api_server():
            cluster = Cluster(True, head_node_args=node | {"include_dashboard": False})
        try:
            doomed = [cluster.add_node(**node)]
            raylet = psutil.Process(doomed[0].all_processes["raylet"][0].process.pid)
            listening = set()

            def lose_the_node(progress):
                # A script's process beneath it shows that this node is in mid-match.
                if (
                    doomed
                    and progress.played >= 2
                    and any(map(is_script, family := raylet.children(True)))
                ):
                    listening.update(addresses_listened_on())
                    for process in family:
                        with suppress(psutil.NoSuchProcess):
                            process.kill()
                    cluster.remove_node(doomed.pop(), allow_graceful=False)

            on_ray = partial(open_executor, ray=cluster.address)
            director = Director(store, tournament_id, on_ray, lose_the_node)
            assert director.run()
        finally:
            cluster.shutdown()
        expected = run(store, *agents, pairs=2)
        assert not doomed and director.progress.retries >= 1
        assert outcome(standings_of(store, tournament_id)) == outcome(expected)
        assert store.count() == 2 * len(expected.results)
    assert listening and listening <= {"127.0.0.1", "::ffff:127.0.0.1", "::1"}


def is_script(process):
    with suppress(psutil.Error):
        return "kumite.agents.script.host" in process.cmdline()
    return False


def addresses_listened_on():
    for process in (psutil.Process(), *psutil.Process().children(recursive=True)):
        with suppress(psutil.Error):
            yield from (c.laddr.ip for c in process.net_connections() if c.status == "LISTEN")
