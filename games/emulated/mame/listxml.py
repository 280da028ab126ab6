"""What MAME itself says of an arcade set, as the tables of a game file."""

import re
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree import ElementTree

from kumite.games.emulated.gamefiles.model import GameFile
from kumite.games.emulated.mame.program import ask_mame


class Driver(NamedTuple):
    title: str
    parent: str
    members: list[dict[str, Any]]  # with those of its BIOS and devices
    screen: dict[str, Any]
    buttons: int
    snapshots: bool


@cache
def _crcs_by_set(program: Path, family: str) -> dict[str, set[str]]:
    sets: dict[str, set[str]] = {}
    for line in ask_mame(program, "-listcrc", f"{family}*").splitlines():
        if match := re.match(r"([0-9a-f]{8}) [^\t]+\t(\w+)", line):
            sets.setdefault(match[2], set()).add(match[1])
    return sets


def name_in_mame(program: Path, file: GameFile, revision: str) -> str:
    """What this MAME calls a dump. Versions differ: 0.276 gave `soulclbr` to another revision."""
    family = next((member.parent for member in file.rom.members if member.parent), file.rom.name)
    sets, own = _crcs_by_set(program, family), {m.crc for m in file.revisions[revision]}
    return max((revision, *sets), key=lambda name: len(own & sets.get(name, set())))


def _members(machine: ElementTree.Element) -> list[ElementTree.Element]:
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
    details = {"name": rom.get("name"), "size": int(rom.attrib["size"]), "crc": rom.get("crc")}
    return details | {"sha1": rom.get("sha1", "")} | origin


def describe(program: Path, name: str) -> Driver | None:
    """Nothing if MAME has no such set."""
    text = ask_mame(program, "-listxml", name)
    listed = ElementTree.fromstring(text).findall("machine") if text else []
    machines = {machine.get("name"): machine for machine in listed}
    machine = machines.get(name)
    display = machine.find("display") if machine is not None else None
    if machine is None or display is None:
        return None
    parent, source = machine.get("cloneof", ""), machine.get("romof", "")
    above = describe(program, parent) if parent else None
    bios_of = {m["crc"]: m["bios"] for m in above.members if "bios" in m} if above else {}
    members = {}
    for rom in _members(machine):
        origin: dict[str, str] = {}
        if rom.get("merge"):
            bios = bios_of.get(rom.get("crc")) if parent else source
            origin = {"bios": bios} if bios else {"parent": parent}
        members[rom.get("name")] = _member(rom, **origin)
    for reference in machine.findall("device_ref"):
        for rom in _members(machines[reference.get("name")]):
            members.setdefault(rom.get("name"), _member(rom, bios=reference.attrib["name"]))
    width, height = int(display.get("width", 640)), int(display.get("height", 480))
    upright = display.get("rotate") in ("90", "270")
    screen = {"width": height, "height": width, "aspect": 0.75} if upright else {}
    screen = {"width": width, "height": height, **screen}
    driver = machine.find("driver")
    return Driver(
        title=machine.findtext("description", name),
        parent=parent,
        members=list(members.values()),
        screen=screen | {"frame_rate": float(display.attrib["refresh"])},
        buttons=max((int(pad.get("buttons", 0)) for pad in machine.iter("control")), default=0),
        snapshots=driver is not None and driver.get("savestate") == "supported",
    )
