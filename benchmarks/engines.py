"""What an engine costs its clients, each figure against a peer in the same run.

Run it with `uv run python benchmarks/engines.py`. It needs Docker, and makes the tests' images
and the environment of DIAMBRA's client if they are not there yet.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path

import grpc

import kumite
from kumite.engine.remote.diambra.service import SERVICE
from kumite.engine.remote.launchers.connecting import start_engine
from kumite.engine.remote.launchers.engine import EngineConfig
from kumite.engine.remote.transport import rpc
from kumite.matches.listener import Listener
from kumite.matches.request import MatchRequest
from kumite.matches.runner import Runner

sys.path.append(str(Path(__file__).parents[1] / "tests"))

from support.images import engine_image
from support.stock import stock_environment, stock_python

ROUNDS = 9

# Takes turns between rank 0 and rank 1, so that both meet the same load on the machine.
STOCK_CLIENT = """
import json, sys, time
import diambra.arena as arena

def make(rank):
    settings, wrappers = arena.EnvironmentSettings(), arena.WrappersSettings()
    if sys.argv[1] == "training":
        settings.frame_shape, settings.action_space = (128, 128, 1), arena.SpaceTypes.DISCRETE
        wrappers = arena.WrappersSettings(
            normalize_reward=True, no_attack_buttons_combinations=True, stack_frames=4,
            add_last_action=True, stack_actions=12, scale=True, exclude_image_scaling=True,
            role_relative=True, flatten=True,
        )
    env = arena.make("sfiii3n", settings, wrappers, rank=rank)
    env.reset(seed=1)
    return env

def rate(env, steps=int(sys.argv[2])):
    began = time.perf_counter()
    for _ in range(steps):
        if env.step(env.action_space.sample())[2]:
            env.reset()
    return steps / (time.perf_counter() - began)

envs = make(0), make(1)
print(json.dumps([[rate(env) for env in envs] for _ in range(int(sys.argv[3]))]))
"""


def idle_server(real: grpc.Channel) -> tuple[rpc.RpcServer, int]:
    """Answers each step with the bytes of the real engine's last reset: it parses nothing."""
    canned = [b""]

    def pass_on(method: str, data: bytes, _: object) -> bytes:
        canned[0] = real.unary_unary(f"/{SERVICE}/{method}")(data)
        return canned[0]

    answers = {name: partial(pass_on, name) for name in ("EnvInit", "Reset")}
    answers["Step"] = lambda data, context: canned[0]
    handlers = {name: grpc.unary_unary_rpc_method_handler(each) for name, each in answers.items()}
    return rpc.listen([grpc.method_handlers_generic_handler(SERVICE, handlers)])


def started(stack: ExitStack, kind: str) -> str:
    engine = stack.enter_context(start_engine(kind, EngineConfig("A benchmark", stand_in=True)))
    engine.wait_ready()
    return engine.address


def show(label: str, pairs: list[list[float]]) -> None:
    peer, ours = (statistics.median(column) for column in zip(*pairs, strict=True))
    ratio = statistics.median(second / first for first, second in pairs)
    print(f"  {label:46}{peer:9.0f}{ours:9.0f}{ratio:8.2f}", flush=True)


def stock_client(steps: int) -> None:
    print(f"{'Steps a second of the stock client':48}{'idle':>9}{'Kumite':>9}{'ratio':>8}")
    with ExitStack() as stack:
        real = stack.enter_context(closing(rpc.connect(started(stack, "process"))))
        server, port = idle_server(real)
        server.start()
        stack.callback(server.stop, 0)
        addresses = f"127.0.0.1:{port} {started(stack, 'process')}"
        for name, label in (
            ("training", "128x128 grey, the usual wrappers"),
            ("bare", "224x384 colour, no wrappers"),
        ):
            command = [stock_python(), "-c", STOCK_CLIENT, name, str(steps), str(ROUNDS)]
            environment = stock_environment(DIAMBRA_ENVS=addresses)
            output = subprocess.check_output(command, env=environment, stderr=subprocess.DEVNULL)
            show(label, json.loads(output.splitlines()[-1]))


def stepper(stack: ExitStack, rank: int, settings: object, steps: int) -> Callable[[], float]:
    env = stack.enter_context(kumite.make("dojo", settings, rank=rank))
    env.reset(seed=1)

    def rate() -> float:
        began = time.perf_counter()
        for step in range(steps):
            if env.step((step % 9, step % 10))[2]:
                env.reset()
        return steps / (time.perf_counter() - began)

    return rate


def container(steps: int) -> None:
    print(f"{'Steps a second of kumite.make':48}{'process':>9}{'Docker':>9}{'ratio':>8}")
    with ExitStack() as stack:
        os.environ["DIAMBRA_ENVS"] = f"{started(stack, 'process')} {started(stack, 'docker')}"
        for label, settings in (
            ("state only", kumite.EnvironmentSettings(pixels=False)),
            ("128x128 grey", kumite.EnvironmentSettings(frame_shape=(128, 128, 1))),
            ("224x384 colour", kumite.EnvironmentSettings()),
        ):
            rates = [stepper(stack, rank, settings, steps) for rank in (0, 1)]
            show(label, [[rate() for rate in rates] for _ in range(ROUNDS)])


def seconds_to_start(engine: str) -> float:
    times = []

    class Timer(Listener):
        wants_frames = wants_picture = True

        def on_frame(self, frame: object) -> None:
            times.append(time.perf_counter())

    began = time.perf_counter()
    Runner(MatchRequest(("brawler", "sentinel"), engine=engine, max_frames=1), [Timer()]).run()
    return times[0] - began


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=400, help="in each turn")
    steps = parser.parse_args().steps
    os.environ["KUMITE_ENGINE_IMAGE"] = engine_image()
    with tempfile.TemporaryDirectory() as folder:
        os.environ["KUMITE_HOME"] = folder
        stock_client(steps)
        container(steps)
        print("Seconds from the request to a match's first picture, warm")
        for engine in ("process", "docker"):
            print(f"  {engine:46}{statistics.median(map(seconds_to_start, [engine] * 3)):9.2f}")


if __name__ == "__main__":
    main()
