import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from pathlib import Path

import psutil
import pytest
from support.engines import started

from kumite.engine.remote.launchers import instances
from kumite.engine.remote.launchers.connecting import start_engine
from kumite.engine.remote.launchers.engine import EngineConfig
from kumite.engine.remote.serving.client import describe
from kumite.engine.remote.transport.link import Link

ENGINES, STEPS, LAPS = 8, 1_000_000, 10
MOST_GROWTH = 3 * 2**20  # bytes after the first lap; a leak of 30 a step would pass it
TESTS = Path(__file__).parents[3]


def client(rank):
    """Each in a process of its own: as threads, they would mostly wait for the GIL."""
    command = (sys.executable, "-m", "support.soak_client", str(rank))
    return started(*command, stdin=subprocess.PIPE, stderr=None, cwd=TESTS)


def play_a_lap(client):
    print(STEPS // LAPS // ENGINES, file=client.stdin, flush=True)
    return int(client.stdout.readline())


def own_memory(process):
    """Less the pages of libraries, which a busy system takes back, and which would hide a leak."""
    memory = process.memory_info()
    return memory.rss - getattr(memory, "shared", 0)


@pytest.mark.slow
@pytest.mark.timeout(2400)
def test_eight_engines_serve_a_million_steps_and_do_not_grow(monkeypatch, capsys):
    with ExitStack() as stack:
        engines = [
            stack.enter_context(start_engine("process", EngineConfig(""))) for _ in range(ENGINES)
        ]
        for engine in engines:
            engine.wait_ready()
        monkeypatch.setenv("DIAMBRA_ENVS", " ".join(engine.address for engine in engines))
        processes = [psutil.Process(listed.pid) for listed in instances.running()]
        clients = [stack.enter_context(client(rank)) for rank in range(ENGINES)]
        began, steps, sizes = time.monotonic(), 0, []
        for lap in range(LAPS):
            # All at once in the first lap. Then one to a core, where a step costs a third as much.
            pool = ThreadPoolExecutor(os.cpu_count() if lap else ENGINES)
            stack.callback(pool.shutdown, wait=False, cancel_futures=True)  # a client may hang
            steps += sum(pool.map(play_a_lap, clients))
            sizes.append([own_memory(process) for process in processes])
            with capsys.disabled():
                megabytes = " ".join(f"{size / 1e6:.1f}" for size in sizes[-1])
                print(
                    f"\n{steps:,} steps, {time.monotonic() - began:.0f} s, MB: {megabytes}", end=""
                )
        for engine in engines:
            with closing(Link(engine.address)) as link:
                assert describe(link, 60).frames > STEPS // ENGINES
    assert steps == STEPS and len(processes) == ENGINES
    assert max(last - warm for warm, last in zip(sizes[0], sizes[-1], strict=True)) < MOST_GROWTH
