"""Builds images, and among them the engine's."""

import hashlib
import io
import os
import re
import sys
import tarfile
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import closing
from importlib import import_module, metadata
from pathlib import Path
from typing import IO, Any

import docker
from docker.errors import ImageNotFound

from kumite.errors import EngineError, UsageError
from kumite.resources import RESOURCES
from kumite.system.containers.buildkit import build_with_buildkit, needs_buildkit
from kumite.system.containers.daemon import explained, is_podman
from kumite.system.progress import UNKNOWN, Progress, no_progress

# The image gets this install's versions of the libraries, and those may need this very Python.
PYTHON = f"{sys.version_info.major}.{sys.version_info.minor}"
DEFAULT_BASE = f"python:{PYTHON}-slim"

# All of Kumite but the window runs in the image, so that agents' images can start from it.
_PACKAGES = ("", "agents", "engine", "envs", "games", "matches", "replays", "resources", "system")
_REQUIREMENTS = (
    "cloudpickle",
    "filelock",
    "grpcio",
    "grpcio-health-checking",
    "gymnasium",
    "numba",
    "numpy",
    "onnxruntime",
    "opencv-python-headless",
    "platformdirs",
    "protobuf",
    "py7zr",
    "pydantic",
    "pyyaml",
    "requests",
    "sqlite-utils",
    "tomlkit",
    "zstandard",
)
_STEP = re.compile(r"step (\d+)/(\d+)", re.IGNORECASE)
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
_QUOTED_LINES = 12
SOURCES_LABEL = "kumite.sources"  # of an engine's image: its `sources_digest`


def engine_image() -> str:
    return os.environ.get("KUMITE_ENGINE_IMAGE") or f"kumite-engine:{metadata.version('kumite')}"


def base_image() -> str:
    """Names the image that others start from. It has this version of Python, and pip."""
    return os.environ.get("KUMITE_BASE_IMAGE") or DEFAULT_BASE


def has_image(client: docker.DockerClient, name: str) -> bool:
    with explained(f"look for the image {name}"):
        try:
            client.images.get(name)
        except ImageNotFound:
            return False
    return True


def base_image_mismatch(client: docker.DockerClient) -> str:
    """Python's official images, and those made from them, declare their version."""
    if not has_image(client, name := base_image()):
        return ""
    with explained(f"look at the image {name}"):
        variables = client.images.get(name).attrs["Config"].get("Env") or ()
    declared = dict(each.partition("=")[::2] for each in variables).get("PYTHON_VERSION", PYTHON)
    if f"{declared}.".startswith(f"{PYTHON}."):
        return ""
    return (
        f"{name} has Python {declared}, and Kumite runs on {PYTHON}, so the engine's image may "
        f"not build. Unset KUMITE_BASE_IMAGE, or name an image with Python {PYTHON} in it."
    )


def own_platform(client: docker.DockerClient) -> str:
    with explained("tell its version"):
        return f"linux/{client.api.version()['Arch']}"


def python_image(client: docker.DockerClient) -> str:
    """Names an image of Kumite's that has Python, and fetches one if there is none."""
    for image in (base_image(), engine_image()):
        if has_image(client, image):
            return image
    try:
        with explained(f"fetch {base_image()}, which carries a container's connections"):
            client.images.pull(base_image())
    except EngineError as error:
        raise EngineError(f"{error} Or name an image with Python in KUMITE_BASE_IMAGE.") from error
    return base_image()


def build_image(
    client: docker.DockerClient,
    files: Mapping[str, Path | bytes],
    tag: str,
    arguments: Mapping[str, str],
    progress: Progress = no_progress,
    labels: Mapping[str, str] | None = None,
    platform: str = "",
) -> None:
    """`files` is the context by path, `Dockerfile` included; a folder brings all in it.

    Each line of Docker's log goes to `progress` as a stage.
    """
    lines: list[str] = []
    done = UNKNOWN
    with explained(f"build {tag}"), tempfile.TemporaryFile() as context:
        pack(files, context)
        context.seek(0)
        events: Any
        if needs_buildkit(_bytes_of(files["Dockerfile"])) and not is_podman(client):
            events = build_with_buildkit(context, tag, arguments, labels or {}, platform)
        else:
            events = client.api.build(
                fileobj=context,
                custom_context=True,
                tag=tag,
                buildargs=dict(arguments),
                labels=dict(labels or {}),
                platform=platform or None,
                rm=True,
                forcerm=True,
                decode=True,
                timeout=None,
            )
        with closing(events):
            for event in events:
                if "error" in event:
                    quoted = "".join(f"\n  {line}" for line in lines[-_QUOTED_LINES:])
                    raise EngineError(f"Docker could not build {tag}: {event['error']}{quoted}")
                text = event.get("stream") or ("" if event.get("progress") else event.get("status"))
                for line in filter(str.strip, _COLOUR.sub("", text or "").splitlines()):
                    if found := _STEP.match(line):
                        done = (int(found[1]) - 1) / int(found[2])
                    lines = [*lines[-_QUOTED_LINES:], line]
                    progress(line, done)


def _bytes_of(content: Path | bytes) -> bytes:
    return content if isinstance(content, bytes) else content.read_bytes()


def pack(files: Mapping[str, Path | bytes], into: IO[bytes]) -> None:
    with tarfile.open(fileobj=into, mode="w", dereference=True) as archive:
        for name, content in files.items():
            if isinstance(content, bytes):
                member = tarfile.TarInfo(name)
                member.size = len(content)
                archive.addfile(member, io.BytesIO(content))
            else:
                archive.add(content, name, filter=_readable_by_all)


def _readable_by_all(member: tarfile.TarInfo) -> tarfile.TarInfo:
    """Debian 12's Python 3.11.2 has no `TarInfo.replace`."""
    member.mode = 0o755 if member.isdir() or member.mode & 0o100 else 0o644
    member.uid, member.gid, member.uname, member.gname = 0, 0, "", ""
    return member


def engine_requirements() -> list[str]:
    """Pins this install's versions, so that a match comes out the same here and in the image."""
    return [f"{name}=={metadata.version(name)}" for name in _REQUIREMENTS]


def engine_files() -> dict[str, Path | bytes]:
    """Returns the build context of the engine's image, without the wheels."""
    version = metadata.version("kumite")
    about = f"Metadata-Version: 2.1\nName: kumite\nVersion: {version}\n"
    entry_points = metadata.distribution("kumite").read_text("entry_points.txt") or ""
    return {
        "Dockerfile": RESOURCES / "docker" / "engine.Dockerfile",
        "requirements/requirements.txt": "\n".join(engine_requirements()).encode(),
        f"source/kumite-{version}.dist-info/METADATA": about.encode(),
        f"source/kumite-{version}.dist-info/entry_points.txt": entry_points.encode(),
        **{f"source/kumite/{name}": path for name, path in sorted(_own_files())},
    }


def sources_digest() -> str:
    """Tells this install's engine from any other's, even of the same version number."""
    digest = hashlib.sha256()
    for name, content in engine_files().items():
        digest.update(name.encode() + hashlib.sha256(_bytes_of(content)).digest())
    return digest.hexdigest()[:16]


def _own_files() -> Iterator[tuple[str, Path]]:
    for package in _PACKAGES:
        folder = Path(import_module(f"kumite.{package}".rstrip(".")).__path__[0])
        for path in folder.rglob("*") if package else folder.glob("*.py"):
            is_manual = path.is_relative_to(folder / "manual")  # only a wheel has it
            if path.is_file() and "__pycache__" not in path.parts and not is_manual:
                yield (package / path.relative_to(folder)).as_posix(), path


def build_engine_image(
    client: docker.DockerClient,
    progress: Progress = no_progress,
    base: str = "",
    wheels: Path | None = None,
    tag: str = "",
    platform: str = "",
) -> str:
    """With a folder of `wheels`, pip asks no index. Returns the image's name."""
    files = engine_files()
    if wheels is None and (chosen := os.environ.get("KUMITE_WHEELS")):
        wheels = Path(chosen)
    if wheels is not None:
        if not (found := sorted(wheels.glob("*.whl"))):
            raise UsageError(f"There are no wheels in {wheels}. Fill it with `pip download`.")
        files |= {f"requirements/{path.name}": path for path in found}
    tag = tag or engine_image()
    labels = {SOURCES_LABEL: sources_digest()}
    # Always named, since a build for another platform leaves that one's base under the same name.
    platform = platform or own_platform(client)
    build_image(client, files, tag, {"BASE": base or base_image()}, progress, labels, platform)
    return tag
