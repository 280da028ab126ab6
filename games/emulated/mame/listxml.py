"""What MAME itself says of its arcade sets. Its answers are kept in the cache folder."""

import hashlib
import json
import re
import string
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree import ElementTree

from kumite.errors import KumiteError
from kumite.games.emulated.gamefiles.model import GameFile
from kumite.games.emulated.mame.program import ask_mame
from kumite.system import home
from kumite.system.files import write_whole
from kumite.system.progress import Progress, no_progress

_SETS_PER_CALL = 200
_INITIALS = string.digits + string.ascii_lowercase


class Driver(NamedTuple):
    title: str
    parent: str
    members: list[dict[str, Any]]  # with those of its BIOS and devices
    disks: list[str]
    screen: dict[str, Any]  # empty for a BIOS, a device, and a machine with no screen
    buttons: int
    cpu: str
    snapshots: bool


def program_stamp(program: Path) -> str:
    """Changes when MAME is moved or updated."""
    status = program.stat()
    text = f"{program} {status.st_size} {status.st_mtime_ns}"
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]


def _cache_path(program: Path, name: str) -> Path:
    return home.cache() / "mame" / program_stamp(program) / f"{name}.json"


def _cached(program: Path, name: str, ask: Callable[[], Any]) -> Any:
    path = _cache_path(program, name)
    with suppress(OSError, ValueError):
        return json.loads(path.read_bytes())
    answer = ask()
    with suppress(KumiteError):
        write_whole(path, json.dumps(answer), make_folder=True, durable=False)
    return answer


def set_names(program: Path) -> set[str]:
    def ask() -> list[str]:
        return re.findall(r'^(\w+) +"', ask_mame(program, "-listfull"), re.MULTILINE)

    return set(_cached(program, "all-names", ask))


def _crcs_by_set(program: Path, prefix: str) -> dict[str, list[str]]:
    def ask() -> dict[str, list[str]]:
        sets: dict[str, list[str]] = {}
        for line in ask_mame(program, "-listcrc", f"{prefix}*").splitlines():
            if match := re.match(r"([0-9a-f]{8}) [^\t]+\t(\w+)", line):
                sets.setdefault(match[2], []).append(match[1])
        return sets

    sets: dict[str, list[str]] = _cached(program, f"crcs-{prefix}", ask)
    return sets


def all_crcs(program: Path, progress: Progress = no_progress) -> dict[str, list[str]]:
    """Lists every set's chips. MAME takes some seconds for that, once."""
    sets: dict[str, list[str]] = {}
    for done, initial in enumerate(_INITIALS):
        progress("Reading MAME's list of arcade sets", done / len(_INITIALS))
        sets |= _crcs_by_set(program, initial)
    return sets


def name_in_mame(program: Path, file: GameFile, revision: str) -> str:
    """What this MAME calls a dump. Versions differ: 0.276 gave `soulclbr` to another revision."""
    family = next((member.parent for member in file.rom.members if member.parent), file.rom.name)
    sets, own = _crcs_by_set(program, family), {m.crc for m in file.revisions[revision]}
    return max((revision, *sets), key=lambda name: len(own.intersection(sets.get(name, ()))))


def describe(program: Path, name: str) -> Driver | None:
    """Returns nothing if MAME has no such set."""
    return describe_all(program, [name]).get(name)


def describe_all(
    program: Path, names: Iterable[str], progress: Progress = no_progress
) -> dict[str, Driver]:
    names = sorted(names)
    drivers = {}
    for start in range(0, len(names), _SETS_PER_CALL):
        progress("Asking MAME about arcade sets", start / len(names))
        batch = names[start : start + _SETS_PER_CALL]
        new = [name for name in batch if not _cache_path(program, name).exists()]
        machines = _machines(program, new)
        for name in batch:
            if stored := _cached(program, name, partial(_driver, program, name, machines)):
                drivers[name] = Driver(*stored)
    return drivers


def _machines(program: Path, names: list[str]) -> dict[str, ElementTree.Element]:
    text = ask_mame(program, "-listxml", *names) if names else ""
    listed = ElementTree.fromstring(text).findall("machine") if text else []
    return {machine.attrib["name"]: machine for machine in listed}


def _driver(program: Path, name: str, machines: dict[str, ElementTree.Element]) -> Driver | None:
    if name not in machines:  # MAME answers for none if it lacks one of the names
        machines = _machines(program, [name])
    if (machine := machines.get(name)) is None:
        return None
    cpu, driver = machine.find("chip[@type='cpu']"), machine.find("driver")
    tags = [chip.get("tag") for chip in machine.findall("chip")]
    return Driver(
        title=machine.findtext("description", name),
        parent=machine.get("cloneof", ""),
        members=_all_members(program, machine, machines),
        disks=[disk.attrib["name"] for disk in machine.findall("disk") if disk.get("sha1")],
        screen=_screen(machine),
        buttons=max((int(pad.get("buttons", 0)) for pad in machine.iter("control")), default=0),
        cpu=":maincpu" if cpu is None or "maincpu" in tags else f":{cpu.attrib['tag']}",
        snapshots=driver is not None and driver.get("savestate") == "supported",
    )


def _screen(machine: ElementTree.Element) -> dict[str, Any]:
    display = machine.find("display")
    if display is None or machine.get("isbios") == "yes" or machine.get("runnable") == "no":
        return {}
    width, height = (min(int(display.get(side, 640)), 2048) for side in ("width", "height"))
    rate = min(max(float(display.attrib["refresh"]), 20), 240)
    if display.get("rotate") in ("90", "270"):
        return {"width": height, "height": width, "aspect": 0.75, "frame_rate": rate}
    return {"width": width, "height": height, "frame_rate": rate}


def _all_members(
    program: Path, machine: ElementTree.Element, machines: dict[str, ElementTree.Element]
) -> list[dict[str, Any]]:
    parent, source = machine.get("cloneof", ""), machine.get("romof", "")
    above = _cached(program, parent, partial(_driver, program, parent, machines)) if parent else ()
    bios_of = {m["crc"]: m["bios"] for m in Driver(*above).members if "bios" in m} if above else {}
    members = {}
    for rom in _needed_roms(machine):
        origin: dict[str, str] = {}
        if rom.get("merge"):
            bios = bios_of.get(rom.get("crc")) if parent else source
            origin = {"bios": bios} if bios else {"parent": parent}
        members[rom.get("name")] = _member(rom, **origin)
    for device in (reference.attrib["name"] for reference in machine.findall("device_ref")):
        for rom in _needed_roms(machines[device]):
            members.setdefault(rom.get("name"), _member(rom, bios=device))
    return list(members.values())


def _needed_roms(machine: ElementTree.Element) -> list[ElementTree.Element]:
    """Only the default BIOS is needed, and a chip that was never dumped cannot be."""
    choices = machine.findall("biosset")
    default = next((bios for bios in choices if bios.get("default") == "yes"), None)
    chosen = default.get("name") if default is not None else choices and choices[0].get("name")
    return [
        rom
        for rom in machine.findall("rom")
        if rom.get("crc") and rom.get("bios") in (None, chosen) and rom.get("optional") != "yes"
    ]


def _member(rom: ElementTree.Element, **origin: str) -> dict[str, Any]:
    name = rom.attrib["name"].rpartition("/")[2]
    details = {"name": name, "size": int(rom.attrib["size"]), "crc": rom.get("crc")}
    return details | {"sha1": rom.get("sha1", "")} | origin
