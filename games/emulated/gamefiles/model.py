"""A whole game file, and the checks that span its tables."""

import hashlib
import json
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from kumite.engine.pad import DIRECTIONS, MOST_BUTTONS_BESIDE_SWITCHES
from kumite.engine.rows import CORE_FIELDS
from kumite.errors import unknown
from kumite.games.emulated.gamefiles.conditions import clauses, parse_condition
from kumite.games.emulated.gamefiles.inputs import CABINET_INPUTS, JOYPAD
from kumite.games.emulated.gamefiles.number_types import type_size
from kumite.games.emulated.gamefiles.tables import (
    CharacterTable,
    Diambra,
    GameFileTable,
    Libretro,
    Line,
    Mame,
    Member,
    MenuChoice,
    MenuStep,
    Name,
    Ram,
    RamField,
    Rom,
    RulesTable,
    ScreenTable,
    Start,
)

_COUNTED = ("wins", "round", "stage", *(field.name for field in CORE_FIELDS))
_PER_SEAT = ("health", "points", "x", "y", "side", "character", "win_counter")
_NOT_RULES = {"id", "path", "title", "notes", "verified", "rom", "diambra", "screen", "format"}


class GameFile(GameFileTable):
    """The keys above a game file's first table.

    `extends` names a shipped game, or a console such as `"Mega Drive"`, whose keys the file starts
    with. Tables merge key by key.

    Attributes:
        format: The version of the file.
        title: The name that is shown.
        notes: A remark for the Games page.
        verified: The map's version as `kumite roms verify` prints it, for a file that you share.
            Any edit outdates it.
        buttons: The names of up to 12 buttons, such as `["LP", "LK"]`.
        combinations: Buttons that are pressed together, such as `["LP+LK"]`. The attacks are none,
            the buttons, and then these.
        characters_per_seat: The size of a team, from 1 to 3.
    """

    format: Literal[1] = 1
    id: str = Field(repr=False)  # these two come from the file's name
    path: Path = Field(repr=False)
    title: Line
    notes: str = ""
    verified: str = ""
    buttons: tuple[Annotated[str, Field(pattern=r"^[^\s.+]+$")], ...] = Field(max_length=12)
    combinations: tuple[str, ...] = ()
    characters_per_seat: int = Field(1, ge=1, le=3)
    characters: tuple[CharacterTable, ...] = ()
    screen: ScreenTable
    ram: Ram | None = None
    mame: Mame | None = None
    libretro: Libretro | None = None
    fields: dict[Name, RamField] = Field({})
    rules: RulesTable = Field(default_factory=RulesTable)
    start: Start = Field(default_factory=Start)
    choices: dict[Name, MenuChoice] = Field({})
    diambra: Diambra | None = None
    rom: Rom
    # These two hold this machine's paths, so they are never written out.
    retro_states: dict[str, dict[str, Path]] = Field({}, repr=False, exclude=True)
    kept_states: dict[str, Path] = Field({}, repr=False, exclude=True)

    @cached_property
    def version(self) -> str:
        """Changes with whatever changes a match's course or its reading."""
        rules = self.model_dump(mode="json", exclude=_NOT_RULES, exclude_defaults=True)
        return hashlib.sha256(json.dumps(rules, sort_keys=True).encode()).hexdigest()[:12]

    @cached_property
    def mapped(self) -> dict[str, RamField]:
        return {name: field for name, field in self.fields.items() if field.address or field.sum}

    @cached_property
    def score(self) -> str:
        """The field that says who is ahead, or nothing while the game needs mapping."""
        names = ("health", "points", self.rules.lives)
        return next((name for name in names if name in self.mapped), "")

    @cached_property
    def revisions(self) -> dict[str, tuple[Member, ...]]:
        """The members of every dump by its set name, starting with the one that was mapped."""
        first = self.rom.members
        return {self.rom.name: first} | {
            name: (*revision.members, *(m for m in first if m.name not in revision.without))
            for name, revision in self.rom.revisions.items()
        }

    @cached_property
    def pad_inputs(self) -> tuple[str, ...]:
        """In the order of a pad's bits."""
        return (*DIRECTIONS, *(button.lower() for button in self.buttons))

    @property
    def backends(self) -> dict[str, Mame | Libretro]:
        """The first is preferred: a core is faster."""
        given: dict[str, Mame | Libretro | None] = {"libretro": self.libretro, "mame": self.mame}
        return {name: backend for name, backend in given.items() if backend}

    @property
    def needs_start(self) -> bool:
        """Whether it counts on stable-retro's states, and has neither those nor another start."""
        return not any(map(self.has_start, ("versus", "p1", "p2")))

    @property
    def start_choices(self) -> tuple[str, ...]:
        """The choices of the option `start`."""
        if not self.start.stable_retro or self.needs_start:
            return ()
        names = sorted({name for states in self.retro_states.values() for name in states})
        return ("Default", *names, "Power-on")

    def has_start(self, path: str) -> bool:
        has_steps = getattr(self.start, path) is not None
        return has_steps or path in self.start.states or path in self.retro_states

    def state_path(self, name: str) -> Path:
        return self.kept_states.get(name) or self.path.parent / name

    def as_table(self) -> dict[str, Any]:
        """What a file with the same meaning would hold."""
        return self.model_dump(
            mode="json", by_alias=True, exclude_unset=True, exclude={"id", "path"}
        )

    def switch_inputs(self, emulator: str, seat: int) -> dict[str, str]:
        """Names the input that each of a seat's switches presses, where the machine has one."""
        if len(self.buttons) > MOST_BUTTONS_BESIDE_SWITCHES:
            return {}
        is_arcade = emulator == "mame" and self.mame is not None and not self.mame.system
        known = {*self.backends[emulator].inputs, *(CABINET_INPUTS if is_arcade else ())}
        wanted = {
            "start": (f"start{seat + 1}", "start1", "reset"),
            "select": ("select",),
            "coin": (f"coin{seat + 1}", "coin1"),
        }
        found = {key: [name for name in names if name in known] for key, names in wanted.items()}
        return {switch: names[0] for switch, names in found.items() if names}

    def revision_title(self, name: str) -> str:
        revision = self.rom.revisions.get(name)
        return revision.title if revision else self.rom.title or self.title

    def is_per_seat(self, name: str) -> bool:
        return self.fields[name].seats == 2 or bool(self.fields[name].sum)

    def input_name(self, word: str, seat: str) -> str:
        word = word.lower()
        return f"{seat}.{word}" if word in self.pad_inputs else word

    def steps(self) -> Iterator[tuple[str, MenuStep]]:
        for path in ("boot", "versus", "p1", "p2", "next_round", "next_stage", "continue_"):
            for index, step in enumerate(getattr(self.start, path) or ()):
                yield f"start.{path.rstrip('_')}[{index}]", step

    def presses(self) -> Iterator[tuple[str, str]]:
        """Every input that the file presses, after the key that names it."""
        texts = [(f"{key}.press", step.press) for key, step in self.steps()]
        texts += [(f"choices.{name}.moves", " ".join(c.moves)) for name, c in self.choices.items()]
        texts += [
            (f"characters[{i}].moves", " ".join(c.moves)) for i, c in enumerate(self.characters)
        ]
        for key, text in texts:
            for word in text.replace("+", " ").split():
                yield key, self.input_name(word, "p1")

    @model_validator(mode="after")
    def _check(self) -> Self:
        if len(set(self.pad_inputs)) != len(self.pad_inputs):
            raise ValueError("buttons: each needs a name of its own, and none may be a direction")
        for combination in self.combinations:
            _check_names("combinations", "button", combination.split("+"), self.buttons)
        self._check_backends()
        for name, field in self.fields.items():
            self._check_field(f"fields.{name}", name, field)
        self._check_rules()
        if self.needs_start and not self.start.stable_retro:
            raise ValueError("start: give a way into a fight, such as `versus = []`")
        if self.start.stable_retro and not self.libretro:
            raise ValueError("start.stable_retro: its states are for a core. Add [libretro]")
        if self.start.stable_retro and "start" in self.choices:
            raise ValueError("choices.start: start.stable_retro takes that name. Choose another")
        for key, step in self.steps():
            self._check_conditions(f"{key}.until", step.until)
            for write in step.write:
                if not self.ram:
                    raise ValueError(f"{key}.write: add [ram], with its `start` and `size`")
                self._check_address(f"{key}.write", write.address, type_size(write.type))
            if step.choose:
                _check_names(f"{key}.choose", "menu", [step.choose], ("character", *self.choices))
            if step.slot > self.characters_per_seat:
                raise ValueError(f"{key}.slot: raise characters_per_seat to {step.slot}")
        if "outfit" in self.choices and self.choices["outfit"].default:
            raise ValueError("choices.outfit.default: the match chooses the outfit. Remove it")
        if self.diambra:
            twins = (name for pair in self.diambra.twins for name in pair)
            _check_names("diambra.twins", "character", twins, [c.name for c in self.characters])
        for name, revision in self.rom.revisions.items():
            members = [member.name for member in self.rom.members]
            _check_names(f"rom.revisions.{name}.without", "member", revision.without, members)
        return self

    def _check_backends(self) -> None:
        if not self.backends:
            raise ValueError("mame: add a [mame] or a [libretro] table, to say what runs the game")
        pads = [f"{seat}.{name}" for seat in ("p1", "p2") for name in self.pad_inputs]
        for name, backend in self.backends.items():
            if len(backend.buttons) != len(self.buttons):
                raise ValueError(f"{name}.buttons: give one for each of {', '.join(self.buttons)}")
            cabinet = CABINET_INPUTS if backend is self.mame else ()
            known = {*pads, *cabinet, *backend.inputs}
            for key, pressed in self.presses():
                _check_names(key, f"{name} input", [pressed], sorted(known))
        if self.libretro:
            _check_names("libretro.buttons", "joypad button", self.libretro.buttons, JOYPAD)
            joypads = [f"{seat}.{button}" for seat in ("p1", "p2") for button in JOYPAD]
            _check_names("libretro.inputs", "input", self.libretro.inputs.values(), joypads)
            if self.mapped and not self.ram:
                raise ValueError("ram: a libretro game with fields needs `start` and `size` here")
        if self.ram and self.ram.step != 1 and not self.mame:
            raise ValueError("ram.step: it is only for MAME. Remove it")
        if (self.libretro or (self.mame and self.mame.system)) and len(self.rom.members) > 1:
            raise ValueError("rom.members: a console game has one member, its cartridge")

    def _check_rules(self) -> None:
        rules = self.rules
        for key in ("fighting", "knockout", "time_up", "winner"):
            self._check_conditions(f"rules.{key}", getattr(rules, key) or ())
        for text in rules.game_over:
            self._check_conditions("rules.game_over", [each.condition for each in clauses(text)])
        for index, reward in enumerate(rules.rewards):
            key = f"rules.rewards[{index}]"
            if reward.when:
                conditions = [each.condition for each in clauses(reward.when)]
                self._check_conditions(f"{key}.when", conditions)
            if reward.field:
                shared = [name for name in self.mapped if not self.is_per_seat(name)]
                _check_names(f"{key}.field", "field with one address", [reward.field], shared)
        if rules.lives:
            per_seat = [name for name in self.mapped if self.is_per_seat(name)]
            _check_names("rules.lives", "per-seat field", [rules.lives], per_seat)
            if not self.fields[rules.lives].range:
                raise ValueError(f"fields.{rules.lives}.range: add `range = [0, the most lives]`")
        if rules.refill and "health" not in self.mapped:
            raise ValueError("rules.refill: it needs the field `health`. Map that, or remove it")
        if rules.winner and not self.score:
            raise ValueError("rules.winner: it needs health, points or lives. Map one of them")

    def _check_field(self, key: str, name: str, field: RamField) -> None:
        if name in _COUNTED:
            raise ValueError(f"{key}: Kumite counts `{name}` itself. Choose another name")
        if name not in self.mapped:
            return
        parts = [part for part, other in self.fields.items() if other.seats == 2]
        _check_names(f"{key}.sum", "per-seat field", field.sum, parts)
        if name in _PER_SEAT and not self.is_per_seat(name):
            raise ValueError(f"{key}.address: give one for each seat, as [P1's, P2's]")
        if name == "timer" and self.is_per_seat(name):
            raise ValueError(f"{key}.address: the timer has one address")
        if field.codes == "characters" and all(c.code is None for c in self.characters):
            raise ValueError(f"{key}.codes: give the characters their `code`")
        if not (field.range or field.codes or field.true_between or field.hidden or field.sum):
            raise ValueError(f"{key}.range: add `range = [lowest, highest]`")
        for number in (field, *field.plus):
            for address in number.pointer or number.address:
                self._check_address(f"{key}.address", address, 1)

    def _check_address(self, key: str, address: int, size: int) -> None:
        ram = self.ram
        if ram and not 0 <= address - ram.start < (ram.size - size + 1) * ram.step:
            last = ram.start + (ram.size - 1) * ram.step
            raise ValueError(
                f"{key}: {address:#x} is outside [ram], which runs from "
                f"{ram.start:#x} to {last:#x}. Correct one of them"
            )

    def _check_conditions(self, key: str, texts: Iterable[str]) -> None:
        for text in texts:
            try:
                condition = parse_condition(text)
            except ValueError as error:
                raise ValueError(f"{key}: {error}") from None
            _check_names(key, "mapped field", [condition.field], self.mapped)
            if condition.seat is not None and not self.is_per_seat(condition.field):
                raise ValueError(f"{key}: {condition.field} is not per seat. Drop the seat")


def _check_names(key: str, kind: str, given: Iterable[str], valid: Iterable[str]) -> None:
    for name in given:
        if name not in valid:
            raise ValueError(f"{key}: {unknown(kind, name, valid)}")
