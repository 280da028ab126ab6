"""What a game is and offers. A spec is plain data, so a replay can carry its game's."""

from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property

import numpy as np

from kumite.engine import pad
from kumite.engine.rows import Field, row_type
from kumite.errors import unknown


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


@dataclass(frozen=True)
class Character:
    name: str
    style: str = ""
    outfits: int = 1
    portraits: tuple[str, ...] = ()  # one per outfit, as paths under `kumite.resources`
    moves: tuple[MoveHint, ...] = ()
    selectable: bool = True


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
class GameSpec:
    id: str
    title: str
    version: str  # of the rules: results of two versions are never pooled
    buttons: tuple[str, ...]
    attacks: tuple[tuple[str, ...], ...]  # no button first, then single ones, then combinations
    fields: tuple[Field, ...]  # starts with `CORE_FIELDS`
    height: int
    width: int
    aspect: float  # width over height on screen; arcade pixels are seldom square
    frame_rate: float
    capabilities: tuple[Capability, ...] = ()
    characters: tuple[Character, ...] = ()
    characters_per_seat: int = 1
    modes: tuple[Mode, ...] = (Mode.VERSUS,)
    options: tuple[Option, ...] = ()
    cpu_seats: tuple[int, ...] = ()
    cpu_levels: tuple[int, ...] = ()
    rounds_to_win: int = 1
    stages: int = 1  # of the arcade ladder
    sound_rate: int = 0
    sound_tracks: tuple[str, ...] = ()  # each has a volume of its own
    rated: bool = True  # false while the game's reading of its own state is unproven
    emulation: Emulation | None = None  # set on the spec of an opened, emulated game
    former_version: str = ""  # what an earlier Kumite called these same rules

    @cached_property
    def row_type(self) -> np.dtype[np.void]:
        return row_type(self.fields)

    @cached_property
    def attack_pads(self) -> tuple[int, ...]:
        return tuple(
            sum(pad.button(self.buttons.index(name)) for name in attack) for attack in self.attacks
        )

    @cached_property
    def _fields_by_name(self) -> dict[str, Field]:
        return {field.name: field for field in self.fields}

    @property
    def character_names(self) -> list[str]:
        """Of those that can be chosen."""
        return [character.name for character in self.characters if character.selectable]

    def has_rules(self, version: str) -> bool:
        """Whether a match or tournament of that rules version can be played on this game."""
        return version in (self.version, self.former_version or self.version)

    def can(self, capability: Capability) -> bool:
        return capability in self.capabilities

    def has(self, field_name: str) -> bool:
        return field_name in self._fields_by_name

    def field(self, name: str) -> Field:
        return self._fields_by_name[name]

    def pad_of(self, move: int, attack: int) -> int:
        return pad.MOVE_PADS[move] | self.attack_pads[attack]

    def character_index(self, name: str) -> int:
        """The place in `characters` of a selectable one, named in any letter case."""
        for index, character in enumerate(self.characters):
            if character.selectable and character.name.casefold() == str(name).casefold():
                return index
        raise unknown(f"{self.title} character", name, self.character_names)
