"""Reads start states: Kumite's own snapshots, and stable-retro's."""

import gzip
import zlib
from dataclasses import asdict

from kumite.engine.spec import Emulation
from kumite.errors import EngineError, UsageError
from kumite.games.emulated.gamefiles.model import GameFile
from kumite.games.emulated.machine import Machine
from kumite.games.emulated.snapshot import MachineSnapshot, unpack

_LARGEST_STATE = 2**27


def read_start_state(file: GameFile, name: str, emulation: Emulation) -> MachineSnapshot:
    fix = "Save it again, or map the game anew."
    try:
        snapshot = unpack(file.state_path(name).read_bytes())
    except (OSError, UsageError) as error:
        path = file.path.parent / name
        raise EngineError(f"{file.path}: start.states: {path} cannot be read. {fix}") from error
    if snapshot.header.get("emulation") != asdict(emulation):
        raise EngineError(
            f"{file.path}: start.states: {name} was not saved with this ROM on "
            f"{emulation.version}. {fix}"
        )
    return snapshot


def load_retro_state(machine: Machine, file: GameFile, path: str, name: str) -> None:
    """Such a state is a core's own snapshot, gzipped."""
    what = f"stable-retro's state {name} of {file.title}"
    fix = "Choose another start, such as Power-on"
    try:
        with gzip.open(file.retro_states[path][name]) as stream:
            snapshot = stream.read(_LARGEST_STATE)
    except (OSError, EOFError, zlib.error) as error:
        raise EngineError(f"{what} cannot be unpacked ({error}). {fix}.") from error
    try:
        machine.load(snapshot)
    except EngineError as error:
        raise EngineError(
            f"{machine.version} cannot load {what}, which may be from another core or version. "
            f"{fix}, and save a start of your own."
        ) from error
