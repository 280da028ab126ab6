"""The frame data as one flat record, which compiled code reads."""

from collections.abc import Iterable
from enum import IntEnum
from functools import lru_cache
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray

from kumite.games.dojo.frame_data import (
    AttackData,
    CharacterData,
    Ruleset,
    SpecialData,
    dojo_ruleset,
)
from kumite.games.dojo.names import FIRST_ATTACK, MAX_CHARACTERS, Move
from kumite.games.dojo.records import record_type

PIXEL = 256  # positions and speeds are in 256ths of a pixel
MAX_MOVES = 80
MAX_SPECIALS = 6
_LIMB_TIP = 4  # pixels at the end of a limb that hit but cannot be hit


class Guard(IntEnum):
    ANY = 0
    HIGH = 1
    LOW = 2
    GRAB = 3


class Immunity(IntEnum):
    """Bits."""

    AIR = 1
    SHOTS = 2
    AIR_AND_SHOTS = 3
    ALL = 7


class Motion(IntEnum):
    QCF = 0
    QCB = 1
    DP = 2
    QCF2 = 3


class Role(IntEnum):
    NORMAL = 0
    SHOT = 1
    ANTI_AIR = 2
    ADVANCE = 3
    OVERHEAD = 4
    GRAB = 5
    SUPER = 6


class Weight(IntEnum):
    LIGHT = 0
    MEDIUM = 1
    HEAVY = 2


class Extent:
    """A box in pixels, from its owner's feet in the way it faces."""

    near: int
    far: int
    bottom: int
    top: int


class Span:
    first: int
    last: int


class Attack:
    """`AttackData` in numbers."""

    startup: int
    active: int
    recovery: int
    box: Extent
    exposed: int
    reach: int  # of the box at the end of its travel, with the strongest button
    weight: int
    damage: int
    hits: int
    hit_stun: int
    block_stun: int
    hit_stop: int
    pushback: int
    stun: int
    guard: int
    knockdown: bool
    cancel: bool
    crouched: bool
    chain: int  # one bit per normal, counted from FIRST_ATTACK
    travel: Span
    speed: Annotated[list[int], 3]
    leap: Span
    leap_height: int
    immune: Span
    immune_to: int
    armour: Span
    shoots: bool
    shot_x: int
    shot_y: int
    shot_box: Extent
    shot_speed: Annotated[list[int], 3]
    shot_rise: int
    shot_life: int
    role: int
    motion: int
    kick: bool
    heavier_damage: int
    heavier_recovery: int


class Kit:
    """`CharacterData` in numbers."""

    look: int  # whose art it has
    dizzy_frames: int
    height: int
    crouch_height: int
    half_width: int
    walk_forward: int
    walk_back: int
    dash_distance: int
    dash_frames: int
    back_dash_distance: int
    back_dash_frames: int
    jump_forward: int
    jump_up: int
    favourite_range: int
    special_count: int
    specials: Annotated[list[int], MAX_SPECIALS]
    attacks: Annotated[list[Attack], MAX_MOVES]  # by move


class FrameTables:
    round_seconds: int
    rounds_to_win: int
    health: int
    stun_bar: int
    super_stocks: int
    starting_stocks: int
    meter_percent: int
    chip_percent: int
    character_count: int
    kits: Annotated[list[Kit], MAX_CHARACTERS]


RULES = record_type(FrameTables)


@lru_cache(32)
def rules(ruleset: Ruleset | None = None) -> NDArray[np.void]:
    """An array of one `FrameTables` record, by default of the game as shipped."""
    ruleset = ruleset or dojo_ruleset()
    table = np.zeros(1, RULES)
    _copy(table, ruleset.rules, "round_seconds rounds_to_win health stun_bar super_stocks")
    _copy(table, ruleset.rules, "starting_stocks meter_percent chip_percent")
    table["character_count"] = len(ruleset.roster)
    for kit, character, look in zip(table["kits"][0], ruleset.roster, ruleset.looks, strict=False):
        kit["look"], kit["dizzy_frames"] = look, ruleset.rules.dizzy_frames
        _fill_kit(kit, character)
    return table


def _fine(pixels: Iterable[float]) -> list[int]:
    return [round(value * PIXEL) for value in pixels]


def _copy(record: Any, data: object, names: str) -> None:
    for name in names.split():
        record[name] = getattr(data, name) or 0


def _fill_kit(kit: Any, data: CharacterData) -> None:
    _copy(kit, data, "height crouch_height half_width favourite_range")
    kit["walk_forward"], kit["walk_back"] = _fine(data.walk)
    kit["jump_forward"], kit["jump_up"] = _fine(data.jump)
    kit["dash_distance"], kit["dash_frames"] = data.dash
    kit["back_dash_distance"], kit["back_dash_frames"] = data.back_dash
    kit["special_count"] = len(data.specials)
    kit["specials"][: len(data.specials)] = [special.id for special in data.specials.values()]
    for move, attack in data.attacks.items():
        _fill_attack(kit["attacks"][move], attack)


def _fill_attack(attack: Any, data: AttackData) -> None:
    _copy(attack, data, "box damage hits hit_stun block_stun hit_stop pushback stun knockdown")
    _copy(attack, data, "cancel crouched travel leap leap_height immune armour")
    attack["startup"], attack["active"], attack["recovery"] = data.frames
    attack["exposed"] = data.exposed or max(data.box[1] - _LIMB_TIP, 0)
    attack["weight"] = Weight[data.weight.upper()]
    attack["guard"] = Guard[data.guard.upper()]
    attack["immune_to"] = Immunity[data.immune_to.upper()]
    attack["chain"] = sum(1 << (Move[name.upper()] - FIRST_ATTACK) for name in data.chain)
    attack["speed"] = _fine(data.speed)
    first, last = data.travel or (1, 0)
    travel_frames = min(last, sum(data.frames[:2])) - first + 1
    attack["reach"] = data.box[1] + int(travel_frames * data.speed[2])
    if data.shot:
        attack["shoots"] = True
        attack["shot_x"], attack["shot_y"] = data.shot.start
        attack["shot_box"] = data.shot.box
        attack["shot_speed"] = _fine(data.shot.speed)
        attack["shot_rise"] = round(data.shot.rise * PIXEL)
        attack["shot_life"] = data.shot.life
    if isinstance(data, SpecialData):
        _copy(attack, data, "heavier_damage heavier_recovery")
        attack["role"] = Role[data.role.upper()]
        attack["motion"] = Motion[data.motion.upper()]
        attack["kick"] = data.button == "K"
