"""A script agent on disk: one `.py` file, or a folder with an `agent.toml`."""

import ast
import codecs
import hashlib
import os
import tomllib
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from kumite.agents.script.console import printable
from kumite.errors import AgentError, UsageError, unknown

MANIFEST = "agent.toml"
_FORMAT = 1


class _Manifest(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, str_strip_whitespace=True)

    format: int = _FORMAT
    name: str | None = Field(default=None, min_length=1, max_length=80)
    script: str = "agent.py"
    view: dict[str, Any] = {}


@dataclass(frozen=True)
class ScriptSource:
    name: str
    path: Path  # the file or folder that the user named
    script: Path
    view: dict[str, Any] = field(default_factory=dict)

    def content_hash(self, files_read: Iterable[Path], settings: str) -> str:
        """Covers the script, the user's modules that it imports, what it read, and its view."""
        digest = hashlib.sha256(settings.encode())
        files = {*files_read, *_with_imports(self.script)}
        # The script's own name is left out, so that a renamed agent is the same version.
        parts = (
            _file_hash(path) + (b"" if path == self.script else os.fsencode(path.name))
            for path in files
            if path.is_file()
        )
        digest.update(b"\0".join(sorted(parts)))
        return digest.hexdigest()[:16]


def find_script(given: Path) -> ScriptSource:
    path = given.resolve()
    if path.name.casefold() == MANIFEST:
        path = path.parent
    if path.is_dir():
        return _from_folder(path)
    if path.suffix.casefold() != ".py":
        raise UsageError(
            f"{path} is not an agent. Give a .py file with act(observation), "
            f"or a folder with an {MANIFEST}."
        )
    return ScriptSource(printable(path.stem), path, path)


def _from_folder(folder: Path) -> ScriptSource:
    try:
        found = [path for path in folder.iterdir() if path.name.casefold() == MANIFEST]
    except OSError as error:
        raise AgentError(f"Cannot read {folder}: {error.strerror}.") from error
    manifest = _read_manifest(found[0]) if found else _Manifest()
    script = (folder / manifest.script.replace("\\", "/")).resolve()
    if not script.is_file():
        raise AgentError(
            f"{folder} has no {manifest.script}. Add it, or name the file with act(observation) "
            f'in {MANIFEST}: script = "my_bot.py".'
        )
    return ScriptSource(printable(manifest.name or folder.name), folder, script, manifest.view)


def _read_manifest(path: Path) -> _Manifest:
    try:
        table = tomllib.loads(_decoded(path.read_bytes()))
    except OSError as error:
        raise AgentError(f"Cannot read {path}: {error.strerror}.") from error
    except UnicodeError as error:
        raise AgentError(f"{path} is not UTF-8 text. Save it as UTF-8.") from error
    except tomllib.TOMLDecodeError as error:
        raise AgentError(f"{path} is not valid TOML: {error}.") from error
    table = _folded(table)
    if isinstance(table.get("format"), int) and table["format"] > _FORMAT:
        raise AgentError(f"{path} is for a newer Kumite. Upgrade Kumite.")
    try:
        return _Manifest.model_validate(table)
    except ValidationError as error:
        first = error.errors()[0]
        key = first["loc"][0]
        if first["type"] == "extra_forbidden":
            raise AgentError(f"{path}: {unknown('key', key, _Manifest.model_fields)}") from error
        raise AgentError(f"{path}: {key}: {first['msg']}.") from error


def _folded(table: dict[str, Any]) -> dict[str, Any]:
    return {
        key.casefold(): _folded(value) if isinstance(value, dict) else value
        for key, value in table.items()
    }


def _decoded(data: bytes) -> str:
    is_utf16 = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    text = data.decode("utf-16" if is_utf16 else "utf-8-sig")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _source_of(path: Path) -> bytes:
    """The same bytes, however an editor saved the file."""
    data = path.read_bytes()
    try:
        return _decoded(data).encode()
    except UnicodeError:
        return data


def _file_hash(path: Path) -> bytes:
    if path.suffix.casefold() == ".py":
        return hashlib.sha256(_source_of(path)).digest()
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()


def _with_imports(script: Path) -> set[Path]:
    """Found by reading the code, because an import within `act` has not run yet."""
    found, pending = {script}, [script]
    while pending:
        for path in _imported_by(pending.pop(), script.parent):
            if path not in found and path.is_relative_to(script.parent) and path.is_file():
                found.add(path)
                pending.append(path)
    return found


def _imported_by(path: Path, root: Path) -> Iterator[Path]:
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(_source_of(path))
    except (SyntaxError, ValueError, RecursionError):
        return
    for node in ast.walk(tree):
        if not isinstance(node, ast.Import | ast.ImportFrom):
            continue
        base, prefix = root, ""
        if isinstance(node, ast.ImportFrom):
            prefix = node.module or ""
            base = path.parents[node.level - 1] if 0 < node.level < len(path.parents) else root
        for alias in node.names:
            module = base
            for part in filter(str.isidentifier, f"{prefix}.{alias.name}".split(".")):
                module /= part
                yield from (module.with_suffix(".py"), module / "__init__.py")
