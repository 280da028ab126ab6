"""Reads the characters' data files. `docs/dojo.md` explains the format and the rules."""

import hashlib
import json
import tomllib
from copy import deepcopy
from functools import cache
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, PositiveInt, model_validator

from kumite.games.dojo.names import FIRST_ATTACK, Move
from kumite.resources import RESOURCES

DATA = RESOURCES / "dojo"

# The digest of the data files of each released version. Add a line with each new one.
_RELEASED = {"1": "5b055cf5f40b"}
_PROSE = {"style", "title", "note"}

# Near, far, bottom and top, in pixels from the feet of a fighter who faces right.
BoxData = tuple[int, int, int, int]
# The first and last frame, counted from 1.
Span = tuple[PositiveInt, PositiveInt]


class _Data(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class ShotData(_Data):
    start: tuple[int, int]
    box: BoxData
    speed: tuple[float, float, float]  # pixels a frame, by the button's strength
    rise: float = 0
    life: PositiveInt = 240


class AttackData(_Data):
    frames: tuple[PositiveInt, PositiveInt, PositiveInt]  # startup, active, recovery
    limb: str  # what the art extends to the box
    box: BoxData = (0, 0, 0, 0)
    weight: Literal["light", "medium", "heavy"]
    damage: PositiveInt  # of each hit
    hits: PositiveInt = 1
    hit_stun: PositiveInt
    block_stun: PositiveInt
    hit_stop: PositiveInt
    pushback: int
    stun: int
    guard: Literal["any", "high", "low", "grab"] = "any"
    knockdown: bool = False
    cancel: bool = False  # on contact, into a special or super
    chain: tuple[str, ...] = ()  # on contact, into these normals
    exposed: int | None = None  # how far out the limb can be hit; by default nearly to its tip
    crouched: bool = False
    travel: Span | None = None
    speed: tuple[float, float, float] = (0, 0, 0)  # of the travel, by the button's strength
    leap: Span | None = None
    leap_height: int = 0
    immune: Span | None = None
    immune_to: Literal["all", "air", "shots", "air_and_shots"] = "all"
    armour: Span | None = None  # absorbs one strike
    shot: ShotData | None = None


class SpecialData(AttackData):
    id: int
    title: str
    note: str
    motion: Literal["qcf", "qcb", "dp", "qcf2"]
    button: Literal["P", "K"]
    role: Literal["shot", "anti_air", "advance", "overhead", "grab", "super"]
    # What each step of strength above the light button adds.
    heavier_damage: int = 0
    heavier_recovery: int = 0


class CharacterData(_Data):
    name: str
    style: str
    height: int
    crouch_height: int
    half_width: int
    walk: tuple[float, float]  # forward and back, in pixels a frame
    dash: tuple[int, int]  # pixels and frames
    back_dash: tuple[int, int]
    jump: tuple[float, float]  # forward and upward speed
    favourite_range: int  # the distance that its CPU tries to keep
    normals: dict[str, AttackData]
    specials: dict[str, SpecialData]

    @model_validator(mode="after")
    def _has_every_normal(self) -> Self:
        expected = {move.name.lower() for move in Move if move >= FIRST_ATTACK}
        if odd := expected ^ set(self.normals):
            raise ValueError(f"missing or unknown normals: {', '.join(sorted(odd))}")
        return self

    @property
    def attacks(self) -> dict[int, AttackData]:
        """Every attack, by the id that rows hold in `move`."""
        normals = {int(Move[name.upper()]): attack for name, attack in self.normals.items()}
        return normals | {special.id: special for special in self.specials.values()}


@cache
def _read(name: str) -> dict[str, Any]:
    return tomllib.loads((DATA / name).read_text(encoding="utf-8"))


def _rules() -> dict[str, Any]:
    return _read("rules.toml")


def cpu_skills() -> dict[str, list[int]]:
    """Each of the CPU's skills, by level from 1."""
    return _read("cpu.toml")


def rules_version() -> str:
    """The number in `rules.toml`, followed by a digest unless the data files are as released."""
    names = ("rules", "cpu", *(f"characters/{name}" for name in _rules()["roster"]))
    content = json.dumps([_without_prose(_read(f"{name}.toml")) for name in names], sort_keys=True)
    number, digest = str(_rules()["version"]), hashlib.sha256(content.encode()).hexdigest()[:12]
    return number if _RELEASED.get(number) == digest else f"{number}+{digest}"


def _without_prose(table: dict[str, Any]) -> dict[str, Any]:
    return {
        key: _without_prose(value) if isinstance(value, dict) else value
        for key, value in table.items()
        if key not in _PROSE
    }


@cache
def roster() -> tuple[CharacterData, ...]:
    return tuple(_character(name) for name in _rules()["roster"])


def move_names() -> tuple[str, ...]:
    """The name of every value of a row's `move`."""
    specials = sorted(
        (special.id, name) for fighter in roster() for name, special in fighter.specials.items()
    )
    return (*(move.name.lower() for move in Move), *(name for _, name in specials))


def _character(name: str) -> CharacterData:
    data = deepcopy(_read(f"characters/{name}.toml"))
    for group in ("normals", "specials"):
        for move, attack in data[group].items():
            given = _rules()["normals"].get(move, {}) | attack
            data[group][move] = _rules()["weights"][given["weight"]] | given
    return CharacterData.model_validate(data)
