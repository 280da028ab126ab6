"""An agent's own files: which they are, what they define, and the hash that is its version."""

import ast
import hashlib
import os
import warnings
from collections.abc import Iterable, Iterator
from pathlib import Path

from kumite.files import decoded

SOURCES = "sources"  # the folder of an image agent's downloads


def content_hash(main: Path | None, others: Iterable[Path], settings: str) -> str:
    """Covers the script or model, the user's modules that it imports, and all else given."""
    digest = hashlib.sha256(settings.encode())
    files = {*others, *(with_imports(main) if main else ())}
    # The main file's own name is left out, so that a renamed agent is the same version.
    parts = (
        _file_hash(path) + (b"" if path == main else os.fsencode(path.name))
        for path in files
        if path.is_file()
    )
    digest.update(b"\0".join(sorted(parts)))
    return digest.hexdigest()[:16]


def files_in(folder: Path) -> Iterator[Path]:
    """Without what is hidden, cached or part of a virtual environment, and without links."""
    for path in sorted(folder.iterdir()):
        if path.name.startswith(".") or path.name == "__pycache__" or path.is_symlink():
            continue
        if path.is_file():
            yield path
        elif path.is_dir() and not (path / "pyvenv.cfg").exists():
            yield from files_in(path)


def defines_act(script: Path) -> bool:
    """True too for a file that cannot be read, since loading it explains best what is wrong."""
    tree = _parsed(script)
    if tree is None:
        return True
    # In a program with its own loop, `act` is a likely name for the action.
    loops = any(isinstance(node, ast.Attribute) and node.attr == "step" for node in ast.walk(tree))
    for node in _top_level(tree):
        match node:
            case ast.FunctionDef(name="act") | ast.AsyncFunctionDef(name="act"):
                return True
            case ast.alias(name=name, asname=alias) if (alias or name) == "act":
                return True
            case ast.alias(name="*") | ast.Name(id="act", ctx=ast.Store()) if not loops:
                return True
    return False


def _top_level(node: ast.AST) -> Iterator[ast.AST]:
    for child in ast.iter_child_nodes(node):
        yield child
        if not isinstance(child, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            yield from _top_level(child)


def _parsed(path: Path) -> ast.Module | None:
    if path.suffix.casefold() != ".py":
        return None
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(_source_of(path))
    except (OSError, SyntaxError, ValueError, RecursionError):
        return None


def _source_of(path: Path) -> bytes:
    """The same bytes, however an editor saved the file."""
    data = path.read_bytes()
    try:
        return decoded(data).encode()
    except UnicodeError:
        return data


def _file_hash(path: Path) -> bytes:
    if path.suffix.casefold() == ".py":
        return hashlib.sha256(_source_of(path)).digest()
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()


def with_imports(script: Path) -> set[Path]:
    """Found by reading the code, because an import within `act` has not run yet."""
    found, pending = {script}, [script]
    while pending:
        for path in _imported_by(pending.pop(), script.parent):
            if path not in found and path.is_relative_to(script.parent) and path.is_file():
                found.add(path)
                pending.append(path)
    return found


def _imported_by(path: Path, root: Path) -> Iterator[Path]:
    tree = _parsed(path)
    for node in ast.walk(tree) if tree else ():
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
