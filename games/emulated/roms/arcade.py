"""Knows arcade sets from MAME's own list: by their names, or else by their chips."""

import re
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any, NamedTuple

from kumite.engine.pad import MOST_BUTTONS_BESIDE_SWITCHES
from kumite.engine.registry import user_games_folder
from kumite.games.emulated.gamefiles.catalog import from_table
from kumite.games.emulated.mame import listxml
from kumite.games.emulated.mame.listxml import Driver
from kumite.games.emulated.roms.diagnosis import diagnose
from kumite.games.emulated.roms.findings import Findings
from kumite.games.emulated.roms.inspection import FileInspection, base_name, set_name
from kumite.system.progress import Progress


class ArcadeSet(NamedTuple):
    name: str  # in MAME
    title: str
    paths: list[str]  # its archive, or the chips of an unzipped one
    crcs: list[str]  # of its own chips, as they were found
    problem: str = ""
    is_game: bool = True  # and not a BIOS or a device


def find_sets(findings: Findings, program: Path | None, progress: Progress) -> list[ArcadeSet]:
    """Without MAME, an archive that looks like a set is listed by its name."""
    groups = _groups(findings)
    if program is None:
        archives = (files[0] for files in groups.values() if files[0].is_archive)
        likely = (file for file in archives if _looks_like_chips([file]))
        return [ArcadeSet(set_name(f.path), set_name(f.path), [f.path], []) for f in likely]
    known = listxml.set_names(program) if groups else set()
    names = {path: set_name(path) for path in groups if set_name(path) in known}
    drivers = listxml.describe_all(program, set(names.values()), progress)
    names = {
        path: name
        for path, name in names.items()
        if name in drivers and _is_its_set(groups[path], drivers[name])
    }
    unnamed = {
        path: files
        for path, files in groups.items()
        if path not in names and files[0].is_archive and _looks_like_chips(files)
    }
    if unnamed:
        names |= _names_by_chips(unnamed, listxml.all_crcs(program, progress))
        drivers |= listxml.describe_all(program, {*names.values()} - {*drivers}, progress)
    return [
        _judged(name, drivers[name], groups[path], findings)
        for path, name in sorted(names.items())
        if name in drivers
    ]


def set_table(name: str, driver: Driver, files: list[FileInspection]) -> dict[str, Any]:
    """Gives the tables of a game file with no map."""
    numbers = list(range(1, min(driver.buttons, MOST_BUTTONS_BESIDE_SWITCHES) + 1))
    mame: dict[str, Any] = {"buttons": numbers, "snapshots": driver.snapshots}
    set_id = re.sub(r"[^a-z0-9]+", "_", name) or "set"
    return {
        "title": driver.title,
        "buttons": [f"B{number}" for number in numbers],
        "screen": driver.screen,
        "mame": mame if driver.cpu == ":maincpu" else mame | {"cpu": driver.cpu},
        "start": {"versus": []},
        "rom": {"name": set_id, "members": _members_at_hand(driver, files)},
    }


def unknown_driver(title: str, files: list[FileInspection]) -> Driver:
    """Lets a set be listed while there is no MAME to describe it."""
    members = [
        {"name": file.name_of(piece), "size": piece.size, "crc": piece.crc}
        for file in files
        for piece in file.pieces
        if piece.size and not piece.header
    ]
    screen = {"width": 320, "height": 240, "frame_rate": 60}
    return Driver(title, "", members, [], screen, 0, ":maincpu", False)


def _groups(findings: Findings) -> dict[str, list[FileInspection]]:
    """Each archive is a group, and so are the loose files of each folder."""
    groups = defaultdict(list)
    for file in findings.files:
        if file.is_archive or file.problem:
            if file.problem or not all(piece.cartridge or piece.header for piece in file.pieces):
                groups[file.path].append(file)
        elif not any(piece.cartridge for piece in file.pieces):
            groups[str(Path(file.path).parent)].append(file)
    return groups


def _looks_like_chips(files: list[FileInspection]) -> bool:
    pieces = [piece for file in files for piece in file.pieces if not piece.header]
    chips = [piece for piece in pieces if piece.size.bit_count() == 1 and not piece.cartridge]
    return len(chips) >= max(2, len(pieces) / 2) and not files[0].problem


def _members_at_hand(driver: Driver, files: list[FileInspection]) -> list[dict[str, Any]]:
    """MAME runs a hack too: a chip of the right name and size stands in for the listed one."""
    pieces = {(file.name_of(p).lower(), p.size): p.crc for file in files for p in file.pieces}
    crcs = set(pieces.values())
    members = []
    for member in driver.members:
        other = pieces.get((member["name"].lower(), member["size"]))
        is_changed = other and member["crc"] not in crcs
        members.append(member | {"crc": other, "sha1": ""} if is_changed else member)
    return members


def _own_crcs(driver: Driver, files: list[FileInspection]) -> list[str]:
    found = {piece.crc for file in files for piece in file.pieces}
    own = (member for member in _members_at_hand(driver, files) if "bios" not in member)
    return sorted({member["crc"] for member in own} & found)


def _is_its_set(files: list[FileInspection], driver: Driver) -> bool:
    """A name alone is not enough: `pacman.zip` may hold a cartridge, or a manual."""
    return bool(files[0].problem or _own_crcs(driver, files))


def _names_by_chips(
    groups: dict[str, list[FileInspection]], crcs_by_set: dict[str, list[str]]
) -> dict[str, str]:
    """Each gets the set that has most of its chips, and of those the one with the fewest others."""
    sets_by_crc = defaultdict(list)
    for name, crcs in crcs_by_set.items():
        for crc in set(crcs):
            sets_by_crc[crc].append(name)
    names = {}
    for path, [file] in groups.items():
        crcs_found = {piece.crc for piece in file.pieces}
        votes = Counter(name for crc in crcs_found for name in sets_by_crc.get(crc, ()))
        ranks = {name: (count, -len(crcs_by_set[name])) for name, count in votes.items()}
        best = max(ranks, key=ranks.__getitem__, default="")
        if 2 * votes[best] >= len(crcs_found):
            names[path] = best
    return names


def _judged(
    name: str, driver: Driver, files: list[FileInspection], findings: Findings
) -> ArcadeSet:
    found = ArcadeSet(name, driver.title, [file.path for file in files], _own_crcs(driver, files))
    if not (driver.screen and driver.members):
        return found._replace(is_game=False)
    table = set_table(name, driver, files)
    if files[0].problem:
        return found._replace(problem=f"{base_name(files[0].path)} {files[0].problem}.")
    if not all(findings.has((m["size"], m["crc"])) for m in table["rom"]["members"]):
        game = from_table(user_games_folder() / "arcade.toml", table)
        return found._replace(problem=diagnose(game, findings).message)
    beside = Path(files[0].path).parent
    for disk in driver.disks:
        if not any((beside / each / f"{disk}.chd").is_file() for each in (name, driver.parent, "")):
            problem = f"It also needs the disk image {disk}.chd. Put that in {beside / name}."
            return found._replace(problem=problem)
    return found
