"""The containers that this user's Kumites have started, whichever process that was."""

from contextlib import suppress
from typing import NamedTuple

import docker
from docker.errors import APIError

from kumite.system.containers.daemon import NAME_LABEL, OWNER_LABEL, ROLE_LABEL, explained
from kumite.system.containers.owners import is_dead, is_of_this_user


class ContainerInfo(NamedTuple):
    id: str
    role: str  # such as "engine", "agent" or "relay"
    name: str  # of the agent that it is for, if any
    state: str  # Docker's word
    memory: int | None  # bytes
    is_abandoned: bool  # the Kumite that started it has been killed


def own_containers(client: docker.DockerClient) -> list[ContainerInfo]:
    """Lists the oldest first."""
    with explained("list its containers"):
        found = client.api.containers(all=True, filters={"label": OWNER_LABEL})
        return [
            ContainerInfo(
                id=each["Id"],
                role=each["Labels"].get(ROLE_LABEL, ""),
                name=each["Labels"].get(NAME_LABEL, ""),
                state=each["State"],
                memory=_memory(client, each["Id"]),
                is_abandoned=is_dead(each["Labels"][OWNER_LABEL]),
            )
            for each in reversed(found)
            if is_of_this_user(each["Labels"][OWNER_LABEL])
        ]


def _memory(client: docker.DockerClient, container_id: str) -> int | None:
    """Leaves out the file cache that the system can drop, as `docker stats` does."""
    with suppress(APIError, KeyError, ValueError):  # it has not started, or has just ended
        memory = client.api.stats(container_id, stream=False, one_shot=True)["memory_stats"]
        parts = memory.get("stats", {})
        return int(
            memory["usage"] - parts.get("total_inactive_file", parts.get("inactive_file", 0))
        )
    return None
