"""Refuses frame data whose values are each in range, but do not work together."""

from collections.abc import Iterator

from kumite.errors import unknown
from kumite.games.dojo.fields import HIGHEST
from kumite.games.dojo.frame_data import AttackData, BoxData, CharacterData, SpecialData
from kumite.system.tables import BadValue

_Faults = Iterator[tuple[str, str]]  # a key, and what is wrong with it
_POSTURES = ("stand_", "crouch_")


def check_character(character: CharacterData, original: CharacterData) -> None:
    """Raises `BadValue` for the first fault, with its key inside the character's table."""
    if character.crouch_height > character.height:
        raise BadValue("crouch_height", f"it must be at most the height, {character.height}.")
    for name, normal in character.normals.items():
        faults = _attack_faults(normal, original.normals[name])
        for key, fault in (*faults, *_normal_faults(name, normal, character)):
            raise BadValue(f"normals.{name}.{key}", fault)
    for name, special in character.specials.items():
        faults = _attack_faults(special, original.specials[name])
        for key, fault in (*faults, *_special_faults(special, character)):
            raise BadValue(f"specials.{name}.{key}", fault)


def _box_faults(key: str, box: BoxData) -> _Faults:
    near, far, bottom, top = box
    if near >= far or bottom >= top:
        yield key, "write [near, far, bottom, top], with near below far and bottom below top."


def _attack_faults(attack: AttackData, original: AttackData) -> _Faults:
    length, active = sum(attack.frames), attack.frames[1]
    if (attack.guard == "grab") != (original.guard == "grab"):
        yield "guard", "a strike cannot become a grab, nor a grab a strike. Remove it."
    for key in ("travel", "leap", "immune", "armour"):
        span = getattr(attack, key)
        if span and not span[0] <= min(span[1], length):
            yield key, f"write [first, last], in order, starting within the move's {length} frames."
    if attack.leap and not attack.leap[0] < attack.leap[1] <= length:
        yield "leap", f"it must end after it starts, and within the move's {length} frames."
    if attack.leap and attack.guard == "grab":
        yield "leap", "a grab cannot leave the ground. Remove it."
    for key, span_key in (("speed", "travel"), ("leap_height", "leap"), ("immune_to", "immune")):
        if getattr(attack, key) != getattr(original, key) and not getattr(attack, span_key):
            yield key, f"it has no effect without `{span_key}`. Add that, or remove this."
    if shot := attack.shot:
        if attack.box != original.box:
            yield "box", "a projectile hits with shot.box. Set that instead."
        yield from _box_faults("shot.box", shot.box)
        if not 0 <= shot.start[1] + shot.rise * shot.life <= HIGHEST:
            yield "shot.rise", f"it must stay 0 to {HIGHEST} pixels high. Lessen `rise` or `life`."
        return
    yield from _box_faults("box", attack.box)
    if attack.box[2] < 0:
        yield "box", "its bottom is under the floor. Make it 0 or more."
    if attack.hits > (1 if attack.guard == "grab" else active):
        yield (
            "hits",
            f"a grab hits once, and a strike at most once in each of {active} active frames.",
        )


def _normal_faults(name: str, normal: AttackData, character: CharacterData) -> _Faults:
    if normal.leap:
        yield "leap", "only a special can leap. Remove it."
    if name.startswith("jump_") and normal.travel:
        yield "travel", "a jumping attack moves with its jump. Remove it."
    if not name.startswith(_POSTURES):
        yield from _follow_up_faults(normal)
    grounded = [each for each in character.normals if not each.startswith("jump_")]
    for target in normal.chain:
        if target not in grounded:
            yield "chain", str(unknown("normal", target, grounded))
        elif normal.chain.count(target) > 1:
            yield "chain", f"it names {target} twice. Keep one."


def _special_faults(special: SpecialData, character: CharacterData) -> _Faults:
    yield from _follow_up_faults(special)
    for name, other in character.specials.items():
        if other is not special and (other.motion, other.button) == (
            special.motion,
            special.button,
        ):
            yield "motion", f"{name} has the same motion and button. Change one of them."


def _follow_up_faults(attack: AttackData) -> _Faults:
    for key in ("cancel", "chain"):
        if getattr(attack, key):
            yield key, "only standing and crouching normals lead into other moves. Remove it."
