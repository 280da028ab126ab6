"""The engines that run for this home folder, whichever process started them."""

import json
import os
import secrets
import signal
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path

from kumite.engine.remote.serving.client import ask_to_stop
from kumite.engine.remote.transport.link import Link
from kumite.errors import KumiteError
from kumite.system import home
from kumite.system.containers.owners import is_dead, this_owner

_FORMAT = 1
_STOP_SECONDS = 2


@dataclass(frozen=True)
class RunningEngine:
    address: str
    kind: str  # as `--engine` names it
    purpose: str
    pid: int = 0
    container: str = ""
    started: float = field(default_factory=time.time)


@contextmanager
def listed(engine: RunningEngine) -> Iterator[None]:
    """An engine that cannot be listed runs all the same."""
    path: Path | None = None
    with suppress(OSError, KumiteError):
        path = _folder() / f"{secrets.token_hex(8)}.json"
        path.parent.mkdir(exist_ok=True)
        entry = {"format": _FORMAT, "owner": this_owner(), "engine": asdict(engine)}
        path.write_text(json.dumps(entry), encoding="utf-8")
    try:
        yield
    finally:
        with suppress(OSError):
            if path:
                path.unlink()


def running() -> list[RunningEngine]:
    """Lists the oldest first."""
    engines = []
    for path in _folder().glob("*.json"):
        with suppress(OSError, ValueError, TypeError, KeyError):
            entry = json.loads(path.read_bytes())
            if is_dead(str(entry["owner"])):
                path.unlink()
            elif entry["format"] == _FORMAT:
                engines.append(RunningEngine(**entry["engine"]))
    return sorted(engines, key=lambda engine: engine.started)


def stop(engine: RunningEngine) -> None:
    """Asks it to stop. One of this machine's that does not answer is ended by force."""
    try:
        with closing(Link(engine.address)) as link:
            link.reach(_STOP_SECONDS)
            ask_to_stop(link, _STOP_SECONDS)
    except KumiteError:
        if engine not in running():  # its process id may be another's by now
            raise
        if engine.container:
            from kumite.system.containers.daemon import docker_client, remove

            with closing(docker_client()) as client:
                remove(client, engine.container)
        else:
            with suppress(OSError):
                os.kill(engine.pid, getattr(signal, "SIGKILL", signal.SIGTERM))


def _folder() -> Path:
    return home.home() / "engines"
