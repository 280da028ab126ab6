"""Reads the characters' data files. `docs/dojo.md` explains the format and the rules."""

import hashlib
import json
import tomllib
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, StrictBool, model_validator

from kumite.games.dojo import names
from kumite.games.dojo.names import FIRST_ATTACK, Move
from kumite.resources import RESOURCES

DATA = RESOURCES / "dojo"

# The digest of the data files of each released version. Add a line with each new one.
_RELEASED = {"2": "7ad29c41d2ac"}
_PROSE = {"style", "title", "note"}


def _within(low: float, high: float, whole: bool = True) -> BeforeValidator:
    """These ranges keep every field of a row, and of the CPU's memory, within its own."""

    def check(value: Any) -> Any:
        if type(value) not in ((int,) if whole else (int, float)) or not low <= value <= high:
            kind = "a whole number" if whole else "a number"
            raise ValueError(f"it must be {kind} from {low} to {high}, not {value!r}")
        return value

    return BeforeValidator(check)


_Frames = Annotated[int, _within(1, 120)]
_Frame = Annotated[int, _within(1, 360)]
_Side = Annotated[int, _within(-150, 150)]
_Reach = Annotated[int, _within(0, 150)]
_Speed = Annotated[float, _within(-16, 16, whole=False)]
_ShotSpeed = Annotated[float, _within(0.5, 16, whole=False)]
_Walk = Annotated[float, _within(0.5, 8, whole=False)]
_Dash = tuple[Annotated[int, _within(0, 200)], Annotated[int, _within(6, 120)]]
_Height = Annotated[int, _within(40, 140)]

# Near, far, bottom and top, in pixels from the feet of a fighter who faces right.
BoxData = tuple[_Side, _Side, _Side, _Side]
# The first and last frame, counted from 1.
Span = tuple[_Frame, _Frame]


class _Data(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class RulesData(_Data):
    """What a variant's `[rules]` may set, with Dojo's own values."""

    round_seconds: Annotated[int, _within(5, 99)] = names.ROUND_SECONDS
    rounds_to_win: Annotated[int, _within(1, names.MOST_ROUNDS_TO_WIN)] = names.ROUNDS_TO_WIN
    health: Annotated[int, _within(1, 10_000)] = names.FULL_HEALTH
    stun_bar: Annotated[int, _within(1, 10_000)] = names.STUN_BAR
    dizzy_frames: Annotated[int, _within(1, 240)] = 100
    super_stocks: Annotated[int, _within(1, names.MOST_SUPER_STOCKS)] = names.SUPER_STOCKS
    starting_stocks: Annotated[int, _within(0, names.MOST_SUPER_STOCKS)] = 0
    meter_percent: Annotated[int, _within(0, 1000)] = 100
    chip_percent: Annotated[int, _within(0, 1000)] = 100


class ShotData(_Data):
    start: tuple[_Reach, _Reach]
    box: BoxData
    speed: tuple[_ShotSpeed, _ShotSpeed, _ShotSpeed]  # pixels a frame, by the button's strength
    rise: _Speed = 0
    life: Annotated[int, _within(1, 600)] = 240


class AttackData(_Data):
    frames: tuple[_Frames, _Frames, _Frames]  # startup, active, recovery
    limb: str  # what the art extends to the box
    box: BoxData = (0, 0, 0, 0)
    weight: Literal["light", "medium", "heavy"]
    damage: Annotated[int, _within(1, 999)]  # of each hit
    hits: Annotated[int, _within(1, 12)] = 1
    hit_stun: _Frames
    block_stun: _Frames
    hit_stop: Annotated[int, _within(1, 60)]
    pushback: Annotated[int, _within(0, 100)]
    stun: Annotated[int, _within(0, 999)]
    guard: Literal["any", "high", "low", "grab"] = "any"
    knockdown: StrictBool = False
    cancel: StrictBool = False  # on contact, into a special or super
    chain: tuple[str, ...] = ()  # on contact, into these normals
    exposed: _Reach | None = None  # how far out the limb can be hit; by default nearly to its tip
    crouched: StrictBool = False
    travel: Span | None = None
    speed: tuple[_Speed, _Speed, _Speed] = (0, 0, 0)  # of the travel, by the button's strength
    leap: Span | None = None
    leap_height: Annotated[int, _within(0, 120)] = 0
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
    heavier_damage: Annotated[int, _within(0, 99)] = 0
    heavier_recovery: Annotated[int, _within(0, 30)] = 0


class CharacterData(_Data):
    name: str
    style: str
    height: _Height
    crouch_height: _Height
    half_width: Annotated[int, _within(8, 40)]
    walk: tuple[_Walk, _Walk]  # forward and back, in pixels a frame
    dash: _Dash  # pixels and frames
    back_dash: _Dash
    jump: tuple[_Walk, Annotated[float, _within(4, 12, whole=False)]]  # forward and upward speed
    favourite_range: Annotated[int, _within(0, 300)]  # the distance that its CPU tries to keep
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


@dataclass(frozen=True, eq=False)
class Ruleset:
    """All that tells one game on Dojo's engine from another."""

    rules: RulesData
    roster: tuple[CharacterData, ...]
    looks: tuple[int, ...]  # of each character, the one in Dojo's roster whose art it has


@cache
def _read(name: str) -> dict[str, Any]:
    return tomllib.loads((DATA / name).read_text(encoding="utf-8"))


def rules_file() -> dict[str, Any]:
    return _read("rules.toml")


def cpu_skills() -> dict[str, list[int]]:
    """Each of the CPU's skills, by level from 1."""
    return _read("cpu.toml")


def rules_version() -> str:
    """The number in `rules.toml`, followed by a digest unless the data files are as released."""
    files = ("rules", "cpu", *(f"characters/{name}" for name in rules_file()["roster"]))
    number, digest = str(rules_file()["version"]), digest_of(_read(f"{n}.toml") for n in files)
    return number if _RELEASED.get(number) == digest else f"{number}+{digest}"


def digest_of(tables: Iterable[dict[str, Any]]) -> str:
    content = json.dumps(list(map(_without_prose, tables)), sort_keys=True)
    return hashlib.sha256(content.encode()).hexdigest()[:12]


def _without_prose(table: dict[str, Any]) -> dict[str, Any]:
    return {
        key: _without_prose(value) if isinstance(value, dict) else value
        for key, value in table.items()
        if key not in _PROSE
    }


@cache
def roster() -> tuple[CharacterData, ...]:
    tables = (character_table(name, {}, {}) for name in rules_file()["roster"])
    return tuple(map(CharacterData.model_validate, tables))


@cache
def dojo_ruleset() -> Ruleset:
    return Ruleset(RulesData(), roster(), tuple(range(len(roster()))))


def move_names() -> tuple[str, ...]:
    """The name of every value of a row's `move`."""
    specials = sorted(
        (special.id, name) for fighter in roster() for name, special in fighter.specials.items()
    )
    return (*(move.name.lower() for move in Move), *(name for _, name in specials))


def character_table(name: str, changes: dict[str, Any], weights: dict[str, Any]) -> dict[str, Any]:
    """A character's file with `changes` made, and with what its attacks leave to `rules.toml`."""
    data = merged(_read(f"characters/{name}.toml"), changes)
    weights = merged(rules_file()["weights"], weights)
    for group in ("normals", "specials"):
        shared = rules_file()["normals"]
        given = {move: shared.get(move, {}) | attack for move, attack in data[group].items()}
        data[group] = {
            move: weights.get(str(attack["weight"]), {}) | attack for move, attack in given.items()
        }
    return data


def merged(base: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    """Tables merge key by key, at any depth. A list is replaced whole."""
    return base | {
        key: merged(base[key], value) if type(base.get(key)) is type(value) is dict else value
        for key, value in changes.items()
    }
