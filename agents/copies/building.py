"""Makes an image of an agent's folder."""

import hashlib
import re
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from docker.utils.build import PatternMatcher

from kumite.agents.files.contents import contents_of
from kumite.agents.files.copying import (
    holds_secrets,
    refuse_outside_files,
    refuse_private_parts,
    write_copy,
)
from kumite.agents.files.folders import walk
from kumite.agents.files.manifest import MANIFEST, manifest_text, read_manifest
from kumite.agents.files.reading import beside
from kumite.agents.files.source import AgentSource, source_at
from kumite.agents.files.usage import FileUsage
from kumite.agents.files.variables import has_secret
from kumite.agents.library import adding, library
from kumite.agents.spec import SpecForm
from kumite.agents.text import slug
from kumite.errors import AgentError, KumiteError, UsageError
from kumite.resources import RESOURCES
from kumite.system.containers import images
from kumite.system.containers.daemon import docker_client, explained
from kumite.system.files import read_text
from kumite.system.progress import Progress, no_progress
from kumite.system.scratch import scratch_folder

_DOCKERFILE = "Dockerfile"
_KEPT_BESIDE_AN_IMAGE = {"owner", "description", "games", "characters", "env", "stand_in", "mirror"}


def build(path: Path, tag: str = "", progress: Progress = no_progress, platform: str = "") -> str:
    """Builds the folder's own Dockerfile, or else Kumite's, and returns the image's name."""
    if platform and not re.fullmatch(r"linux(/[a-z0-9]+){1,2}", platform):
        raise UsageError(f"{platform!r} is not a platform, such as linux/amd64 or linux/arm64.")
    if not path.exists():
        raise UsageError(f"There is nothing at {path.absolute()}. Give an agent's folder.")
    path = path.resolve()
    tag = tag or _tag_for(path)
    with scratch_folder() as scratch:
        try:
            own = beside(path, _DOCKERFILE.casefold()) if path.is_dir() else None
            if own:
                files = _context_of(path, own)
            else:
                files = _usual_context(source_at(path), scratch / "copy")
        except OSError as error:
            raise AgentError(f"Cannot read {error.filename or path}: {error.strerror}.") from error
        _build(files, tag, progress, platform)
    return tag


def _build(files: dict[str, Path | bytes], tag: str, progress: Progress, platform: str) -> None:
    dockerfile = files[_DOCKERFILE]
    assert isinstance(dockerfile, bytes)
    declared = re.findall(r"^\s*ARG\s+(\w+)", dockerfile.decode(), re.MULTILINE | re.IGNORECASE)
    with closing(docker_client()) as client:
        engine = images.engine_image()
        if platform and platform != images.own_platform(client):
            engine += f"-{slug(platform)}"
        if "KUMITE" in declared and not images.has_image(client, engine):
            images.build_engine_image(client, progress, tag=engine, platform=platform)
        arguments = {"BASE": images.base_image(), "KUMITE": engine}
        if images.base_image() == images.DEFAULT_BASE:  # the Dockerfile's own choice holds
            del arguments["BASE"]
        given = {name: value for name, value in arguments.items() if name in declared}
        images.build_image(client, files, tag, given, progress, platform=platform)


def build_entry(entry: library.LibraryEntry, progress: Progress) -> library.LibraryEntry:
    """Builds a library agent, and returns the one that is its image."""
    source = entry.usable()
    own = source.folder and beside(source.folder, _DOCKERFILE.casefold())
    tag = build(own.parent if own else entry.folder, _tag_for(entry.folder), progress)
    for other in library.entries():
        if other.source and other.source.manifest.image == tag:
            return other
    kept = source.manifest.model_dump(include=_KEPT_BESIDE_AN_IMAGE, exclude_defaults=True)
    return adding.add(
        SpecForm.IMAGE.spec(tag), kept | {"name": library.free_name(f"{entry.name} image")}
    )


def local_images() -> list[str]:
    """Returns the names of Docker's images that could be agents, the newest first."""
    with closing(docker_client()) as client, explained("list its images"):
        found = sorted(client.api.images(), key=lambda image: -image["Created"])
    own = (images.base_image(), images.engine_image(), "<none>:<none>")
    tags = (tag for image in found for tag in image["RepoTags"] or ())
    names = (tag.removeprefix("docker.io/library/") for tag in tags)  # as Podman spells them
    return [name for name in names if name not in own]


def _context_of(folder: Path, dockerfile: Path) -> dict[str, Path | bytes]:
    paths = set(filter(Path.is_file, walk(folder)))
    with suppress(KumiteError):  # a folder with a Dockerfile need not be an agent by itself
        named = contents_of(source_at(folder)).files
        paths |= {path for path in named if path.is_relative_to(folder) and not holds_secrets(path)}
    if ignore := beside(folder, ".dockerignore"):
        lines = (line.strip() for line in read_text(ignore, AgentError).splitlines())
        patterns = [line for line in lines if line and not line.startswith("#")]
        ignored: Any = PatternMatcher(patterns).matches  # its stub wrongly asks for a Path
        paths = {path for path in paths if not ignored(str(path.relative_to(folder)))}
    files: dict[str, Path | bytes] = {p.relative_to(folder).as_posix(): p for p in sorted(paths)}
    return files | {_DOCKERFILE: read_text(dockerfile, AgentError).encode()}


def _usual_context(source: AgentSource, folder: Path) -> dict[str, Path | bytes]:
    """The agent is not played first: an image is how to run one that is not trusted."""
    if source.manifest.image:
        raise UsageError(f"{source.name} is an image already, and its folder has no Dockerfile.")
    if source.manifest.llm:
        raise UsageError(f"{source.name} is a language model, and an image has no network.")
    copy = write_copy(source, folder)
    refuse_outside_files(copy, FileUsage())
    refuse_private_parts(source, copy)
    table = read_manifest(folder / MANIFEST).given()
    table.pop("python", None)
    # The container is given the secrets, so that the image holds none.
    table["env"] = {name: text for name, text in copy.manifest.env.items() if not has_secret(text)}
    paths = (
        path for path in walk(folder, hidden=True) if path.is_file() or not any(path.iterdir())
    )
    files = {path.relative_to(folder).as_posix(): path for path in paths}
    dockerfile = (RESOURCES / "templates" / _DOCKERFILE).read_bytes()
    return {**files, MANIFEST: manifest_text(table), _DOCKERFILE: dockerfile}


def _tag_for(path: Path) -> str:
    """Two folders of one name get two images."""
    return f"kumite-agent/{slug(path.stem)}:{hashlib.sha256(ascii(path).encode()).hexdigest()[:6]}"
