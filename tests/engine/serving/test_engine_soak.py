from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

import psutil
import pytest
from support.engines import RawClient

import kumite
from kumite.engine.diambra import wire_pb2 as wire
from kumite.engine.launchers import roster
from kumite.engine.launchers.choices import start_engine
from kumite.engine.launchers.engine import Order

ENGINES, STEPS = 8, 1_000_000
MOST_GROWTH = 3 * 2**20  # bytes; a leak of 30 a step would pass it


def in_diambras_protocol(address, rank, steps):
    with closing(RawClient(address)) as raw:
        raw.init(shape=(32, 32, 1))
        over = True
        for step in range(steps):
            if over:
                raw.reset((wire.P1,), seed=step)
            over = raw.step((step % 9, step % 10)).info.game_states[wire.episode_done]


def in_kumites_protocol(address, rank, steps):
    with kumite.make("dojo", kumite.EnvironmentSettings(frame_shape=(32, 32, 1)), rank=rank) as env:
        over = True
        for step in range(steps):
            if over:
                env.reset(seed=step)
            over = env.step((step % 9, step % 10))[2]


@pytest.mark.slow
@pytest.mark.timeout(2400)
def test_eight_engines_serve_a_million_steps_and_do_not_grow(monkeypatch):
    with ExitStack() as stack, ThreadPoolExecutor(ENGINES) as pool:
        engines = [stack.enter_context(start_engine("process", Order(""))) for _ in range(ENGINES)]
        for engine in engines:
            engine.wait_ready()
        monkeypatch.setenv("DIAMBRA_ENVS", " ".join(engine.address for engine in engines))
        processes = [psutil.Process(listed.pid) for listed in roster.running()]

        def sizes_after(steps):
            def play(rank):
                protocol = in_diambras_protocol if rank % 2 else in_kumites_protocol
                protocol(engines[rank].address, rank, steps // ENGINES)

            list(pool.map(play, range(ENGINES)))
            return [process.memory_info().rss for process in processes]

        warm, last = sizes_after(STEPS // 10), sizes_after(STEPS * 9 // 10)
    growth = [after - before for before, after in zip(warm, last, strict=True)]
    print("bytes grown:", growth)
    assert len(growth) == ENGINES
    assert max(growth) < MOST_GROWTH
