"""`kumite doctor`."""

from collections.abc import Callable, Iterator
from typing import Literal, NamedTuple

import typer

from kumite.cli.options import JsonFlag
from kumite.cli.output import print_json, print_table
from kumite.errors import KumiteError


class HealthCheck(NamedTuple):
    name: str
    status: Literal["ok", "note", "problem"]  # a note is about something that is optional
    message: str


def doctor(as_json: JsonFlag = False) -> None:
    """Check this machine: the data folder, the window, emulators, Docker, ROMs and games."""
    findings: list[HealthCheck] = []
    for name, check in _CHECKS.items():
        try:
            findings += check()
        except KumiteError as error:
            findings.append(HealthCheck(name, "problem", str(error)))
    if as_json:
        print_json([finding._asdict() for finding in findings])
    else:
        print_table(("Check", "Status", "Details"), findings)
    raise typer.Exit(int(any(finding.status == "problem" for finding in findings)))


def _install() -> Iterator[HealthCheck]:
    import platform
    from importlib import metadata

    versions = f"{metadata.version('kumite')} on Python {platform.python_version()}"
    yield HealthCheck("Kumite", "ok", f"{versions}, {platform.platform()}")


def _data() -> Iterator[HealthCheck]:
    from kumite.matches.tournaments.director import clear_abandoned_matches
    from kumite.replays.store import Store
    from kumite.system.home import home

    with Store() as store:
        clear_abandoned_matches(store)
    yield HealthCheck("Data", "ok", str(home()))


def _window() -> Iterator[HealthCheck]:
    from kumite.gui.launch import check_system

    try:
        check_system()
    except KumiteError as error:
        yield HealthCheck("Window", "note", str(error))
    else:
        yield HealthCheck("Window", "ok", "Qt and a display are there.")


def _mame() -> Iterator[HealthCheck]:
    from kumite.games.emulated.mame.program import find_mame, mame_version
    from kumite.games.emulated.roms.settings import load_settings

    setting = load_settings().mame
    try:
        program = find_mame(setting)
    except KumiteError as error:
        yield HealthCheck("MAME", "note", str(error))
    else:
        yield HealthCheck("MAME", "ok", f"{mame_version(program)} at {program}")


def _docker() -> Iterator[HealthCheck]:
    from kumite.system.containers.state import image_state

    try:
        state = image_state()
    except KumiteError as error:
        yield HealthCheck("Docker", "note", str(error))
        return
    yield HealthCheck("Docker", "ok", state.docker)
    is_ready = state.built and not state.is_outdated
    fix = "" if is_ready else " Run `kumite engine build`."
    yield HealthCheck("Engine image", "ok" if is_ready else "note", state.image + fix)
    yield from _sandbox_and_builds()


def _sandbox_and_builds() -> Iterator[HealthCheck]:
    from contextlib import closing

    from kumite.agents.sandbox.container import check_limits_hold
    from kumite.system.containers import buildkit, daemon, images

    with closing(daemon.docker_client()) as client:
        platform = images.own_platform(client)
        checks: list[tuple[str, str, Callable[[], None]]] = [
            ("Sandbox", "Its limits hold.", lambda: check_limits_hold(client)),
            ("Docker's logins", "They can be read.", daemon.check_credentials),
        ]
        if not daemon.is_podman(client):
            checks.append(("BuildKit", "Any Dockerfile can be built.", buildkit.check_buildkit))
        for name, if_well, check in checks:
            try:
                check()
            except KumiteError as error:
                yield HealthCheck(name, "note", str(error))
            else:
                yield HealthCheck(name, "ok", if_well)
    if platform != "linux/amd64":
        yield HealthCheck(
            "Images",
            "note",
            f"They are built for {platform}. For a hub on Intel or AMD, give `kumite agent build` "
            "the option `--platform linux/amd64`.",
        )


def _libraries() -> Iterator[HealthCheck]:
    from kumite.system.gpu import unused_gpu_warning
    from kumite.system.requirements import unmet_requirements

    yield from (HealthCheck("Libraries", "problem", text) for text in unmet_requirements())
    if warning := unused_gpu_warning():
        yield HealthCheck("GPU", "note", warning)


def _games() -> Iterator[HealthCheck]:
    from kumite.games.emulated.library import scan_library
    from kumite.games.emulated.opening import launch

    library = scan_library()
    yield HealthCheck("ROM folders", "ok", ", ".join(map(str, library.folders)))
    yield from (HealthCheck("ROM folders", "note", text) for text in library.folder_problems)
    yield from (HealthCheck(name, "problem", str(error)) for name, error in library.broken.items())
    for game in (game for game in library.games if game.rom.state != "missing"):
        try:
            machine = launch(game)
            machine.close()
        except KumiteError as error:
            yield HealthCheck(game.file.id, "problem", str(error))
        else:
            yield HealthCheck(
                game.file.id, "ok", f"Starts on {machine.version}. Map: {game.map_status}."
            )
    if library.found:
        yield HealthCheck("Other ROMs", "ok", f"{len(library.found):,}. See `kumite roms list`.")
    if missing := [game.file.id for game in library.games if game.rom.state == "missing"]:
        yield HealthCheck("No ROM", "note", f"{', '.join(missing)}. See `kumite roms add`.")


def _plugins() -> Iterator[HealthCheck]:
    from kumite.engine.registry import plugin_problems

    yield from (HealthCheck("Plug-in", "problem", text) for text in plugin_problems())


_CHECKS: dict[str, Callable[[], Iterator[HealthCheck]]] = {
    "Kumite": _install,
    "Libraries": _libraries,
    "Data": _data,
    "Window": _window,
    "MAME": _mame,
    "Docker": _docker,
    "Games": _games,
    "Plug-in": _plugins,
}
