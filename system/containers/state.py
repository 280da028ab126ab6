"""Describes the state of Docker and of the engine's image on this machine."""

from contextlib import closing
from typing import NamedTuple

from kumite.system.containers import daemon, images


class ImageState(NamedTuple):
    docker: str
    image: str
    built: bool
    is_outdated: bool  # it, or the only one that there is, was built by another Kumite


def image_state() -> ImageState:
    """Asks Docker, and removes what a killed Kumite left there. It may raise `NoDocker`."""
    with closing(daemon.docker_client()) as client:
        with daemon.explained("tell its version"):
            version = client.api.version()["Version"]
            product = daemon.product_name(client)
        removed = daemon.sweep(client)
        name = images.engine_image()
        built = images.has_image(client, name)
        with daemon.explained("list its images"):
            if built:
                made_from = client.images.get(name).labels.get(images.SOURCES_LABEL)
                is_outdated = made_from != images.sources_digest()
            else:
                is_outdated = bool(client.api.images(name.rpartition(":")[0] or name))
    swept = f" Removed {removed} container(s) that a killed Kumite had left." if removed else ""
    image = f"The engine's image, {name}, is {'built' if built else 'not built yet'}."
    if is_outdated:
        image = (
            f"The engine's image is older than this Kumite, and may play by other rules. Rebuild "
            f"it as {name}."
        )
    return ImageState(f"{product} {version} is running.{swept}", image, built, is_outdated)
