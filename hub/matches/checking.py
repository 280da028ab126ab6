"""Unpacks an entry in a worker, and has it play a short match of each game in the sandbox."""

import os
import shutil
from contextlib import closing
from dataclasses import replace
from typing import NamedTuple

from kumite.agents.files.downloads import share_sources
from kumite.agents.files.folders import SOURCES
from kumite.agents.files.manifest import MANIFEST, write_manifest
from kumite.agents.files.source import source_at
from kumite.agents.library import package
from kumite.agents.sandbox.container import inspect_image
from kumite.agents.sandbox.transfer import forget_image
from kumite.agents.sandbox.wrapping import check_sandbox, wrap_sources
from kumite.errors import KumiteError
from kumite.hub.architecture import check_architecture, own_architecture
from kumite.hub.competition import Competition
from kumite.hub.messages import HubEntry
from kumite.hub.registry import HubFiles
from kumite.matches.agent_check import AgentCheck
from kumite.system.containers.daemon import docker_client
from kumite.system.progress import no_progress

_NOT_INSTALLED = (
    "Its requirements.txt was not installed. For other packages than Kumite's own, make an "
    "image of it (`kumite agent build`) and submit that."
)


class EntryCheck(NamedTuple):
    games: list[str]  # that it can play
    reason: str  # why there are none
    log: str


def check(files: HubFiles, competition: Competition, entry: HubEntry) -> EntryCheck | None:
    """Returns None if Docker has failed, which says nothing about the entry."""
    try:
        _unpack(files, competition, entry)
        verdict = _try_out(files, competition, entry)
    except KumiteError as error:
        verdict = EntryCheck([], str(error), str(error))
    if verdict.games != entry.games:
        try:
            check_sandbox()
        except KumiteError:
            return None
    reason, log = (_without_paths(text, files, entry) for text in verdict[1:])
    return EntryCheck(verdict.games, reason[:1000], log)


def clear_away(files: HubFiles, entry: HubEntry) -> None:
    shutil.rmtree(files.folder_of(entry.id), ignore_errors=True)
    files.package_of(entry.id).unlink(missing_ok=True)
    if entry.kind == "image":
        forget_image(files.image_of(entry.id))


def _unpack(files: HubFiles, competition: Competition, entry: HubEntry) -> None:
    folder = files.folder_of(entry.id)
    shutil.rmtree(folder, ignore_errors=True)  # of an attempt that was cut off
    target = folder if entry.kind == "image" else folder / SOURCES
    target.mkdir(parents=True)
    upload, most_bytes = files.package_of(entry.id), competition.unpacked_mb * 2**20
    table = package.unpack(upload, target, no_progress, most_bytes, files.image_of(entry.id))
    table |= {"name": entry.name, "owner": entry.owner}
    if entry.kind == "image":
        with closing(docker_client()) as client:
            found = inspect_image(client, table["image"]).get("Architecture", "")
        check_architecture(found, own_architecture())
        write_manifest(folder / MANIFEST, table)
        share_sources(source_at(folder))
    else:
        wrap_sources(folder, table)


def _try_out(files: HubFiles, competition: Competition, entry: HubEntry) -> EntryCheck:
    folder = files.folder_of(entry.id)
    games, problems, log = [], [], []
    for game in entry.games:
        agent_check = AgentCheck(str(folder), game)
        agent_check.runner.request = replace(
            agent_check.runner.request,
            timeout=competition.timeout,
            start_timeout=competition.start_timeout,
            thinking_time=competition.seconds_to_think,
        )
        found = agent_check.run()
        log += [f"Check on {game}", *found.printed]
        if found.problem:
            # An entrant who sent no image does not care how the container ended.
            cause = found.problem.split("Its last words: ", 1)[-1]
            problems.append(found.problem if entry.kind == "image" else cause)
            if found.problem not in found.printed:
                log.append(found.problem)
        else:
            games.append(game)
            log += [f"{heading}: {text}" for heading, text in found.facts() if heading != "Version"]
    if entry.kind != "image" and (folder / SOURCES / "requirements.txt").exists():
        log.append(_NOT_INSTALLED)
    return EntryCheck(games, "" if games else problems[0], "\n".join(log))


def _without_paths(text: str, files: HubFiles, entry: HubEntry) -> str:
    text = text.replace(str(files.package_of(entry.id)), "The entry")
    return text.replace(f"{files.folder}{os.sep}", "")
