"""Copies an entrant as it is now, so that no later edit changes a tournament."""

import ast
import shutil
import warnings
from collections.abc import Iterator
from contextlib import closing, suppress
from itertools import islice
from pathlib import Path

from kumite.agents.builtin import BUILT_IN
from kumite.agents.catalog import controller_for, find_source
from kumite.agents.library import shelf
from kumite.agents.library.content import files_in
from kumite.agents.library.downloads import share_sources
from kumite.agents.library.manifest import MANIFEST, write_manifest
from kumite.agents.library.package import portable
from kumite.agents.library.source import AgentSource, source_at
from kumite.agents.library.variables import variables_of
from kumite.agents.sourced import Sourced
from kumite.engine.registry import find_game
from kumite.engine.setup import check_cpu
from kumite.engine.spec import GameSpec, Mode
from kumite.errors import AgentError, UsageError
from kumite.files import decoded
from kumite.matches.tournaments.rules import Entry, Format, Rules
from kumite.matches.tournaments.state import Entrant
from kumite.tables import BadValue

_MOST_FILES_IN_A_NAMED_FOLDER = 1000


def game_for(rules: Rules) -> GameSpec:
    try:
        spec = find_game(rules.game).spec
    except UsageError as error:
        raise BadValue("game", error) from error
    if rules.format is Format.ARCADE and Mode.ARCADE not in spec.modes:
        raise BadValue("game", f"{spec.title} has no arcade ladder.")
    return spec


def is_named(agent: str) -> bool:
    """Whether it is built in or in the library, which goes before a path."""
    return agent.casefold() in BUILT_IN or shelf.find(agent) is not None


def check_entry(entry: Entry, spec: GameSpec) -> None:
    controller = controller_for(entry.agent, spec)
    if controller.is_person:
        raise UsageError("A tournament is for agents. Play them yourself with `kumite match`.")
    if controller.cpu_level:
        check_cpu(spec, max(spec.cpu_seats, default=1), controller.cpu_level)
    if (entry.name or entry.owner) and not isinstance(controller, Sourced):
        raise UsageError(f"{controller.name} is built in, so it takes no name or owner.")


def freeze(entry: Entry, spec: GameSpec, folder: Path, place: str) -> Entrant:
    """What it is made of goes to `place` within the folder."""
    check_entry(entry, spec)
    controller = controller_for(entry.agent)
    name, owner = entry.name or controller.name, entry.owner
    if isinstance(controller, Sourced):
        source = find_source(entry.agent)
        owner = owner or source.manifest.owner
        try:
            _copy(source, name, folder / place)
        except OSError as error:
            raise AgentError(f"Cannot copy {name} into {folder}: {error}.") from error
    else:
        place = ""
    return Entrant(name, owner, controller.kind, controller.source, place, entry.challenger)


def _copy(source: AgentSource, name: str, folder: Path) -> None:
    table, files = portable(source)
    table["name"] = name[:80]
    if python := source.python():
        table["python"] = python
    if source.manifest.image:
        table["image"] = _image_id(source.manifest.image)
    elif source.has_file and not (source.folder and source.file.is_relative_to(source.folder)):
        files = dict(_named_files(source, list(files.values()))) | files
    shutil.rmtree(folder, ignore_errors=True)  # of an attempt that was cut off
    folder.mkdir(parents=True)
    for place, file in files.items():
        (folder / place).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, folder / place)
    write_manifest(folder / MANIFEST, table)
    share_sources(copy := source_at(folder))
    try:
        variables_of(copy)
    except AgentError as error:
        raise AgentError(f"{error} In a tournament, only the variable counts.") from error


def _image_id(image: str) -> str:
    """A tag can move to another image."""
    from kumite.agents.sandbox.container import inspect_image
    from kumite.engine.containers.daemon import docker_client

    with closing(docker_client()) as client:
        return str(inspect_image(client, image)["Id"])


def _named_files(source: AgentSource, code: list[Path]) -> Iterator[tuple[str, Path]]:
    """A lone script has no folder of its own, so it takes the files beside it that it names."""
    root = source.file.parent
    texts = {word.rpartition("=")[2] for word in source.manifest.args}
    for script in (path for path in code if path.suffix.casefold() == ".py"):
        with suppress(SyntaxError, ValueError, RecursionError), warnings.catch_warnings():
            warnings.simplefilter("ignore")
            nodes = ast.walk(ast.parse(decoded(script.read_bytes())))
            constants = (node.value for node in nodes if isinstance(node, ast.Constant))
            texts |= {value for value in constants if isinstance(value, str)}
    for text in texts:
        with suppress(OSError, ValueError):  # most texts are no path at all
            path = (root / text).resolve()
            if root in path.parents and path.exists():
                inner = files_in(path) if path.is_dir() else [path]
                files = islice(inner, _MOST_FILES_IN_A_NAMED_FOLDER)
                yield from ((file.relative_to(root).as_posix(), file) for file in files)
