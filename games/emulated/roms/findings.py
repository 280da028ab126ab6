"""All that a scan found, indexed so that one game's files are found without a pass over all."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property

from kumite.games.emulated.gamefiles.model import GameFile
from kumite.games.emulated.roms.inspection import FileInspection, Key, Piece, base_name, set_name

# What lies beside ROMs under the same name: pictures, notes, saves and patches.
_COMPANIONS = (
    *(".png", ".jpg", ".jpeg", ".gif", ".mp4", ".txt", ".nfo", ".pdf", ".xml", ".json", ".toml"),
    *(".cfg", ".ini", ".cht", ".sav", ".srm", ".state", ".ips", ".bps"),
)


class Findings:
    def __init__(self, files: Iterable[FileInspection]) -> None:
        self._by_path = {file.path: file for file in files}
        self.files = sorted(self._by_path.values(), key=lambda file: file.path)

    def at(self, path: str) -> FileInspection:
        return self._by_path[path]

    @cached_property
    def _places(self) -> dict[Key | str, list[int]]:
        """The places in `files`, by each key and name that they hold."""
        places = defaultdict(list)
        for place, file in enumerate(self.files):
            labels: set[Key | str] = {*_names(file.path)}
            for piece in file.pieces:
                labels.update(piece.keys, _names(piece.inside[-1]) if piece.inside else ())
            for label in labels:
                places[label].append(place)
        return dict(places)

    def has(self, key: Key) -> bool:
        return key in self._places

    def about(self, game: GameFile) -> list[FileInspection]:
        """Returns the files that have a member's content or name, each with only those pieces."""
        members = [member for dump in game.revisions.values() for member in dump]
        keys = {member.key for member in members}
        names = {game.id, *game.revisions, *(member.name.lower() for member in members)}
        names |= {name for member in members for name in (member.bios, member.parent) if name}
        labels: set[Key | str] = keys | names
        places = {place for label in labels for place in self._places.get(label, ())}
        return [_narrowed(self.files[place], keys, names) for place in sorted(places)]


def _names(path: str) -> tuple[str, ...]:
    name = base_name(path).lower()
    return () if name.endswith(_COMPANIONS) else (name, set_name(name))


def _narrowed(file: FileInspection, keys: set[Key], names: set[str]) -> FileInspection:
    """Of a piece with and without its header, the one that matches is kept."""
    kept: dict[tuple[str, ...], Piece] = {}
    for piece in file.pieces:
        if keys.intersection(piece.keys):
            kept[piece.inside] = piece
        elif not file.problem and names.intersection(_names(file.name_of(piece))):
            kept.setdefault(piece.inside, piece)
    return file._replace(pieces=tuple(kept.values()))
