"""Describes the state of Docker and of the engine's image on this machine."""

from contextlib import closing
from typing import NamedTuple

from kumite.system.containers import daemon, images


class ImageState(NamedTuple):
    docker: str
    image: str
    built: bool


def image_state() -> ImageState:
    """Asks Docker, and removes what a killed Kumite left there. It may raise `NoDocker`."""
    with closing(daemon.docker_client()) as client:
        with daemon.explained("tell its version"):
            version = client.api.version()["Version"]
        removed = daemon.sweep(client)
        name = images.engine_image()
        built = images.has_image(client, name)
    swept = f" Removed {removed} container(s) that a killed Kumite had left." if removed else ""
    image = f"The engine's image, {name}, is {'built' if built else 'not built yet'}."
    return ImageState(f"Version {version} is running.{swept}", image, built)
