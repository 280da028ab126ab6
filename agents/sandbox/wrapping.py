"""Puts a script or a model in the sandbox without building an image.

The result is an image agent: the engine's image, which plays the files that it finds in /sources.
"""

from contextlib import closing
from pathlib import Path
from typing import Any

from kumite.agents.files.downloads import share_sources
from kumite.agents.files.folders import SOURCES
from kumite.agents.files.manifest import MANIFEST, write_manifest
from kumite.agents.files.source import AgentSource, source_at
from kumite.agents.sandbox.container import check_limits_hold
from kumite.errors import EngineError
from kumite.system.containers.daemon import docker_client
from kumite.system.containers.images import engine_image, has_image

# What must be known outside the container, to seat the agent.
_SEATING = ("name", "owner", "description", "games", "characters", "stand_in", "mirror")


def check_sandbox() -> None:
    """Raises, with the fix, unless this machine can run a wrapped agent."""
    with closing(docker_client()) as client:
        check_limits_hold(client)
        if not has_image(client, engine_image()):
            raise EngineError(
                f"The sandbox needs the image {engine_image()}. Press Build image on the Agents "
                "page (`kumite engine build`)."
            )


def wrap_sources(folder: Path, table: dict[str, Any]) -> AgentSource:
    """Makes an image agent of the files in the folder's `sources`. `table` is their manifest."""
    write_manifest(folder / SOURCES / MANIFEST, table)
    outer = {key: table[key] for key in _SEATING if key in table}
    command = ["python3", "-m", "kumite.agents.seat.play", f"/{SOURCES}"]
    write_manifest(folder / MANIFEST, outer | {"image": engine_image(), "command": command})
    share_sources(wrapped := source_at(folder))
    return wrapped
