"""What a game is and offers. A spec is plain data, so a replay can carry its game's."""

import dataclasses
import re
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property

import numpy as np

from kumite.engine import pad
from kumite.engine.rows import CORE_FIELDS, SEAT_FIELDS, Field, row_type
from kumite.errors import ContractError, unknown

GAME_ID = re.compile(r"[a-z0-9][a-z0-9_]*")


class Capability(StrEnum):
    """Each one switches on the optional `Game` methods named beside it."""

    SNAPSHOTS = "snapshots"  # save, load
    DRAWS_ROWS = "draws_rows"  # draw, and sound_of where there is sound
    HITBOXES = "hitboxes"  # boxes
    SOUND = "sound"  # sound
    MEMORY = "memory"  # memory
    CPU_HANDOVER = "cpu_handover"  # set_cpu


class Mode(StrEnum):
    VERSUS = "versus"
    ARCADE = "arcade"  # one seat climbs a ladder of CPU opponents
    PRACTICE = "practice"  # no clock and no end; the CPU seat is a dummy


@dataclass(frozen=True)
class MoveHint:
    """One line of a move list."""

    name: str
    motion: tuple[int, ...]  # indices into `pad.MOVE_PADS`, for a fighter who faces right
    buttons: tuple[str, ...]  # pressed together; "P" and "K" mean any punch and any kick
    note: str = ""
    role: str = ""  # of a special: shot, anti_air, advance, grab, overhead or super


@dataclass(frozen=True, kw_only=True)
class FrameData:
    """One attack of a character. The coach takes its remedies from these."""

    move: str  # its label in the `move` field
    title: str  # as it reads within a sentence: "crouching MK"
    pads: tuple[int, ...]  # one for each frame, that make it for a fighter who faces right
    startup: int  # frames before it can hit
    recovery: int
    on_block: int  # frames by which its maker can act first once it is blocked; often negative
    damage: int
    reach: int  # the greatest difference of the fighters' `x` at which it hits
    guard: str = "any"  # how it is blocked: any, high (standing), low (crouching) or grab
    role: str = ""  # a `MoveHint`'s, or jump, or throw for a grab that the same pads break
    special: bool = False


@dataclass(frozen=True)
class ComboStep:
    move: str  # a label of the field `struck_by`
    hint: MoveHint


@dataclass(frozen=True)
class ComboTrial:
    """A combo to land in practice."""

    character: str
    title: str
    steps: tuple[ComboStep, ...]


@dataclass(frozen=True)
class Character:
    name: str
    style: str = ""
    outfits: int = 1
    portraits: tuple[str, ...] = ()  # one per outfit, as paths under `kumite.resources`
    moves: tuple[MoveHint, ...] = ()
    selectable: bool = True
    frame_data: tuple[FrameData, ...] = dataclasses.field(default=(), hash=False, repr=False)


@dataclass(frozen=True)
class Option:
    """A setting of the game's own. Its value is an index into `choices`."""

    name: str
    choices: tuple[str, ...]
    per_seat: bool = False


@dataclass(frozen=True)
class Emulation:
    """What an opened game runs on. Its snapshots and replays repeat only on the same."""

    emulator: str  # "mame" or "libretro"
    version: str  # the program or core with its version: "MAME 0.251"
    rom: str  # the cartridge's SHA-1, or one over the members of a set


@dataclass(frozen=True)
class Variant:
    """What a game that is made from another keeps of its file, so that replays need none."""

    base: str  # the id of the game that it extends
    changes: str  # as JSON
    looks: tuple[int, ...]  # of each character, the base game's whose art it has
    difference: str = ""  # why the base game's agents do not fit it, if they do not


# The keywords of a spec that are tuples, with the type of their items.
_TUPLES: dict[str, type] = {
    **dict.fromkeys(("buttons", "switches", "capabilities", "modes", "sound_tracks"), str),
    **dict.fromkeys(("cpu_seats", "cpu_levels"), int),
    "attacks": tuple,
    "fields": Field,
    "characters": Character,
    "options": Option,
}


@dataclass(frozen=True, kw_only=True)
class GameSpec:
    """What a game is called, what it shows and what it offers. `docs/plugins.md` explains it."""

    id: str
    title: str
    version: str  # of the rules: results of two versions are never pooled
    buttons: tuple[str, ...]
    attacks: tuple[tuple[str, ...], ...] = ()  # no button, then single ones, then combinations
    switches: tuple[str, ...] = ()  # those of `pad.SWITCHES` that the machine has
    fields: tuple[Field, ...] = ()  # `CORE_FIELDS` are put first
    height: int
    width: int
    aspect: float = 0  # width over height on screen; 0 means that pixels are square
    frame_rate: float = 60
    capabilities: tuple[Capability, ...] = ()
    characters: tuple[Character, ...] = ()
    characters_per_seat: int = 1
    modes: tuple[Mode, ...] = (Mode.VERSUS,)
    options: tuple[Option, ...] = ()
    cpu_seats: tuple[int, ...] = ()  # by default both, if there are levels
    cpu_levels: tuple[int, ...] = ()
    rounds_to_win: int = 1
    stages: int = 1  # of the arcade ladder
    sound_rate: int = 0
    sound_tracks: tuple[str, ...] = ()  # each has a volume of its own
    rated: bool = True  # false while the game's reading of its own state is unproven
    emulation: Emulation | None = None  # set on the spec of an opened, emulated game
    former_version: str = ""  # what an earlier Kumite called these same rules
    variant: Variant | None = None

    def __post_init__(self) -> None:
        for name, kind in _TUPLES.items():
            value = getattr(self, name)
            if not (
                isinstance(value, tuple | list | range) and all(isinstance(v, kind) for v in value)
            ):
                raise ContractError(
                    f"A GameSpec's `{name}` is a tuple of {kind.__name__}, not {value!r}. "
                    "A tuple of one needs a comma before its closing bracket."
                )
            vars(self)[name] = tuple(value)
        has_core = any(field.name == "phase" for field in self.fields)
        vars(self).update(
            attacks=self.attacks or ((), *((name,) for name in self.buttons)),
            fields=self.fields if has_core else (*CORE_FIELDS, *self.fields),
            aspect=self.aspect or self.width / max(self.height, 1),
            capabilities=tuple(map(Capability, self.capabilities)),
            modes=tuple(map(Mode, self.modes)),
            cpu_seats=self.cpu_seats or ((0, 1) if self.cpu_levels else ()),
        )

    @property
    def own_fields(self) -> tuple[Field, ...]:
        return self.fields[len(CORE_FIELDS) :]

    @cached_property
    def row_type(self) -> np.dtype[np.void]:
        return row_type(self.fields)

    @cached_property
    def attack_pads(self) -> tuple[int, ...]:
        return tuple(sum(map(self.bit, attack)) for attack in self.attacks)

    @cached_property
    def _fields_by_name(self) -> dict[str, Field]:
        return {field.name: field for field in self.fields}

    @property
    def character_names(self) -> list[str]:
        """Leaves out the characters that cannot be chosen."""
        return [character.name for character in self.characters if character.selectable]

    def has_rules(self, version: str) -> bool:
        """Whether a match or tournament of that rules version can be played on this game."""
        return version in (self.version, self.former_version or self.version)

    def suits_agents_of(self, game_id: str) -> bool:
        """Whether it is that game, or a variant of it with the same observations and actions."""
        fitting = self.variant.base if self.variant and not self.variant.difference else self.id
        return game_id.casefold() in (self.id, fitting)

    def can(self, capability: Capability) -> bool:
        return capability in self.capabilities

    def has(self, field_name: str) -> bool:
        return field_name in self._fields_by_name

    def field(self, name: str) -> Field:
        return self._fields_by_name[name]

    def bit(self, name: str) -> int:
        """Returns the bit in a pad of a button, or of up, down, left or right."""
        if name in self.buttons:
            return pad.button(self.buttons.index(name))
        if name not in pad.DIRECTIONS:
            raise unknown(f"{self.title} input", name, (*pad.DIRECTIONS, *self.buttons))
        return 1 << pad.DIRECTIONS.index(name)

    def pad_of(self, move: int, attack: int) -> int:
        return pad.MOVE_PADS[move] | self.attack_pads[attack]

    def character_index(self, name: str) -> int:
        """The place in `characters` of a selectable one, named in any letter case."""
        for index, character in enumerate(self.characters):
            if character.selectable and character.name.casefold() == str(name).casefold():
                return index
        raise unknown(f"{self.title} character", name, self.character_names)


def check_spec(spec: object) -> None:
    """Raises `ContractError` for a spec that the rest of Kumite could not use."""
    if not isinstance(spec, GameSpec):
        raise ContractError(f"A game's `spec` must be a kumite.GameSpec, not {spec!r}.")
    names = [field.name for field in spec.fields]
    shared = [name for name in SEAT_FIELDS if spec.has(name) and not spec.field(name).per_seat]
    singles = ((), *((name,) for name in spec.buttons))
    pressed = {name for attack in spec.attacks for name in attack}
    rules = {
        "its id has only small letters, digits and underscores": GAME_ID.fullmatch(spec.id),
        'its version is text, such as "1"': isinstance(spec.version, str),
        "it has at most 12 buttons": len(spec.buttons) <= 12,
        "its switches are start, select or coin, beside at most 9 buttons": not spec.switches
        or (
            set(spec.switches) <= set(pad.SWITCHES)
            and len(spec.buttons) <= pad.MOST_BUTTONS_BESIDE_SWITCHES
        ),
        "its attacks start with () and then each button alone": (
            spec.attacks[: len(singles)] == singles
        ),
        "its attacks press only its buttons": pressed <= set(spec.buttons),
        "it leaves the core fields, such as `phase`, to Kumite": (
            spec.fields[: len(CORE_FIELDS)] == CORE_FIELDS
        ),
        "no two fields have the same name": len(set(names)) == len(names),
        f"these fields are per_seat: {', '.join(shared)}": not shared,
        "its size and frame rate are above 0": min(spec.height, spec.width, spec.frame_rate) > 0,
        "its CPU levels count from 1": min(spec.cpu_levels, default=1) >= 1,
    }
    for rule, holds in rules.items():
        if not holds:
            raise ContractError(f"Change the spec of {spec.title} so that {rule}.")
