"""Start states: Kumite's own snapshots, and stable-retro's."""

import gzip
import zlib
from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from kumite.engine.registry import user_games_folder
from kumite.engine.spec import Emulation
from kumite.errors import EngineError, UsageError
from kumite.games.emulated.gamefiles.editing import change_game
from kumite.games.emulated.gamefiles.model import GameFile
from kumite.games.emulated.machine import Machine, Press
from kumite.games.emulated.snapshot import MachineSnapshot, unpack
from kumite.system.files import write_whole

_LARGEST_STATE = 2**27
_LONGEST_STEP = 100_000


def read_start_state(file: GameFile, name: str, emulation: Emulation) -> MachineSnapshot:
    fix = 'Save it again with "Start matches from here", or map the game anew.'
    try:
        snapshot = unpack(file.state_path(name).read_bytes())
    except (OSError, UsageError) as error:
        path = file.path.parent / name
        raise EngineError(f"{file.path}: start.states: {path} cannot be read. {fix}") from error
    if snapshot.header.get("emulation") != asdict(emulation):
        raise EngineError(
            f"{file.path}: start.states: {name} was not saved with this ROM on "
            f"{emulation.version}. Choose the emulator that it was saved on, save the start "
            f"again, or remove your game file on the Games page "
            f"(`kumite roms remove {file.id}`)."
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


def write_state(file: GameFile, path: str, snapshot: bytes, emulation: Emulation) -> str:
    """Returns its name, which follows its content, so it replaces no state that is still used."""
    state = MachineSnapshot({"emulation": asdict(emulation)}, b"", snapshot)
    name = f"{file.id}-{path}-{zlib.crc32(snapshot):08x}.state"
    write_whole(user_games_folder() / name, state.packed(), make_folder=True)
    return name


def write_start(file: GameFile, path: str, machine: Machine, emulation: Emulation) -> None:
    """Makes the machine's present moment the start of the `versus`, `p1` or `p2` matches."""
    if machine.presses is None:
        name = write_state(file, path, machine.save(), emulation)
        change_game(file, {"start": {"states": {**file.start.states, path: name}}})
        return
    # A board without snapshots gets there by the same presses. They include its boot, which the
    # other ways into a fight must therefore take over.
    start = file.start.model_dump(mode="json", exclude_unset=True)
    others = {
        other: start.get("boot", []) + start[other]
        for other in ("versus", "p1", "p2")
        if start.get(other) is not None
    }
    steps = [step for press in machine.presses for step in _steps(press, machine.bits)]
    change_game(file, {"start": {"boot": [], **others, path: steps}})


def _steps(press: Press, bits: dict[str, int]) -> Iterator[dict[str, Any]]:
    held = "+".join(name for name, bit in bits.items() if press.mask & bit)
    writes = [{"address": hex(address), "value": value} for address, value in press.writes]
    for done in range(0, press.frames, _LONGEST_STEP):
        frames = min(press.frames - done, _LONGEST_STEP)
        step: dict[str, Any] = {"press": held, "hold": frames} if held else {"wait": frames}
        yield step | {"write": writes} if writes else step
