"""Says of one game whether the files at hand can run it, and if not, what is wrong."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, TypeAlias

from kumite.games.emulated.gamefiles.model import GameFile
from kumite.games.emulated.gamefiles.tables import Member
from kumite.games.emulated.roms.findings import Findings
from kumite.games.emulated.roms.inspection import FileInspection, Piece, base_name, set_name

Source: TypeAlias = tuple[FileInspection, Piece]
_MOST_NAMED = 8


@dataclass(frozen=True)
class RomStatus:
    state: Literal["ready", "missing", "faulty"]
    message: str
    revision: str = ""
    sources: dict[Member, Source] = field(default_factory=dict)

    @property
    def ready(self) -> bool:
        return self.state == "ready"

    @property
    def paths(self) -> list[Path]:
        return sorted({Path(finding.path) for finding, _ in self.sources.values()})

    @property
    def identity(self) -> str:
        """The same for the same dump, however it is packed."""
        hashes = sorted(member.sha1 or member.crc for member in self.sources)
        return hashes[0] if len(hashes) == 1 else hashlib.sha1("".join(hashes).encode()).hexdigest()


def concerns(game: GameFile, finding: FileInspection) -> int:
    """How strongly a file looks like part of the game, leaving its BIOS aside."""
    own = {m.key for dump in game.revisions.values() for m in dump if not m.bios}
    names = {game.id, *game.revisions, *(m.parent for m in game.rom.members if m.parent)}
    cartridge = game.rom.members[0].name.lower() if len(game.rom.members) == 1 else ""
    piece_names = [finding.name_of(piece).lower() for piece in finding.pieces]
    named = set_name(finding.path) in names or cartridge in piece_names
    return 2 * sum(not own.isdisjoint(piece.keys) for piece in finding.pieces) + named


def diagnose(game: GameFile, scanned: Findings, only: str = "") -> RomStatus:
    """Takes the first revision that is whole, or judges `only` that one."""
    findings = scanned.about(game)
    related = [finding for finding in findings if concerns(game, finding)]
    if not related:
        kind = "the set" if len(game.rom.members) > 1 else "the cartridge"
        name = f"{game.rom.name}.zip" if len(game.rom.members) > 1 else game.rom.members[0].name
        return RomStatus(
            "missing",
            f"No ROM folder holds {kind} {name}. Add your ROMs' folder on the Games page "
            "(`kumite roms add DIR`).",
        )
    pool = {
        key: (finding, piece)
        for finding in reversed([*related, *findings])
        if not finding.problem
        for piece in finding.pieces
        for key in piece.keys
    }
    found = {
        name: {m: pool[m.key] for m in members if m.key in pool}
        for name, members in game.revisions.items()
    }
    names = [only] if only else list(found)
    for name in names:
        sources = found[name]
        if sources.keys() == set(game.revisions[name]) and not _unusable(game, name):
            if fault := _cartridge_fault(sources):
                return RomStatus("faulty", fault, name)
            return RomStatus("ready", _acceptance(game, name, sources), name, sources)
    first = game.rom.name
    # Revisions share most chips. The telling ones are those that the first does not have.
    shared = {member.key for member in game.revisions[first]}
    name = max(names, key=lambda name: sum(m.key not in shared for m in found[name]))
    return RomStatus("faulty", " ".join(_faults(game, name, found[name], related, findings)), name)


def _cartridge_fault(sources: dict[Member, Source]) -> str:
    for member, (finding, piece) in sources.items():
        if not member.crc and piece.cartridge and piece.cartridge.problem:
            return f"{finding.name_of(piece)} {piece.cartridge.problem}."
    return ""


def _unusable(game: GameFile, name: str) -> str:
    return game.rom.revisions[name].unusable if name in game.rom.revisions else ""


def _listed(names: Iterable[str]) -> str:
    names = list(dict.fromkeys(names))
    more = f" and {len(names) - _MOST_NAMED} more" if len(names) > _MOST_NAMED else ""
    return ", ".join(names[:_MOST_NAMED]) + more


def _place(source: Source, loose_set: bool) -> str:
    finding, piece = source
    if loose_set and not piece.inside:
        return f"the unzipped folder {Path(finding.path).parent.name}"
    nested = f"{base_name(piece.inside[0])} inside " if len(piece.inside) > 1 else ""
    return nested + base_name(finding.path)


def _places(game: GameFile, sources: Iterable[Source]) -> str:
    return _listed(_place(source, len(game.rom.members) > 1) for source in sources)


def _acceptance(game: GameFile, name: str, sources: dict[Member, Source]) -> str:
    notes = [f"Found in {_places(game, sources.values())}."]
    own = [source for member, source in sources.items() if not member.bios]
    if header := max(piece.header for _, piece in sources.values()):
        notes.append(f"Its copier header of {header} bytes is skipped.")
    if name != game.rom.name:
        notes.append(
            f"It is another revision, {game.revision_title(name)} ({name}). The game file was "
            f"written for {game.revision_title(game.rom.name)}, so its map may not fit."
        )
    if game.rom.diambra_sha256 in {finding.sha256 for finding, _ in own} - {""}:
        notes.append("It is the very zip that DIAMBRA expects.")
    elif game.rom.diambra_sha256 and all(finding.sha256 for finding, _ in own):
        notes.append("Its SHA256 is not the one that DIAMBRA lists, but every member is right.")
    return " ".join(notes)


def _faults(
    game: GameFile,
    name: str,
    sources: dict[Member, Source],
    related: list[FileInspection],
    findings: Sequence[FileInspection],
) -> list[str]:
    first_title = f"{game.revision_title(game.rom.name)} ({game.rom.name})"
    own = [source for member, source in sources.items() if not member.bios]
    where = _places(game, own) or _listed(base_name(finding.path) for finding in related)
    if reason := _unusable(game, name):
        return [
            f"{where} holds another revision, {game.revision_title(name)} ({name}), which cannot "
            f"run: {reason}. Use {first_title}."
        ]
    absent = [member for member in game.revisions[name] if member not in sources]
    needed_sets = {member.bios or member.parent for member in absent}
    faults = [
        f"{base_name(finding.path)} {finding.problem}."
        for finding in findings
        if finding.problem and (finding in related or set_name(finding.path) in needed_sets)
    ]
    if faults and not own:
        return faults
    if name != game.rom.name:
        faults.append(f"{where} holds another revision, {game.revision_title(name)} ({name}).")
    folders = {Path(finding.path).parent for finding, piece in own if not piece.inside}
    by_name = {
        finding.name_of(piece).lower(): (finding, piece)
        for finding in findings
        if finding in related
        or set_name(finding.path) in needed_sets
        or Path(finding.path).parent in folders
        for piece in finding.pieces
    }
    if len(absent) == len(game.revisions[name]) == 1 and by_name:
        by_name.setdefault(absent[0].name.lower(), next(iter(by_name.values())))
    wrong = {m: by_name[m.name.lower()] for m in absent if m.name.lower() in by_name}
    faults += [_mismatch(member, *wrong[member]) for member in list(wrong)[:_MOST_NAMED]]
    if len(wrong) > _MOST_NAMED:
        faults.append(f"{len(wrong) - _MOST_NAMED} more members are wrong.")
    groups: dict[tuple[str, str], list[str]] = {}
    for member in absent:
        if member not in wrong:
            groups.setdefault(_home_of(game, name, member), []).append(member.name)
    for (kind, set_id), names in groups.items():
        if kind:
            faults.append(
                f"The {kind} set {set_id}.zip is missing or incomplete: it must give "
                f"{_listed(names)}. Put it in a ROM folder."
            )
        else:
            faults.append(f"{where} lacks {len(names)} member(s) of {set_id}: {_listed(names)}.")
    return faults


def _home_of(game: GameFile, revision: str, member: Member) -> tuple[str, str]:
    """The kind and name of the set that a member comes in; no kind for the game's own."""
    if member.bios:
        return "BIOS", member.bios
    if member.parent and member.parent != revision:
        return "parent", member.parent
    inherited = revision != game.rom.name and member in game.rom.members and not member.parent
    return ("parent", game.rom.name) if inherited else ("", revision)


def _mismatch(member: Member, finding: FileInspection, piece: Piece) -> str:
    name = finding.name_of(piece) + (f" in {base_name(finding.path)}" if piece.inside else "")
    if not member.crc:
        return (
            f"{name} does not have the SHA-1 {member.sha1}: it is another revision or a bad dump."
        )
    if piece.size < member.size:
        return (
            f"{name} is cut off: it has {piece.size:,} of {member.size:,} bytes. "
            "Copy or download it again."
        )
    if piece.size > member.size:
        return f"{name} has {piece.size:,} bytes, not {member.size:,}: it is another dump."
    return f"{name} has CRC {piece.crc}, not {member.crc}: it is another revision or a bad dump."
