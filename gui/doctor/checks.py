"""Finds what is wrong with this machine, and says how to put it right.

Each check imports what it needs itself, so that a broken library fails that check alone.
"""

import platform
import sys
from collections.abc import Callable, Iterator
from contextlib import closing
from importlib import import_module, metadata
from typing import Literal, NamedTuple

from kumite.errors import KumiteError
from kumite.system.processes import is_frozen
from kumite.system.progress import Progress, no_progress
from kumite.system.words import counted

# Libraries with compiled code, which can be installed and still not load, by their packages.
_COMPILED = {
    "numpy": "numpy",
    "numba": "numba",
    "cv2": "opencv-python-headless",
    "av": "av",
    "onnxruntime": "onnxruntime",
    "grpc": "grpcio",
    "google.protobuf.descriptor": "protobuf",
}


class HealthCheck(NamedTuple):
    name: str
    status: Literal["ok", "note", "problem"]  # a note is about something that is optional
    message: str


def run_checks(progress: Progress = no_progress) -> list[HealthCheck]:
    findings: list[HealthCheck] = []
    for done, (name, check) in enumerate(_CHECKS.items()):
        progress(f"Checking: {name}", done / len(_CHECKS))
        try:
            findings += check()
        except KumiteError as error:
            findings.append(HealthCheck(name, "problem", str(error)))
        except Exception as error:
            text = f"The check itself failed, with {type(error).__name__}: {error}"
            findings.append(HealthCheck(name, "problem", text))
    return findings


def _optional(name: str, check: Callable[[], object], if_well: str) -> HealthCheck:
    try:
        check()
    except KumiteError as error:
        return HealthCheck(name, "note", str(error))
    return HealthCheck(name, "ok", if_well)


def _install() -> Iterator[HealthCheck]:
    from kumite.system.requirements import unsupported_python

    kind = "installed app" if is_frozen() else "Python package"
    versions = f"{metadata.version('kumite')} ({kind}) on Python {platform.python_version()}"
    yield HealthCheck("Kumite", "ok", f"{versions}, {platform.platform()}")
    if problem := unsupported_python():
        yield HealthCheck("Python", "problem", problem)


def _libraries() -> Iterator[HealthCheck]:
    from kumite.system.requirements import unmet_requirements

    problems = unmet_requirements()
    problems += filter(None, (_fails_to_load(*each) for each in _COMPILED.items()))
    yield from (HealthCheck("Libraries", "problem", text) for text in problems)
    if not problems:
        yield HealthCheck("Libraries", "ok", "They load, and their versions are supported.")


def _fails_to_load(module: str, package: str) -> str:
    try:
        import_module(module)
    except Exception as error:
        fix = f"Run `pip install --force-reinstall --no-deps {package}`."
        if is_frozen():
            fix = "Install Kumite again."
        elif sys.platform == "win32":
            fix += " If a DLL is missing, install Microsoft's Visual C++ Redistributable."
        return f"{package} does not load ({error}). {fix}"
    return ""


def _training() -> Iterator[HealthCheck]:
    from kumite.system.gpu import unused_gpu_warning

    if warning := unused_gpu_warning():
        yield HealthCheck("GPU", "note", warning)
    if (platform.system(), platform.machine()) == ("Darwin", "x86_64"):
        text = (
            "PyTorch has no build for an Intel Mac, so training on pictures cannot run here. "
            "If this Mac has Apple silicon, install a Python for arm64."
        )
        yield HealthCheck("Training", "note", text)


def _certificates() -> Iterator[HealthCheck]:
    from kumite.system.http import check_certificates

    yield HealthCheck("Certificates", "ok", f"HTTPS trusts those in {check_certificates()}.")


def _data() -> Iterator[HealthCheck]:
    from kumite.matches.tournaments.director import clear_abandoned_matches
    from kumite.replays.store import Store
    from kumite.system.home import home

    with Store() as store:
        clear_abandoned_matches(store)
    yield HealthCheck("Data", "ok", str(home()))


def _window() -> Iterator[HealthCheck]:
    from kumite.gui.display import check_system

    try:
        display = check_system()
    except KumiteError as error:
        yield HealthCheck("Window", "note", str(error))
        return
    if problem := _fails_to_load("PySide6.QtWidgets", "pyside6-essentials"):
        yield HealthCheck("Window", "note", problem)
    elif display.passed_over:
        text = f"It falls back to {display.name}. {display.passed_over}"
        yield HealthCheck("Window", "note", text)
    else:
        yield HealthCheck("Window", "ok", f"Qt loads, and opens it on {display.name}.")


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
    from kumite.agents.sandbox.container import check_limits_hold
    from kumite.system.containers import buildkit, daemon, images
    from kumite.system.containers.state import image_state

    try:
        state = image_state()
    except KumiteError as error:
        yield HealthCheck("Docker", "note", str(error))
        return
    yield HealthCheck("Docker", "ok", state.docker)
    if state.built and not state.is_outdated:
        yield HealthCheck("Engine image", "ok", state.image)
    else:
        fix = "Press Build image under Containers on the Agents page (`kumite engine build`)."
        yield HealthCheck("Engine image", "note", f"{state.image} {fix}")
    with closing(daemon.docker_client()) as client:
        if mismatch := images.base_image_mismatch(client):
            yield HealthCheck("Base image", "note", mismatch)
        limits = "Memory, processes and CPU can be limited."
        yield _optional("Sandbox", lambda: check_limits_hold(client), limits)
        yield _optional("Docker's logins", daemon.check_credentials, "They can be read.")
        if not daemon.is_podman(client):
            yield _optional("BuildKit", buildkit.check_buildkit, "Any Dockerfile can be built.")
        if (own := images.own_platform(client)) != "linux/amd64":
            text = (
                f"They are built for {own}. For a hub on Intel or AMD, give `kumite agent build` "
                "the option `--platform linux/amd64`."
            )
            yield HealthCheck("Images", "note", text)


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
        found = counted(len(library.found), "ROM")
        yield HealthCheck("Other ROMs", "ok", f"The Games page lists {found} (`kumite roms list`).")
    if missing := sum(game.rom.state == "missing" for game in library.games):
        fix = "Add the ROMs that you own on the Games page (`kumite roms add`)."
        yield HealthCheck("No ROM", "note", f"None was found for {counted(missing, 'game')}. {fix}")


def _plugins() -> Iterator[HealthCheck]:
    from kumite.engine.registry import plugin_problems

    yield from (HealthCheck("Plug-in", "problem", text) for text in plugin_problems())


_CHECKS: dict[str, Callable[[], Iterator[HealthCheck]]] = {
    "Kumite": _install,
    "Libraries": _libraries,
    "Training": _training,
    "Certificates": _certificates,
    "Data": _data,
    "Window": _window,
    "MAME": _mame,
    "Docker": _docker,
    "Games": _games,
    "Plug-in": _plugins,
}
