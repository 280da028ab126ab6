"""The expert's way to a map: narrow RAM's addresses by hand, and say what each one holds."""

from dataclasses import replace
from typing import Any, NamedTuple

from kumite.errors import UsageError
from kumite.games.emulated.gamefiles.editing import change_game
from kumite.games.emulated.gamefiles.model import GameFile
from kumite.games.emulated.mapping.scores import highest_of
from kumite.games.emulated.mapping.search import Change, RamSearch
from kumite.games.emulated.mapping.session import MappingSession, SavePoint

SHARED_FIELDS = ("timer", "in_fight")
_USUAL_FIELDS = ("health", "points", "timer", "in_fight", "x", "y", "win_counter")
_HIDDEN = ("in_fight", "win_counter")


class Found(NamedTuple):
    address: int
    type: str
    highest: int  # for `in_fight`, its value during a fight


class Finder:
    def __init__(self, session: MappingSession) -> None:
        self.session = session
        self.found: dict[tuple[str, int], Found] = {}  # by field and seat, until `write`
        self.search = RamSearch(session.ram, "u8", session.memory())
        self._start: tuple[str, SavePoint] | None = None

    @property
    def file(self) -> GameFile:
        return self.session.file

    @property
    def field_names(self) -> list[str]:
        own = (name for name, field in self.file.fields.items() if not (field.sum or field.hidden))
        return list(dict.fromkeys((*_USUAL_FIELDS, *own)))

    def new_search(self, number_type: str) -> None:
        self.search = RamSearch(self.session.ram, number_type, self.session.memory())

    def narrow(self, by: Change | int) -> None:
        self.search.narrow(self.session.memory(), by)

    def assign(self, name: str, seat: int, address: int, highest: int | None = None) -> None:
        seat, kind = 0 if name in SHARED_FIELDS else seat, self.search.type
        known = self.file.fields.get(name)
        if highest is None and name == "in_fight":
            [highest] = self.session.watch([(address, kind)])
        elif highest is None:
            highest = known.range[1] if known and known.range else highest_of(kind)
        self.found[name, seat] = Found(address, kind, highest)

    def save_start(self, path: str) -> None:
        """Makes this moment the start of a `versus`, `p1` or `p2` match, from the next `write`."""
        self._start = (path, self.session.now())

    def back_to_start(self) -> None:
        """Goes to the start that was saved last, or else to the game file's."""
        self.session.go_to(self._start[1] if self._start else self.session.file_start)
        self.session.run((), 1)

    def write(self) -> GameFile:
        if not (self.found or self._start):
            raise UsageError("There is nothing to write yet. Use an address, or save a start.")
        fields = {name: self._field(name) for name, _ in self.found}
        changes: dict[str, Any] = {"fields": fields, "rules": self._rules()}
        if self._start:
            path, moment = self._start
            changes["start"] = self.session.start_table(path, moment, bool(moment.snapshot))
        file = change_game(self.file, self.session.new_tables | changes)
        self.session.listing, self._start = replace(self.session.listing, file=file), None
        return file

    def _field(self, name: str) -> dict[str, Any]:
        seats = (0,) if name in SHARED_FIELDS else (0, 1)
        for seat in seats:
            if (name, seat) not in self.found:
                raise UsageError(f"Find P{seat + 1}'s {name} too: the field needs both seats.")
        found = [self.found[name, seat] for seat in seats]
        if len({each.type for each in found}) > 1:
            raise UsageError(f"Find both seats' {name} with the same type of number.")
        table: dict[str, Any] = {
            "address": [f"{each.address:#x}" for each in found],
            "type": found[0].type,
        }
        known = self.file.fields.get(name)
        highest = max(each.highest for each in found)
        if name in _HIDDEN:
            return table | {"hidden": True}
        if known and known.codes and any(each.code is not None for each in self.file.characters):
            return table | {"codes": known.codes}
        lowest = -highest if found[0].type.startswith("s") and name != "health" else 0
        lowest = known.range[0] if known and known.range else lowest
        return table | {"range": [lowest, highest], "kind": known.kind if known else "amount"}

    def _rules(self) -> dict[str, str]:
        rules = {}
        for (name, _), found in self.found.items():
            if name == "in_fight":
                rules["fighting"] = f"in_fight == {found.highest}"
            elif name == "timer":
                rules["time_up"] = "timer == 0"
            elif name == "points":
                rules["knockout"] = f"points >= {found.highest}"
            elif name == "health" and not self.file.rules.knockout:
                rules["knockout"] = "health <= 0"
        return rules
