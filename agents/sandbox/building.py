"""Makes an image of an agent's folder."""

import hashlib
import re
from contextlib import closing
from pathlib import Path

from docker.utils.build import exclude_paths

from kumite.agents.library import adding, shelf
from kumite.agents.library.content import files_in
from kumite.agents.library.files import beside
from kumite.agents.library.manifest import MANIFEST, manifest_text
from kumite.agents.library.package import portable
from kumite.agents.library.source import IMAGE_PREFIX, AgentSource, source_at
from kumite.engine.containers import images
from kumite.engine.containers.daemon import docker_client, explained
from kumite.errors import AgentError, UsageError
from kumite.files import read_text
from kumite.resources import RESOURCES

_DOCKERFILE = "Dockerfile"
_KEPT_BESIDE_AN_IMAGE = {"owner", "description", "games", "characters", "env", "stand_in", "mirror"}


def build(path: Path, tag: str = "", on_line: images.OnLine = lambda *_: None) -> str:
    """By the folder's own Dockerfile or else Kumite's. Returns the image's name."""
    if not path.exists():
        raise UsageError(f"There is nothing at {path.absolute()}. Give an agent's folder.")
    path = path.resolve()
    try:
        own = beside(path, _DOCKERFILE.casefold()) if path.is_dir() else None
        files = _context_of(path, own) if own else _usual_context(source_at(path))
    except OSError as error:
        raise AgentError(f"Cannot read {error.filename or path}: {error.strerror}.") from error
    tag = tag or _tag_for(path)
    arguments = {"BASE": images.base_image(), "KUMITE": images.engine_image()}
    dockerfile = files[_DOCKERFILE]
    assert isinstance(dockerfile, bytes)
    declared = re.findall(r"^\s*ARG\s+(\w+)", dockerfile.decode(), re.MULTILINE | re.IGNORECASE)
    with closing(docker_client()) as client:
        if "KUMITE" in declared and not images.has_image(client, images.engine_image()):
            images.build_engine_image(client, on_line)
        if images.base_image() == images.DEFAULT_BASE:  # the Dockerfile's own choice holds
            del arguments["BASE"]
        given = {name: value for name, value in arguments.items() if name in declared}
        images.build_image(client, files, tag, given, on_line)
    return tag


def build_entry(entry: shelf.Entry, on_line: images.OnLine) -> shelf.Entry:
    """Builds a library agent, and returns the one that is its image."""
    source = entry.usable()
    own = source.folder and beside(source.folder, _DOCKERFILE.casefold())
    tag = build(own.parent if own else entry.folder, _tag_for(entry.folder), on_line)
    for other in shelf.entries():
        if other.source and other.source.manifest.image == tag:
            return other
    kept = source.manifest.model_dump(include=_KEPT_BESIDE_AN_IMAGE, exclude_defaults=True)
    return adding.add(IMAGE_PREFIX + tag, kept | {"name": shelf.free_name(f"{entry.name} image")})


def local_images() -> list[str]:
    """The names of Docker's images that could be agents, the newest first."""
    with closing(docker_client()) as client, explained("list its images"):
        found = sorted(client.api.images(), key=lambda image: -image["Created"])
    own = (images.base_image(), images.engine_image(), "<none>:<none>")
    return [tag for image in found for tag in image["RepoTags"] or () if tag not in own]


def _context_of(folder: Path, dockerfile: Path) -> dict[str, Path | bytes]:
    paths = set(files_in(folder))
    if ignore := beside(folder, ".dockerignore"):
        lines = (line.strip() for line in read_text(ignore, AgentError).splitlines())
        patterns = [line for line in lines if line and not line.startswith("#")]
        paths &= {folder / name for name in exclude_paths(str(folder), patterns)}
    files: dict[str, Path | bytes] = {p.relative_to(folder).as_posix(): p for p in sorted(paths)}
    return files | {_DOCKERFILE: read_text(dockerfile, AgentError).encode()}


def _usual_context(source: AgentSource) -> dict[str, Path | bytes]:
    if source.manifest.image:
        raise UsageError(f"{source.name} is an image already, and its folder has no Dockerfile.")
    if source.manifest.llm:
        raise UsageError(f"{source.name} is a language model, and an image has no network.")
    table, files = portable(source)
    table.pop("env", None)  # the container is given these, with their secrets
    dockerfile = (RESOURCES / "templates" / _DOCKERFILE).read_bytes()
    return {**files, MANIFEST: manifest_text(table), _DOCKERFILE: dockerfile}


def _tag_for(path: Path) -> str:
    """Two folders of one name get two images."""
    name = "-".join(re.findall("[a-z0-9]+", path.stem.casefold()))[:40] or "agent"
    return f"kumite-agent/{name}:{hashlib.sha256(ascii(path).encode()).hexdigest()[:6]}"
