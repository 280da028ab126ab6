"""Keeps the rules of every game that is opened, so that its replays outlive a changed file."""

import hashlib
import json
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from kumite.engine.registry import user_games_folder
from kumite.engine.spec import GameSpec
from kumite.errors import KumiteError
from kumite.games.emulated.gamefiles.catalog import from_table
from kumite.games.emulated.gamefiles.model import GameFile
from kumite.system.files import write_whole

_FORMAT = 1


def keep_version(file: GameFile, spec: GameSpec, rom: str) -> GameFile:
    """Returns the file with its start states at their kept copies, which no later save changes.

    With a read-only home folder or a missing state, nothing is kept and the file stays as it is.
    """
    with suppress(OSError, ValueError, KumiteError):
        own = {name: file.state_path(name) for name in file.start.states.values()}
        kept = {
            "format": _FORMAT,
            "id": file.id,
            "table": file.as_table(),
            "states": _keep_states(own),
            "retro_states": {kind: _keep_states(each) for kind, each in file.retro_states.items()},
        }
        for version in filter(None, (spec.version, spec.former_version)):
            path = _path(version, spec, rom)
            if _read(path) is None:
                write_whole(path, json.dumps(kept), make_folder=True)
        return _with_states(file, kept)
    return file


def kept_version(spec: GameSpec, rom: str) -> GameFile | None:
    """Returns the file that gave this spec on this ROM, if it was ever opened here."""
    return _read(_path(spec.version, spec, rom))


def _folder() -> Path:
    return user_games_folder() / "versions"


def _path(version: str, spec: GameSpec, rom: str) -> Path:
    """A version leaves out the order of the fields and the screen, on which a replay depends."""
    names = [field.name for field in spec.fields]
    key = json.dumps([version, rom, names, spec.width, spec.height, float(spec.frame_rate)])
    return _folder() / f"{hashlib.sha256(key.encode()).hexdigest()[:24]}.json"


def _keep_states(states: Mapping[str, Path]) -> dict[str, str]:
    """Each copy is named after its content, so that versions share it."""
    digests = {}
    for name, path in states.items():
        data = path.read_bytes()
        digests[name] = hashlib.sha256(data).hexdigest()[:24]
        copy = _folder() / f"{digests[name]}.state"
        if not copy.is_file() or copy.stat().st_size != len(data):
            write_whole(copy, data, make_folder=True)
    return digests


def _with_states(file: GameFile, kept: Mapping[str, Any]) -> GameFile:
    def copies(digests: Mapping[str, str]) -> dict[str, Path]:
        return {name: _folder() / f"{digest}.state" for name, digest in digests.items()}

    retro = {kind: copies(digests) for kind, digests in kept["retro_states"].items()}
    return file.model_copy(update={"kept_states": copies(kept["states"]), "retro_states": retro})


def _read(path: Path) -> GameFile | None:
    with suppress(OSError, ValueError, TypeError, LookupError, AttributeError, KumiteError):
        kept = json.loads(path.read_bytes())
        if kept["format"] == _FORMAT:
            file = from_table(user_games_folder() / f"{kept['id']}.toml", kept["table"])
            return _with_states(file, kept)
    return None
