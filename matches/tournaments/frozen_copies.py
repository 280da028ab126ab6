"""Copies entrants as they are now, so that no later edit changes a tournament."""

import os
import re
import shutil
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from threading import Event

from kumite.agents.catalog import controller_for
from kumite.agents.controller import Controller
from kumite.agents.controllers.base import UserAgent
from kumite.agents.copies.dry_run import DryRunSetup
from kumite.agents.copies.verification import verified_copy
from kumite.agents.files.copying import write_copy
from kumite.agents.files.folders import walk
from kumite.agents.files.source import AgentSource
from kumite.agents.files.variables import variables_of
from kumite.agents.kinds import KINDS
from kumite.agents.seat.driver import SeatLimits
from kumite.engine.registry import find_game, open_game
from kumite.engine.setup import check_cpu
from kumite.engine.spec import GameSpec, Mode
from kumite.errors import AgentError, EngineError, KumiteError, UsageError
from kumite.matches.tournaments.rules import TournamentEntry, TournamentFormat, TournamentRules
from kumite.matches.tournaments.state import Entrant
from kumite.system.processes import usable_cores
from kumite.system.progress import Progress
from kumite.system.tables import BadValue

# By the path of each of this worker's copies: the sizes and times that its files began with.
_untouched: dict[Path, set[tuple[Path, int, int]]] = {}


def game_for(rules: TournamentRules) -> GameSpec:
    try:
        spec = find_game(rules.game).spec
    except UsageError as error:
        raise BadValue("game", error) from error
    if rules.format is TournamentFormat.ARCADE and Mode.ARCADE not in spec.modes:
        raise BadValue("game", f"{spec.title} has no arcade ladder.")
    return spec


def check_entry(entry: TournamentEntry, spec: GameSpec) -> Controller:
    controller = controller_for(entry.agent, spec)
    if controller.is_person:
        raise UsageError("A tournament is for agents. Play them yourself on the Play page.")
    if controller.cpu_level:
        check_cpu(spec, max(spec.cpu_seats, default=1), controller.cpu_level)
    if (entry.name or entry.owner) and not isinstance(controller, UserAgent):
        raise UsageError(f"{controller.name} is built in, so it takes no name or owner.")
    controller.characters_in(spec)
    return controller


def freeze_all(
    entries: Sequence[TournamentEntry],
    rules: TournamentRules,
    folder: Path,
    first_number: int,
    progress: Progress,
) -> list[Entrant]:
    """Copies the entrants into the tournament's folder. `progress` may raise to cancel."""
    spec, stopped = game_for(rules), Event()
    controllers = [check_entry(entry, spec) for entry in entries]

    def check() -> None:
        if stopped.is_set():
            raise KumiteError("Entering was stopped.")

    def freeze(index: int) -> Entrant:
        entry, controller = entries[index], controllers[index]
        name, owner, place = entry.name or controller.name, entry.owner, ""
        if isinstance(controller, UserAgent):
            place = f"entrants/{first_number + index}"
            owner = owner or controller.source.manifest.owner
            _copy(replace(controller.source, name=name), rules, folder / place, check)
        return Entrant(name, owner, controller.kind, controller.spec_text, place, entry.challenger)

    with ThreadPoolExecutor(usable_cores(), "freezing") as threads:
        futures = [threads.submit(freeze, index) for index in range(len(entries))]
        try:
            for done, future in enumerate(futures):
                while not wait([future], 0.1).done:
                    progress(f"Trying a copy of {controllers[done].name}", done / len(futures))
                future.result()
        finally:
            stopped.set()
            threads.shutdown(cancel_futures=True)
    return [future.result() for future in futures]


def working_copy(entrant: Entrant, frozen: Path, work: Path) -> Path:
    """Returns the folder to play an entrant from, so that its writes reach no later match."""
    if entrant.kind not in KINDS or not KINDS[entrant.kind].runs_users_code:
        return frozen
    copy = work / str(os.getpid()) / frozen.name
    if not copy.exists() or _stamps(copy) != _untouched.get(copy):
        shutil.rmtree(copy, ignore_errors=True)
        shutil.copytree(frozen, copy)
        _untouched[copy] = _stamps(copy)
    return copy


def refuse_missing_file(entrant: Entrant, failure: str) -> None:
    """A copy that lacks a file which the original has is not the entrant's fault."""
    original = Path(entrant.source)
    found = re.search(r"FileNotFoundError: .*: '(.+)'", failure)
    if found and original.is_file() and (original.parent / found[1]).is_file():
        raise EngineError(
            f"The frozen copy of {entrant.name} lacks {found[1]}, which it opens only late in a "
            "match. Put the script in a folder with its files, and enter that folder."
        )


def _stamps(folder: Path) -> set[tuple[Path, int, int]]:
    files = ((path, path.stat()) for path in walk(folder, hidden=True) if path.is_file())
    return {(path, about.st_size, about.st_mtime_ns) for path, about in files}


def _copy(
    source: AgentSource, rules: TournamentRules, folder: Path, check: Callable[[], None]
) -> None:
    if image := source.manifest.image:
        pinned = source.manifest.model_copy(update={"image": _image_id(image)})
        source = replace(source, manifest=pinned)
    if source.has_file:
        with open_game(rules.game) as game:
            setup = DryRunSetup(game, SeatLimits(rules.timeout, rules.start_timeout), check)
            copy, _ = verified_copy(source, folder, setup)
    else:
        copy = write_copy(source, folder, check)
    try:
        variables_of(copy)
    except AgentError as error:
        raise AgentError(f"{error} In a tournament, only the variable counts.") from error


def _image_id(image: str) -> str:
    """Pins the image by its id, since a tag can move to another image."""
    from kumite.agents.sandbox.container import inspect_image
    from kumite.system.containers.daemon import docker_client

    with closing(docker_client()) as client:
        return str(inspect_image(client, image)["Id"])
