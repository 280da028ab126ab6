"""Prints Boxing's speed on each emulator against a peer.

Kumite's side is the whole contract: a row for every frame, and a picture every 6 frames. Each
pair takes turns, and the median of the rounds' ratios is shown.
"""

import argparse
import os
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path

from kumite.engine.game import Game
from kumite.engine.registry import open_game
from kumite.engine.setup import SeatSetup, Setup
from kumite.games.emulated.mame.launch import ENVIRONMENT, HEADLESS
from kumite.games.emulated.mame.program import find_mame

STEP, STEPS = 6, 200
FRAMES = STEP * STEPS
Timer = Callable[[], float]  # runs FRAMES frames, and returns the seconds


def timed(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def kumite(game: Game) -> Timer:
    def play() -> None:
        for step in range(STEPS):
            game.advance((game.spec.pad_of(step % 9, step % 2), 0), STEP)
            game.picture()

    def timer() -> float:
        game.reset(Setup(seats=(SeatSetup(), SeatSetup(cpu=1))))
        return timed(play)

    return timer


def bare_mame(rom: Path) -> Timer:
    """No script, input or picture. A run takes the start-up out of one that is twice as long.

    A very short run would take out too much: MAME cannot exit until a thread has sorted its list
    of systems, which a longer run hides on another core.
    """

    def run(seconds: int) -> float:
        command = [find_mame(""), "a2600", "-cart", rom, *HEADLESS, "-str", str(seconds)]
        options = {"cwd": rom.parents[1], "env": os.environ | ENVIRONMENT, "capture_output": True}
        return timed(lambda: subprocess.run(command, check=True, **options))

    return lambda: run(2 * FRAMES // 60) - run(FRAMES // 60)


def stable_retro_peers(rom: Path, scratch: Path) -> tuple[Timer, Timer]:
    """Its environment, stepped as users step it; and its bare emulator, which reads no state."""
    import stable_retro as retro

    name = "Boxing-Atari2600-v0"
    shutil.copytree(Path(retro.data.path()) / "stable" / name, scratch / "retro" / name)
    shutil.copy(rom, scratch / "retro" / name / "rom.a26")
    retro.data.Integrations.add_custom_path(str(scratch / "retro"))
    env = retro.make(name, inttype=retro.data.Integrations.CUSTOM_ONLY, render_mode=None)
    actions = [env.action_space.sample() for _ in range(STEPS)]

    def environment() -> None:
        for action in actions:
            for _ in range(STEP):
                env.step(action)

    def emulator() -> None:
        for action in actions:
            env.em.set_button_mask(env.action_to_array(action)[0], 0)
            for _ in range(STEP):
                env.em.step()
            env.em.get_screen()

    def timer(work: Callable[[], None]) -> float:
        env.reset()
        return timed(work)

    return lambda: timer(environment), lambda: timer(emulator)


def compare(title: str, ours: Timer, peer: Timer, rounds: int) -> None:
    pairs = [(ours(), peer()) for _ in range(rounds)]
    own, other = (FRAMES / statistics.median(times) for times in zip(*pairs, strict=True))
    ratio = statistics.median(theirs / mine for mine, theirs in pairs)
    print(f"{title:44} {own:7,.0f} against {other:7,.0f} frames/s  {ratio:.2f}x")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=9)
    rounds = parser.parse_args().rounds
    ale = find_spec("ale_py")
    assert ale and ale.origin, "Boxing's ROM comes from ale-py, a development dependency"
    with tempfile.TemporaryDirectory() as temporary:
        scratch = Path(temporary)
        os.environ["KUMITE_HOME"] = temporary
        (scratch / "roms").mkdir()
        rom = scratch / "roms" / "boxing.a26"
        shutil.copy(Path(ale.origin).parent / "roms" / "boxing.bin", rom)
        with open_game("boxing", "mame") as game:
            compare("MAME in lockstep, against bare MAME", kumite(game), bare_mame(rom), rounds)
        environment, emulator = stable_retro_peers(rom, scratch)
        with open_game("boxing", "libretro") as game:
            compare("libretro, against stable-retro's env.step", kumite(game), environment, rounds)
            compare("libretro, against its bare emulator", kumite(game), emulator, rounds)


if __name__ == "__main__":
    main()
