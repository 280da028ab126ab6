"""Moves an image out of Docker and into it. One that comes in can never take another's name."""

import io
import json
import posixpath
import re
import tarfile
from collections.abc import Iterator
from contextlib import closing, suppress
from itertools import islice
from pathlib import Path
from typing import IO, Any

from kumite.agents.sandbox.container import inspect_image
from kumite.agents.sandbox.layers import check_layers, too_large
from kumite.errors import AgentError, KumiteError
from kumite.system.containers.daemon import docker_client, explained
from kumite.system.parsing import parse_json
from kumite.system.progress import UNKNOWN, Progress
from kumite.system.scratch import scratch_folder

_LIST = "manifest.json"
_LONGEST_LIST = 2**20
_MOST_MEMBERS, _MOST_LAYERS = 10_000, 128
_PIECE = 2**20
_LOADED = re.compile(r"Loaded image(?: ID)?: (\S+)")  # Podman leaves out the "ID"


def save_image(name: str, file: IO[bytes], progress: Progress) -> None:
    with closing(docker_client()) as client:
        image = inspect_image(client, name)
        client.api.timeout = 3600  # Docker is silent while it gathers the layers
        progress(f"Packing {name}", UNKNOWN)
        done = 0
        with explained(f"save {name}"):
            for piece in client.api.get_image(image["Id"]):
                done += file.write(piece)
                progress(f"Packing {name}", min(done / max(image["Size"], 1), 1))


def load_image(
    archive: IO[bytes], scratch: Path, progress: Progress, most_bytes: int, name: str = ""
) -> str:
    """Returns the name that it now has. Unless one is given, that comes from its content."""
    with closing(docker_client()) as client, scratch_folder(scratch) as folder:
        nameless = folder / "image.tar"
        try:
            _without_names(archive, nameless, progress, most_bytes)
            check_layers(nameless, most_bytes)
        except (tarfile.TarError, ValueError, LookupError, TypeError) as error:
            raise AgentError(f"The agent's image is damaged: {error}.") from error
        client.api.timeout = 3600
        with explained("load the agent's image"):
            pieces = _pieces(nameless, progress)
            events = list(client.api.load_image(pieces))  # type: ignore[no-untyped-call]
            said = (event.get("stream", "") for event in events)
            ids = [found[1] for line in said if (found := _LOADED.match(line))]
            if not ids:
                cause = next((event["error"] for event in events if "error" in event), "no image")
                raise AgentError(f"Docker could not load the agent's image: {cause}")
            name = name or f"kumite-imported:{ids[0].rpartition(':')[2]}"
            repository, _, tag = name.partition(":")
            client.api.tag(ids[0], repository, tag)  # so that a prune spares it
    return name


def architecture_of(archive: IO[bytes]) -> str:
    """Returns nothing for a damaged image, which `load_image` refuses with the cause."""
    with (
        suppress(tarfile.TarError, ValueError, LookupError, TypeError),
        tarfile.open(fileobj=archive, mode="r:") as given,
    ):
        members = {posixpath.normpath(each.name): each for each in islice(given, _MOST_MEMBERS)}

        def read(name: str) -> Any:
            file = given.extractfile(members[posixpath.normpath(name)])
            return parse_json(file.read(_LONGEST_LIST) if file else b"")

        return str(read(read(_LIST)[0]["Config"])["architecture"])
    return ""


def forget_image(name: str) -> None:
    """Takes the name away. The image stays if it has another."""
    with suppress(KumiteError), closing(docker_client()) as client, explained(f"remove {name}"):
        client.api.remove_image(name, noprune=True)


def _without_names(archive: IO[bytes], path: Path, progress: Progress, most_bytes: int) -> None:
    """Writes the configuration and the layers under names of its own, and nothing else."""
    progress("Checking the image", UNKNOWN)
    with tarfile.open(fileobj=archive, mode="r:") as given, tarfile.open(path, "w") as clean:
        members = {posixpath.normpath(each.name): each for each in islice(given, _MOST_MEMBERS)}

        def opened(name: str) -> tuple[IO[bytes], int]:
            member = members[posixpath.normpath(name)]
            if member.issym():  # an older Docker stores a repeated layer so
                target = posixpath.join(posixpath.dirname(name), member.linkname)
                member = members[posixpath.normpath(target)]
            if member.type != tarfile.REGTYPE or not (file := given.extractfile(member)):
                raise ValueError(f"{name} is not a file")
            return file, member.size

        def copy(name: str, file: IO[bytes], size: int) -> None:
            if clean.offset + size > most_bytes + _LONGEST_LIST:  # links can repeat a layer
                raise too_large(most_bytes)
            member = tarfile.TarInfo(name)
            member.size = size
            clean.addfile(member, file)

        (image,) = parse_json(opened(_LIST)[0].read(_LONGEST_LIST), "its list")
        if len(image["Layers"]) > _MOST_LAYERS:
            raise ValueError(f"it has more than {_MOST_LAYERS} layers")
        # In the archive's own order, since going back in a zip means unpacking it anew.
        layers = sorted({*image["Layers"]}, key=lambda old: members[posixpath.normpath(old)].offset)
        names = {old: f"layer{n}.tar" for n, old in enumerate(layers)}
        copy("config.json", *opened(image["Config"]))
        for done, (old, new) in enumerate(names.items()):
            progress("Checking the image", done / len(names))
            copy(new, *opened(old))
        listed = {"Config": "config.json", "Layers": [names[old] for old in image["Layers"]]}
        text = json.dumps([listed]).encode()
        copy(_LIST, io.BytesIO(text), len(text))


def _pieces(path: Path, progress: Progress) -> Iterator[bytes]:
    size = path.stat().st_size
    with path.open("rb") as file:
        while piece := file.read(_PIECE):
            progress("Giving the image to Docker", file.tell() / size)
            yield piece
