"""Asks the running engines and Docker for their state. This may block, so it runs in tasks."""

import time
from contextlib import closing, suppress
from dataclasses import dataclass, replace

import psutil

from kumite.engine.remote.launchers import instances
from kumite.engine.remote.launchers.choices import DOCKER, TITLES
from kumite.engine.remote.launchers.instances import RunningEngine
from kumite.engine.remote.serving.client import describe
from kumite.engine.remote.transport.link import Link, NotOffered
from kumite.errors import KumiteError
from kumite.system.containers.daemon import NoDocker, docker_client, remove
from kumite.system.containers.listing import ContainerInfo, own_containers
from kumite.system.containers.logs import read_log

_ANSWER_SECONDS = 1.0
_ENDS_THE_MATCH = "The match that is played on it ends with no result."
_MAY_END_A_MATCH = "A match may be using it, and would end with no result."
_FORFEITS = "A match is using it. The agent loses that match by forfeit."


@dataclass(frozen=True, kw_only=True)
class Status:
    """An engine, a container, or an engine in a container."""

    title: str
    place: str
    state: str
    purpose: str = ""
    memory: int | None = None  # bytes
    log: tuple[str, ...] = ()
    warning: str = ""  # what stopping it would do to a match
    engine: RunningEngine | None = None
    container: str = ""

    @property
    def key(self) -> object:
        return self.container or self.engine

    def stop(self) -> None:
        if self.engine is not None:
            instances.stop(self.engine)
        else:
            with closing(docker_client()) as client:
                remove(client, self.container)


class Monitor:
    def __init__(self) -> None:
        self.attached: list[RunningEngine] = []  # by their address, by the user
        self._counts: dict[RunningEngine, tuple[float, int]] = {}

    def statuses(self) -> list[Status]:
        engines = instances.running()
        own = {engine.address for engine in engines}
        engines += [engine for engine in self.attached if engine.address not in own]
        self._counts = {each: self._counts[each] for each in engines if each in self._counts}
        containers: dict[str, ContainerInfo] = {}
        with suppress(NoDocker), closing(docker_client()) as client:
            containers = {each.id: each for each in own_containers(client)}
        found = [self._of_engine(each, containers.pop(each.container, None)) for each in engines]
        return [*found, *map(_of_container, containers.values())]

    def _of_engine(self, engine: RunningEngine, container: ContainerInfo | None) -> Status:
        status = Status(
            title=f"Engine at {engine.address}",
            place=TITLES.get(engine.kind, "Remote"),
            state="Running",
            purpose=engine.purpose,
            memory=container.memory if container else _memory_of(engine.pid),
            log=read_log(engine.container),
            warning=_MAY_END_A_MATCH,
            engine=engine,
            container=engine.container,
        )
        try:
            with closing(Link(engine.address)) as link:
                link.reach(_ANSWER_SECONDS)
                about = describe(link, _ANSWER_SECONDS)
        except NotOffered:
            return status
        except KumiteError as error:
            return replace(status, state="Not answering", log=(*status.log, str(error)))
        now = time.monotonic()
        then, frames = self._counts.get(engine, (now, about.frames))
        self._counts[engine] = now, about.frames
        state = f"{about.game}, waiting" if about.game else "Idle"
        if about.game and about.frames > frames:
            state = f"{about.game}, {(about.frames - frames) / (now - then):,.0f} frames/s"
        warning = _ENDS_THE_MATCH if about.game else ""
        return replace(status, state=state, log=tuple(about.log), warning=warning)


def _of_container(container: ContainerInfo) -> Status:
    """An agent's container, and the relay that is its only link, last as long as its match."""
    titles = {"agent": container.name, "relay": f"Link to {container.name}", "engine": "Engine"}
    of_an_agent = container.role in ("agent", "relay")
    warning = _FORFEITS if of_an_agent else _MAY_END_A_MATCH
    return Status(
        title=titles.get(container.role, "Link to an engine"),
        place=TITLES[DOCKER],
        state="Left behind" if container.is_abandoned else container.state.capitalize(),
        purpose="Match" if of_an_agent else "",
        memory=container.memory,
        log=read_log(container.id),
        warning="" if container.is_abandoned else warning,
        container=container.id,
    )


def _memory_of(pid: int) -> int | None:
    with suppress(psutil.Error):
        return psutil.Process(pid).memory_info().rss if pid else None
    return None
