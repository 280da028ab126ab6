"""The ids of the games that have no game file. Once given, an id stays with its ROM."""

import json
import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from itertools import count
from pathlib import Path

from kumite.engine.registry import game_ids, user_games_folder, variant_files
from kumite.errors import KumiteError
from kumite.games.emulated.gamefiles.catalog import game_paths
from kumite.system.files import write_whole

_FORMAT = 1
_LONGEST_ID = 40


def _path() -> Path:
    return user_games_folder() / "rom-ids.json"


def known_ids() -> dict[str, str]:
    """By a cartridge's SHA-1, or by `mame:` and the name of a set."""
    with suppress(OSError, ValueError, TypeError, KeyError):
        return dict(json.loads(_path().read_bytes())["ids"])
    return {}


def ids_for(roms: Iterable[tuple[str, str, str]]) -> dict[str, str]:
    """Takes each ROM's key, its name, and a word that tells it from another system's namesake."""
    ids, with_files = known_ids(), {*game_paths(), *variant_files()}
    new = [rom for rom in roms if rom[0] not in ids or ids[rom[0]] in with_files]
    if not new:
        return ids
    taken = {*game_ids(), *ids.values()}
    numbers: dict[str, count[int]] = {}
    for key, name, system in new:
        game_id = stem = _slug(name) or system
        if game_id in taken:
            game_id = stem = f"{stem}_{system}"
        while game_id in taken:
            game_id = f"{stem}_{next(numbers.setdefault(stem, count(2)))}"
        ids[key] = game_id
        taken.add(game_id)
    with suppress(KumiteError):  # with a read-only home, the same files get the same ids again
        write_whole(
            _path(), json.dumps({"format": _FORMAT, "ids": ids}, indent=0), make_folder=True
        )
    return ids


def _slug(title: str) -> str:
    """Leaves out the region and the revision, which stand in brackets."""
    plain = unicodedata.normalize("NFKD", re.split(r" [(\[~]| - ", title)[0].lower())
    words = re.findall(r"[a-z0-9]+", plain.encode("ascii", "ignore").decode().replace("'", ""))
    return "_".join(words)[:_LONGEST_ID].strip("_")
