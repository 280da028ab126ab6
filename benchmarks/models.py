"""What a model costs as a batched opponent and in `evaluate`, each against a peer in the same run.

Run it with `uv run python benchmarks/models.py`. It holds itself to one core where the system
allows that, and exits with 1 if a target is missed.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import replace
from statistics import NormalDist

from environments import STATE, Line, dojo, rates, report

import kumite

PAIR = ("sensei", "student")
EVALUATE = f"import kumite; print(kumite.evaluate(*{PAIR}, matches=%d, progress=False).wins)"


def opponent(seconds: float) -> Iterator[Line]:
    with ExitStack() as stack:
        steppers = {
            "cpu": dojo(stack, 256, STATE),
            "sensei": dojo(stack, 256, replace(STATE, opponent="sensei")),
        }
        cpu, sensei = rates(steppers, seconds, time.perf_counter).values()
    yield Line("256 matches against the CPU", f"{cpu:,.0f} steps/s")
    yield Line("256 matches against sensei", f"{sensei:,.0f} steps/s", sensei / cpu, least=0.15)


def timed(*arguments: str) -> tuple[float, str]:
    """Both sides run as programs, so both pay for starting Python and loading the models."""
    began = time.perf_counter()
    output = subprocess.check_output([sys.executable, *arguments], text=True)
    return time.perf_counter() - began, output


def evaluation(count: int) -> Iterator[Line]:
    match = ("-m", "kumite", "match", *PAIR, "--seed", "0", "--json", "--count")
    kumite.evaluate(*PAIR, matches=2, progress=False)  # both are compiled before they are timed
    timed(*match, "1")
    slow, output = timed(*match, str(count))
    wins = sum(json.loads(line)["winner"] == 0 for line in output.splitlines())
    quick, output = timed("-c", EVALUATE % count)
    batched_wins = int(output)
    yield Line(f"match --count {count}", f"{slow:.1f} s, {wins} wins")
    yield Line("evaluate", f"{quick:.1f} s, {batched_wins} wins", quick / slow, most=0.1)
    share = (wins + batched_wins) / (2 * count)
    spread = NormalDist(0, max(2 * count * share * (1 - share), 1) ** 0.5)
    chance = 2 * spread.cdf(-abs(wins - batched_wins))
    yield Line("The chance of such a gap between equal win rates", "", chance, least=0.01)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seconds", type=float, default=4, help="for each rate")
    parser.add_argument("--count", type=int, default=1000, help="matches between the two models")
    arguments = parser.parse_args()
    if sys.platform == "linux":
        os.sched_setaffinity(0, [max(os.sched_getaffinity(0))])
    with tempfile.TemporaryDirectory() as home:
        os.environ["KUMITE_HOME"] = home
        return report([*opponent(arguments.seconds), *evaluation(arguments.count)])


if __name__ == "__main__":
    sys.exit(main())
