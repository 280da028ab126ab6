"""Steps a second of Kumite's environments beside ale-py's and stable-retro's, in one run.

    uv run python benchmarks/environments.py [speed] [scaling] [memory] [--seconds S] [--cpu-time]

Every step is 6 frames with random actions, and resets count. The games differ: the figure is what
a user gets. It exits with 1 if a target is missed.
"""

import argparse
import itertools
import statistics
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from importlib.util import find_spec
from typing import Any, NamedTuple

import gymnasium
import numpy as np
import psutil
from gymnasium.vector import VectorEnv
from rich.console import Console
from rich.table import Table

import kumite

FRAMES = 6
SIDE = 128
ROUNDS = 5
MEMORY_STEPS = 10_000_000
PIXELS = kumite.EnvironmentSettings(frame_shape=(SIDE, SIDE, 1))
STATE = kumite.EnvironmentSettings(pixels=False)
STACKED = kumite.WrappersSettings(stack_frames=4)

Stepper = Callable[[], int]  # takes one step, and returns how many environments took it


class Line(NamedTuple):
    name: str
    figure: str
    ratio: float | None = None
    least: float | None = None
    most: float | None = None

    @property
    def met(self) -> bool:
        return self.ratio is None or (self.least or 0) <= self.ratio <= (self.most or np.inf)


def random_actions(space: gymnasium.Space[Any]) -> Iterator[Any]:
    """Drawn ahead, since sampling costs more than a step of Dojo."""
    space.seed(0)
    if isinstance(space, gymnasium.spaces.MultiDiscrete):
        dice = np.random.default_rng(0)
        return itertools.cycle(dice.integers(space.nvec, size=(199, *space.shape)))
    return itertools.cycle([space.sample() for _ in range(199)])


def single(env: gymnasium.Env[Any, Any], stack: ExitStack) -> Stepper:
    stack.enter_context(closing(env)).reset(seed=0)
    actions = random_actions(env.action_space)

    def step() -> int:
        _, _, terminated, truncated, _ = env.step(next(actions))
        if terminated or truncated:
            env.reset()
        return 1

    return step


def vector(envs: VectorEnv[Any, Any, Any], stack: ExitStack, warm_up: int = 0) -> Stepper:
    stack.enter_context(closing(envs)).reset(seed=0)
    actions = random_actions(envs.action_space)

    def step() -> int:
        envs.step(next(actions))
        return envs.num_envs

    for _ in range(warm_up):
        step()
    return step


def dojo(stack: ExitStack, count: int, *settings: Any, workers: int = 1) -> Stepper:
    """Warmed up until the matches are spread over all parts of a fight."""
    return vector(kumite.make_vec("dojo", count, *settings, workers=workers), stack, warm_up=300)


def peers(stack: ExitStack) -> dict[str, Stepper]:
    """Each at its quickest: no resizing, no wrappers, and no picture of a skipped frame."""
    from ale_py import AtariEnv, AtariVectorEnv

    found = {
        f"ale-py Boxing, {title}": single(
            AtariEnv("boxing", obs_type=kind, frameskip=FRAMES), stack
        )
        for title, kind in (("native grey", "grayscale"), ("RAM only", "ram"))
    }
    atari = AtariVectorEnv(
        "boxing",
        16,
        num_threads=1,
        frameskip=FRAMES,
        img_height=SIDE,
        img_width=SIDE,
        stack_num=1,
        maxpool=False,
    )
    found["ale-py Boxing, its C++ vector, one thread"] = vector(atari, stack)
    if find_spec("stable_retro"):  # it has wheels for Linux only
        import stable_retro

        retro = stable_retro.make("Airstriker-Genesis-v0", render_mode=None)
        found["stable-retro Airstriker, native colour"] = single(_Skipping(retro), stack)
    return found


class _Skipping(gymnasium.Wrapper[Any, Any, Any, Any]):
    def step(self, action: Any) -> Any:
        retro: Any = self.unwrapped
        retro.em.set_button_mask(retro.action_to_array(action)[0], 0)
        for _ in range(FRAMES - 1):
            retro.em.step()
        return retro.step(action)


def rates(
    steppers: dict[str, Stepper], seconds: float, clock: Callable[[], float]
) -> dict[str, float]:
    """The median of rounds in which all take turns, so that none has a quieter machine."""
    samples: dict[str, list[float]] = {name: [] for name in steppers}
    for _, (name, step) in itertools.product(range(ROUNDS), steppers.items()):
        step()
        steps, started, until = 0, clock(), time.perf_counter() + seconds / ROUNDS
        while time.perf_counter() < until:
            steps += step()
        samples[name].append(steps / (clock() - started))
    return {name: statistics.median(each) for name, each in samples.items()}


def speed(stack: ExitStack, seconds: float, clock: Callable[[], float]) -> Iterator[Line]:
    others = peers(stack)
    ours = {
        "Dojo, one environment, 128x128 grey": (single(kumite.make("dojo", PIXELS), stack), 10),
        "Dojo, one environment, state only": (single(kumite.make("dojo", STATE), stack), None),
        "Dojo, vector of 256, 128x128 grey": (dojo(stack, 256, PIXELS), 30),
        "Dojo, vector of 256, four stacked": (dojo(stack, 256, PIXELS, STACKED), 15),
        "Dojo, vector of 256, state only": (dojo(stack, 256, STATE), None),
        "Dojo, vector of 2,560, state only": (dojo(stack, 2560, STATE), 1000),
    }
    rate = rates(others | {name: step for name, (step, _) in ours.items()}, seconds, clock)
    fastest = max(rate[name] for name in others)
    for name in others:
        yield Line(name, f"{rate[name]:,.0f} steps/s")
    for name, (_, least) in ours.items():
        yield Line(name, f"{rate[name]:,.0f} steps/s", rate[name] / fastest, least)


def scaling(stack: ExitStack, seconds: float, clock: Callable[[], float]) -> Iterator[Line]:
    sizes = {str(count): dojo(stack, count, STATE) for count in (256, 2560)}
    small, large = rates(sizes, seconds, clock).values()
    figure = f"{1e6 / large:.2f} and {1e6 / small:.2f} µs"
    yield Line("A step among 2,560, over one among 256", figure, small / large, most=1.5)
    for title, count, settings, least in (
        ("2,560 with 128x128 grey", 2560, PIXELS, 1.8),
        ("2,560 with state only", 2560, STATE, 1.8),
        *((f"{count} with 128x128 grey", count, PIXELS, 1) for count in (256, 32)),
        *((f"{count} with state only", count, STATE, 1) for count in (512, 256)),
    ):
        crews = {str(cores): dojo(stack, count, settings, workers=cores) for cores in (1, 2)}
        one, two = rates(crews, seconds, time.perf_counter).values()
        yield Line(f"Two cores over one, {title}", f"{two:,.0f} steps/s", two / one, least)


def memory(stack: ExitStack, _seconds: float, _clock: Callable[[], float]) -> Iterator[Line]:
    small = kumite.EnvironmentSettings(frame_shape=(32, 32, 1))
    step = dojo(stack, 256, small, STACKED, workers=2)
    used = []
    for steps in (MEMORY_STEPS // 10, MEMORY_STEPS):  # sprites are scaled when first drawn
        taken = 0
        while taken < steps:
            taken += step()
        used.append(psutil.Process().memory_info().rss / 2**20)
    figure = f"{used[0]:.1f} to {used[1]:.1f} MB"
    yield Line(f"Memory over {MEMORY_STEPS:,} steps", figure, used[1] / used[0], most=1.01)


def report(lines: list[Line]) -> int:
    """Prints the table, and returns the exit code."""
    table = Table("", "Figure", "Ratio", "Target", "", box=None)
    for line in lines:
        target = (
            f"at least {line.least}" if line.least else f"at most {line.most}" * bool(line.most)
        )
        ratio = "" if line.ratio is None else f"{line.ratio:.2f}x"
        table.add_row(line.name, line.figure, ratio, target, "" if line.met else "MISSED")
    Console(width=110).print(table)
    return 0 if all(line.met for line in lines) else 1


def main() -> int:
    parts = {part.__name__: part for part in (speed, scaling, memory)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("parts", nargs="*", help=f"of {', '.join(parts)}; by default all")
    parser.add_argument("--seconds", type=float, default=4, help="for each figure")
    parser.add_argument("--cpu-time", action="store_true", help="for a busy machine")
    arguments = parser.parse_args()
    if not set(arguments.parts) <= set(parts):
        parser.error(f"the parts are {', '.join(parts)}")
    clock = time.process_time if arguments.cpu_time else time.perf_counter
    lines: list[Line] = []
    for name in arguments.parts or parts:
        with ExitStack() as stack:
            lines += parts[name](stack, arguments.seconds, clock)
    return report(lines)


if __name__ == "__main__":
    sys.exit(main())
