"""A hub's leaderboard under 50 readers while matches run, at 100,000 matches against 1,000.

Each hub is a real `kumite hub serve` with the usual limits, and an entry that plays in its
container. The stores are those of library.py. Every reader has a connection of its own, and asks
for the first page and the API's leaderboard by turns, five times a second. A round lasts 20 s, and
until a new match has reached the leaderboard. Exits with 1 if a request fails, or if the page is
over twice as slow in the larger store.

Run it with `uv run --extra hub python benchmarks/hub.py`. It needs Docker and the engine's image.
"""

import asyncio
import os
import random
import re
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from library import SIZES, WITH_FRAMES, fill

from kumite.hub.client.connection import Hub
from kumite.hub.client.submitting import submit
from kumite.hub.registry import Registry
from kumite.matches.achievements.awards import check_matches
from kumite.replays.store import Store

READERS, PAUSE, SECONDS, MOST_RATIO = 50, 0.2, 20, 2
ROUTES = ("/", "/api/v1/leaderboard")
BOT = Path(__file__).parents[1] / "examples" / "bots" / "footsies.py"

# Copies get their own checksums, or the ratings would count them as repeats, and their
# originals' achievements.
_AS_IF_PLAYED = (
    "UPDATE matches SET checksum = uid, seed = id / 2",
    """INSERT INTO achievements SELECT id, seat, achievement, frame FROM matches
        JOIN achievements ON match_id = (id - 1) % :size + 1 WHERE id > :size""",
    """INSERT INTO achievement_checks SELECT id, definitions FROM matches
        JOIN achievement_checks ON match_id = 1 WHERE id > :size""",
)


class LoadRound(NamedTuple):
    milliseconds: dict[str, list[float]]  # by route
    failures: list[str]
    played: int
    others: dict[str, float]  # the median milliseconds of pages that are made for each request


def prepare(registry: Registry, count: int) -> None:
    fill(registry.files.store_path, count)
    with Store(registry.files.store_path) as store:
        check_matches(store, among=list(range(1, WITH_FRAMES + 1)))
        with store.file.writing() as database:
            for statement in _AS_IF_PLAYED:
                database.execute(statement, {"size": WITH_FRAMES} if ":size" in statement else {})


@contextmanager
def serving(folder: Path) -> Iterator[str]:
    rules, said = folder / "hub.toml", folder / "said"
    rules.write_text("timeout = 60\nstart_timeout = 300\n")  # a busy machine forfeits nobody
    command = [sys.executable, "-m", "kumite", "hub", "serve", str(rules), "--port", "0"]
    with said.open("w") as output, subprocess.Popen(command, stdout=output) as process:
        try:
            while not (found := re.search(r"is at (\S+)\n", said.read_text())):
                if process.poll() is not None:
                    sys.exit("The hub did not start.")
                time.sleep(0.1)
            yield found[1]
        finally:
            process.send_signal(signal.SIGTERM)


class Reader:
    async def connect(self, port: int) -> None:
        self._input, self._output = await asyncio.open_connection("127.0.0.1", port)

    async def get(self, route: str) -> tuple[float, bytes]:
        began = time.perf_counter()
        self._output.write(f"GET {route} HTTP/1.1\r\nHost: hub\r\n\r\n".encode())
        async with asyncio.timeout(30):
            head = await self._input.readuntil(b"\r\n\r\n")
            length = re.search(rb"content-length: (\d+)", head)
            body = await self._input.readexactly(int(length[1]) if length else 0)
        if not head.startswith(b"HTTP/1.1 200") or b"agent-" not in body:
            raise OSError(f"{route}: {head[:30]!r}")
        return 1000 * (time.perf_counter() - began), body

    def close(self) -> None:
        self._output.close()


async def read_on(port: int, agent_id: str) -> LoadRound:
    times: dict[str, list[float]] = {route: [] for route in ROUTES}
    failures: list[str] = []
    counts: set[int] = set()
    deadline = time.monotonic() + SECONDS

    async def keep_reading() -> None:
        await (reader := Reader()).connect(port)
        while (time.monotonic() < deadline or len(counts) < 2) and not failures:
            for route in ROUTES:
                await asyncio.sleep(random.uniform(0, 2 * PAUSE))
                try:
                    taken, body = await reader.get(route)
                except (OSError, EOFError) as error:
                    failures.append(repr(error))
                    break
                times[route].append(taken)
                if shown := re.search(rb"agents, ([\d,]+) matches", body[:2000]):
                    counts.add(int(shown[1].replace(b",", b"")))
        reader.close()

    await asyncio.gather(*(keep_reading() for _ in range(READERS)))
    await (reader := Reader()).connect(port)
    others = {
        name: statistics.median([(await reader.get(route))[0] for _ in range(15)])
        for name, route in (("agent", f"/agents/{agent_id}.html"), ("match", "/matches/7.html"))
    }
    reader.close()
    return LoadRound(times, failures, max(counts, default=0) - min(counts, default=0), others)


def measure(folder: Path, count: int) -> LoadRound:
    os.environ["KUMITE_HOME"] = str(folder)
    prepare(registry := Registry(), count)
    with serving(folder) as address:
        hub = Hub(address, token=registry.new_token("ann"))
        submit(hub, str(BOT), "", lambda *_: None)
        while {entry.state for entry in registry.entries()} & {"queued", "rejected"}:
            if rejected := [entry.reason for entry in registry.entries() if entry.reason]:
                sys.exit(rejected[0])
            time.sleep(0.5)
        agent = next(row for row in hub.leaderboard("dojo") if row.agent == "agent-0")
        return asyncio.run(read_on(int(address.rpartition(":")[2]), agent.agent_id))


def main() -> int:
    medians, failed = [], False
    for count in SIZES:
        with tempfile.TemporaryDirectory() as folder:
            found = measure(Path(folder), count)
        requests = sum(map(len, found.milliseconds.values()))
        print(
            f"{count:,} matches: {requests:,} requests, {len(found.failures)} failed; "
            f"{found.played} new matches reached the page"
        )
        for route, taken in found.milliseconds.items():
            median, slow = statistics.median(taken), statistics.quantiles(taken, n=100)[-1]
            print(
                f"  {route:<20} {median:6.1f} ms as a rule, {slow:6.1f} ms at the 99th percentile"
            )
        for name, median in found.others.items():
            print(f"  {f'one {name} page':<20} {median:6.1f} ms")
        print(*found.failures[:3], sep="\n", end="", flush=True)
        medians.append(statistics.median(found.milliseconds["/"]))
        failed |= bool(found.failures)
    ratio = medians[1] / medians[0]
    print(f"The page takes {ratio:.2f} times as long (target: at most {MOST_RATIO})")
    return int(failed or ratio > MOST_RATIO)


if __name__ == "__main__":
    sys.exit(main())
