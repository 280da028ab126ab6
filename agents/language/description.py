"""A game and its state in words, made from its spec and a View's layout, so any game has them."""

from collections.abc import Iterator, Mapping

from kumite.engine.pad import MOVE_NAMES, MOVE_PADS, mirrored
from kumite.engine.spec import GameSpec, MoveHint
from kumite.engine.view import SCRIPT_VIEW, Layout, Observation, ViewSettings
from kumite.engine.view.layout import ObservationKey
from kumite.errors import UsageError

# The moves by the opponent's place: for a fighter on the left, "right" is "forward".
RELATIVE_MOVES = tuple(n.replace("right", "forward").replace("left", "back") for n in MOVE_NAMES)

# Of the fields that have one meaning in every game; see `engine/rows.py`.
_MEANINGS = {
    "timer": "seconds left in the round",
    "stage": "of the arcade ladder; of no use here",
    "distance": "between the fighters, left to right",
    "health": "the fighter loses the round at its lowest",
    "points": "the higher score wins",
    "wins": "rounds won",
    "side": "0 on the left of the other fighter, 1 on the right",
    "x": "position, rising to the right",
    "vx": "change of x per frame",
    "vy": "change of y per frame",
    "facing": "1 to the right, -1 to the left",
    "move": "what the fighter is doing",
    "stance": "an attack goes through startup, active and recovery",
    "busy": "frames until the fighter can act",
    "combo": "hits in the combo that this fighter is landing",
    "shot_heading": "which way this fighter's projectile flies; 0 with none out",
}


def why_not_in_words(spec: GameSpec) -> str:
    """Nothing if a language model can follow this game."""
    if any(field.group != "hidden" for field in spec.fields):
        return ""
    return "its state is unknown, and a language model is shown no picture."


def rules_text(spec: GameSpec) -> str:
    score = "more points" if spec.has("points") else "more health left"
    lines = [f"{spec.title} is a fighting game for two, at {spec.frame_rate:.0f} frames a second."]
    if spec.has("health") or spec.has("points"):
        knockout = "knocking the opponent out, or by " if spec.has("health") else ""
        lines.append(f"Win a round by {knockout}having {score} when it ends.")
    if spec.rounds_to_win > 1:
        lines.append(f"{spec.rounds_to_win} rounds win the match.")
    if spec.has("health"):
        lines.append("Holding back, away from the opponent, blocks; down_back blocks low attacks.")
    return " ".join(lines)


def moves_text(spec: GameSpec, character: str = "") -> str:
    """Describes one character's moves, or everyone's with the shared ones stated once."""
    fighters = [each for each in spec.characters if each.moves and character in ("", each.name)]
    if not fighters:
        return ""
    shared = [m for m in fighters[0].moves if all(m in each.moves for each in fighters)]
    lines = ["Special moves take one direction per step, with the attack on the last."]
    for fighter in fighters:
        if own := [move for move in fighter.moves if move not in shared]:
            lines += [f"{fighter.name}: {fighter.style}", *(_move(spec, move) for move in own)]
    if len(fighters) > 1 and shared:
        lines.append("Everyone:")
    return "\n".join([*lines, *(_move(spec, move) for move in shared)])


def keys_text(layout: Layout, with_labels: bool = True) -> str:
    """Describes each key of an observation. Those of `own` and `opp` are given once."""
    top = [entry for entry in layout.entries if len(entry.path) == 1]
    own = [entry for entry in layout.entries if entry.path[0] == "own"]
    lines = [_key(entry, with_labels) for entry in top]
    if own:
        lines.append("- own, opp: your fighter and the opponent. Each has these keys:")
        lines += (f"  {_key(entry, with_labels)}" for entry in own)
    return "\n".join(lines)


def state_text(observation: Observation) -> str:
    top = {key: value for key, value in observation.items() if not isinstance(value, Mapping)}
    parts = [("", top), *((f"{key}: ", observation.get(key)) for key in ("own", "opp"))]
    return "\n".join(
        title + " ".join(f"{key}={value}" for key, value in part.items())
        for title, part in parts
        if part
    )


def view_in_words(changes: Mapping[str, object]) -> ViewSettings:
    """Returns a script's view, and allows only the changes that keep it readable as text."""
    allowed = ("step_ratio", "repeat_action", "delay", "extras")
    if others := [name for name in changes if name not in (*allowed, "format")]:
        raise UsageError(f"A language model's view has only {', '.join(allowed)}, not {others[0]}.")
    return SCRIPT_VIEW.changed(changes)


def screen_move(move: str, on_the_right: bool) -> int:
    """Returns the number of a move by either of its names."""
    if move in MOVE_NAMES:
        return MOVE_NAMES.index(move)
    number = RELATIVE_MOVES.index(move)
    return MOVE_PADS.index(mirrored(MOVE_PADS[number])) if on_the_right else number


def _key(entry: ObservationKey, with_labels: bool) -> str:
    name = entry.path[-1]
    return f"- {name}: {'; '.join(_facts(name, entry, with_labels))}"


def _facts(name: str, entry: ObservationKey, with_labels: bool) -> Iterator[str]:
    if not entry.labels:
        amount = f"a list of {entry.shape[0]} numbers, " if entry.shape[0] > 1 else ""
        yield f"{amount}{entry.low} to {entry.high}"
    else:
        yield f"one of {', '.join(entry.labels)}" if with_labels else "a name"
    if name in _MEANINGS:
        yield _MEANINGS[name]


def _move(spec: GameSpec, move: MoveHint) -> str:
    def button(name: str) -> str:
        """`P` stands for any punch."""
        kin = [each for each in spec.buttons if each.endswith(name)]
        return name if name in spec.buttons or not kin else kin[-1]

    steps = [RELATIVE_MOVES[direction] for direction in move.motion] or ["none"]
    steps[-1] = f"{steps[-1]} {'+'.join(map(button, move.buttons))}".strip()
    return f"- {move.name}: {', '.join(steps)}. {move.note}".rstrip()
