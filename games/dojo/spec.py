"""Dojo's spec, made from its data files without loading the compiler."""

from functools import cache

from kumite.engine import pad
from kumite.engine.rows import choice_labels
from kumite.engine.spec import Capability, Character, FrameData, GameSpec, Mode, MoveHint, Option
from kumite.games.dojo import names
from kumite.games.dojo.fields import dojo_fields
from kumite.games.dojo.frame_data import (
    AttackData,
    CharacterData,
    Ruleset,
    SpecialData,
    dojo_ruleset,
    roster,
    rules_version,
)


def _motion(*directions: str) -> tuple[int, ...]:
    return tuple(pad.MOVE_NAMES.index(direction) for direction in directions)


MOTIONS = {
    "qcf": _motion("down", "down_right", "right"),
    "qcb": _motion("down", "down_left", "left"),
    "dp": _motion("right", "down", "down_right"),
    "qcf2": _motion("down", "down_right", "right") * 2,
}

_SHARED_MOVES = (
    MoveHint("Throw", (), ("LP", "LK"), "Beats blocking. Press it again to break one."),
    MoveHint("Overhead", (), ("MP", "MK"), "Must be blocked standing."),
    MoveHint("Smash", (), ("HP", "HK"), "Slow, and knocks down."),
    MoveHint("Sweep", _motion("down"), ("HK",), "Must be blocked crouching."),
    MoveHint("Dash", _motion("right", "right"), (), "Backwards too."),
)


_POSTURES = {"stand": "standing", "crouch": "crouching", "jump": "jumping"}
_PAIRS = dict(zip(("throw", "overhead", "smash"), names.PAIRS, strict=True))


def _press(*buttons: str) -> int:
    return sum(pad.button(names.BUTTONS.index(button)) for button in buttons)


def _frame_data(name: str, attack: AttackData, half_width: int) -> FrameData:
    posture, _, button = name.partition("_")
    if isinstance(attack, SpecialData):
        title, role = attack.title, str(attack.role)
        pads = [pad.MOVE_PADS[direction] for direction in MOTIONS[attack.motion]]
        pads[-1] |= _press(f"L{attack.button}")
    elif name in _PAIRS:
        title, role = f"{name} ({'+'.join(_PAIRS[name])})", "throw" if name == "throw" else ""
        pads = [_press(*_PAIRS[name])]
    else:
        title = f"{_POSTURES[posture]} {button.upper()}"
        if attack.knockdown and attack.guard == "low":
            title = f"sweep ({title})"
        beats_jumps = attack.immune is not None and attack.immune_to == "air"
        role = "jump" if posture == "jump" else "anti_air" if beats_jumps else ""
        pads = [_press(button.upper()) | (pad.DOWN if posture == "crouch" else 0)]
    startup, active, recovery = attack.frames
    after_last_hit = -(-active // attack.hits) - 1 if attack.shot is None else active - 1
    return FrameData(
        move=name,
        title=title,
        pads=tuple(pads),
        startup=startup,
        recovery=recovery,
        on_block=attack.block_stun - after_last_hit - recovery,
        damage=attack.damage * attack.hits,
        reach=names.SCREEN_WIDTH if attack.shot else attack.box[1] + half_width,
        guard=attack.guard,
        role=role,
        special=isinstance(attack, SpecialData),
    )


def _character(data: CharacterData, look: int) -> Character:
    specials = (
        MoveHint(
            special.title, MOTIONS[special.motion], (special.button,), special.note, special.role
        )
        for special in data.specials.values()
    )
    art = roster()[look].name.lower()
    return Character(
        name=data.name,
        style=data.style,
        outfits=names.OUTFITS,
        portraits=tuple(f"dojo/portraits/{art}-{outfit}.png" for outfit in range(names.OUTFITS)),
        moves=(*specials, *_SHARED_MOVES),
        frame_data=tuple(
            _frame_data(name, attack, data.half_width)
            for name, attack in (data.normals | data.specials).items()
        ),
    )


@cache
def dojo_spec() -> GameSpec:
    return spec_of(dojo_ruleset())


def spec_of(ruleset: Ruleset) -> GameSpec:
    """Under Dojo's own id, title and version, which a variant replaces."""
    return GameSpec(
        id="dojo",
        title="Dojo",
        version=rules_version(),
        buttons=names.BUTTONS,
        attacks=((), *((button,) for button in names.BUTTONS), *names.PAIRS),
        fields=dojo_fields(ruleset),
        height=names.SCREEN_HEIGHT,
        width=names.SCREEN_WIDTH,
        frame_rate=names.FRAME_RATE,
        capabilities=(
            Capability.SNAPSHOTS,
            Capability.DRAWS_ROWS,
            Capability.HITBOXES,
            Capability.SOUND,
            Capability.CPU_HANDOVER,
        ),
        characters=tuple(map(_character, ruleset.roster, ruleset.looks)),
        modes=tuple(Mode),
        options=(Option("dummy", choice_labels(names.Dummy)),),
        cpu_levels=tuple(range(1, 9)),
        rounds_to_win=ruleset.rules.rounds_to_win,
        stages=names.LADDER_STAGES,
        sound_rate=24_000,
        sound_tracks=("effects", "music"),
    )
