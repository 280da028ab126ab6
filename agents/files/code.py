"""Reads a script's imports and strings without running it."""

import ast
import codecs
import glob
import os
import sys
import threading
import warnings
from collections.abc import Iterable, Iterator
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

# These open files only in ways that `script/tracing.py` sees.
_TRACED_MODULES = {
    *(sys.stdlib_module_names - {"ctypes", "dbm", "multiprocessing", "shelve", "subprocess"}),
    *("diambra", "gymnasium", "kumite", "numpy", "onnxruntime", "stable_baselines3", "torch"),
    *("h5py", "sb3_contrib", "yaml"),
}
_LONGEST_PATH = 250
_PARSING = threading.Lock()  # in Python 3.11, `ast.parse` fails if two threads are in it


class Code(NamedTuple):
    """A script together with the modules beside it that it imports."""

    files: set[Path]
    strings: set[str]
    patterns: set[str]  # of file names that its functions put together, as in `*.json`
    is_traceable: bool  # false if compiled code or a child process may open files unseen


class _Module(NamedTuple):
    imports: frozenset[tuple[int, str]]  # the number of leading dots, and the dotted name
    strings: frozenset[str]
    patterns: frozenset[str]
    starts_programs: bool
    defines_act: bool


def code_of(script: Path) -> Code:
    """Follows every import, even one within `act` that does not run in every match."""
    files, pending = {script}, [script]
    strings: set[str] = set()
    patterns: set[str] = set()
    is_traceable = True
    while pending:
        module = _module_at(path := pending.pop())
        strings |= module.strings
        patterns |= module.patterns
        is_traceable &= not module.starts_programs
        for level, name in module.imports:
            base = path.parents[level - 1] if 0 < level < len(path.parents) else script.parent
            found = {file for file in _files_of(base, name) if file.is_relative_to(script.parent)}
            is_traceable &= bool(found or level) or name.partition(".")[0] in _TRACED_MODULES
            pending += found - files
            files |= found
    return Code(files, strings, patterns, is_traceable)


def defines_act(script: Path) -> bool:
    """Is also true of an unreadable file, since loading that gives the clearest error."""
    return _module_at(script).defines_act


def normalised_source(path: Path) -> bytes:
    """Returns the same bytes whichever line ends and byte-order mark an editor saved."""
    data = path.read_bytes().removeprefix(codecs.BOM_UTF8)
    return data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")


def _files_of(base: Path, dotted_name: str) -> Iterator[Path]:
    for part in filter(str.isidentifier, dotted_name.split(".")):
        base /= part
        yield from filter(os.path.isfile, (base.with_suffix(".py"), base / "__init__.py"))


def _module_at(path: Path) -> _Module:
    try:
        return _parse(normalised_source(path))
    except (OSError, SyntaxError, ValueError, RecursionError):
        return _Module(frozenset(), frozenset(), frozenset(), False, defines_act=True)


@lru_cache(maxsize=128)  # every match asks again
def _parse(source: bytes) -> _Module:
    with _PARSING, warnings.catch_warnings(action="ignore"):
        tree = ast.parse(source)
    nodes = list(ast.walk(tree))
    attributes = {node.attr for node in nodes if isinstance(node, ast.Attribute)}
    values = (node.value for node in nodes if isinstance(node, ast.Constant))
    functions = (node for node in nodes if isinstance(node, ast.FunctionDef | ast.Lambda))
    return _Module(
        imports=frozenset(_imports(nodes)),
        strings=frozenset(v for v in values if isinstance(v, str) and len(v) <= _LONGEST_PATH),
        patterns=frozenset(pattern for function in functions for pattern in _patterns(function)),
        starts_programs=bool(attributes & {"system", "popen"}),
        defines_act=_defines_act(tree, has_own_loop="step" in attributes),
    )


def _imports(nodes: Iterable[ast.AST]) -> Iterator[tuple[int, str]]:
    for node in nodes:
        if isinstance(node, ast.Import):
            yield from ((0, alias.name) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from ((node.level, f"{node.module or ''}.{alias.name}") for alias in node.names)


def _patterns(function: ast.AST) -> Iterator[str]:
    for node in ast.walk(function):
        if isinstance(node, ast.JoinedStr | ast.BinOp):
            name = _pattern_of(node).rpartition("/")[2]
            if "*" in name and Path(name).suffix[1:].isalnum():
                yield name


def _pattern_of(node: ast.AST) -> str:
    match node:
        case ast.Constant(value=str(text)):
            return glob.escape(text)
        case ast.JoinedStr(values=parts):
            return "".join(map(_pattern_of, parts))
        case ast.BinOp(left=left, op=ast.Add(), right=right):
            return _pattern_of(left) + _pattern_of(right)
    return "*"


def _defines_act(tree: ast.Module, has_own_loop: bool) -> bool:
    for node in _top_level(tree):
        match node:
            case ast.FunctionDef(name="act") | ast.AsyncFunctionDef(name="act"):
                return True
            case ast.alias(name=name, asname=alias) if (alias or name) == "act":
                return True
            # In a program with its own loop, `act` is a likely name for the action.
            case ast.alias(name="*") | ast.Name(id="act", ctx=ast.Store()) if not has_own_loop:
                return True
    return False


def _top_level(node: ast.AST) -> Iterator[ast.AST]:
    for child in ast.iter_child_nodes(node):
        yield child
        if not isinstance(child, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            yield from _top_level(child)
