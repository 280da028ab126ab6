"""An agent's version: a hash of its files, and of the settings that change how it plays."""

import hashlib
import json
import os
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path
from typing import Any

from kumite.agents.files.code import normalised_source
from kumite.agents.files.contents import Contents
from kumite.agents.files.source import AgentSource
from kumite.engine.view import SCRIPT_VIEW, ViewSettings

_BEHAVIOUR = {"characters", "deterministic", "output", "command", "args", "env", "mirror"}
_LARGE_BYTES = 2**20


def file_digests(
    source: AgentSource, contents: Contents, paths: Iterable[Path]
) -> dict[Path, bytes]:
    """Each covers a file's content, and the name by which the agent finds it."""
    # The manifest finds these files, so they are the same under any name.
    roles = {source.file: ""} | {path: key for key, path in source.settings_files.items()}
    return {
        path: _content_digest(path) + os.fsencode(roles.get(path, contents.name_of(path)))
        for path in paths
    }


def version_of(
    source: AgentSource, digests: Iterable[bytes], settings: ViewSettings, more: dict[str, Any]
) -> str:
    """Defaults are left out, so that a new setting changes no agent's version."""
    defaults = SCRIPT_VIEW.to_json()
    facts = {key: value for key, value in settings.to_json().items() if value != defaults[key]}
    facts |= source.portable_manifest.model_dump(include=_BEHAVIOUR, exclude_defaults=True) | more
    digest = hashlib.sha256(json.dumps(facts, sort_keys=True).encode())
    digest.update(b"\0".join(sorted(digests)))
    return digest.hexdigest()[:16]


def _content_digest(path: Path) -> bytes:
    if path.suffix.casefold() == ".py":
        return hashlib.sha256(normalised_source(path)).digest()
    about = path.stat()
    if about.st_size < _LARGE_BYTES:  # it could be rewritten within one tick of the file clock
        return hashlib.sha256(path.read_bytes()).digest()
    return _large_digest(path, (about.st_ino, about.st_size, about.st_mtime_ns, about.st_ctime_ns))


@lru_cache(maxsize=1024)
def _large_digest(path: Path, stamp: object) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()
