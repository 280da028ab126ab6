"""What a model is told of its task, and how its code is found in what it answers."""

import re
import textwrap

from kumite.agents.language import description
from kumite.engine.pad import MOVE_NAMES
from kumite.engine.spec import GameSpec
from kumite.engine.view import SCRIPT_VIEW, Layout
from kumite.matches.request import DECISION_TIMEOUT

ANSWER = "Answer with the whole file, in one ```python block."
_BLOCK = re.compile(r"^[ \t]*```[^\n`]*\n(.*?)(?:```[ \t]*$|\Z)", re.DOTALL | re.MULTILINE)
_ACT = re.compile(r"^[ \t]*(def act\b|act\s*=)", re.MULTILINE)

_HELPERS = """\
Moves are screen directions, and you may be on either side. So `from kumite import forward, back`: \
`forward(observation)` is the move towards the opponent and `back(observation)` the move away. \
`forward(observation, "down")` is what the move list calls down_forward, and "up" jumps."""


def briefing(spec: GameSpec, instructions: str = "") -> str:
    layout = Layout(spec, SCRIPT_VIEW, 0)
    parts = (
        f"Write a Python agent that wins at a video game. {description.rules_text(spec)}",
        f"Your file defines `act(observation)`. It is called every {SCRIPT_VIEW.period} frames, "
        "and returns two strings, `(move, attack)`, which are held until the next call. Let go of "
        "an attack before you use it again. Globals last for one match. You have the standard "
        f"library and NumPy, no network, and {DECISION_TIMEOUT:g} seconds for a call.",
        f"Moves: {_quoted(MOVE_NAMES)}.\nAttacks: {_quoted(layout.actions.attack_names)}.",
        _HELPERS if spec.has("side") else "",
        '`observation` is a dictionary of ints and strings, with "own" and "opp" as dictionaries '
        f"within it:\n{description.keys_text(layout)}",
        description.moves_text(spec),
        "You may be given any character." if len(spec.characters) > 1 else "",
        'This one does nothing:\n```python\ndef act(observation):\n    return "none", "none"\n```',
        instructions,
        f"Write one that fights well. {ANSWER}",
    )
    return "\n\n".join(filter(None, parts))


def code_in(reply: str) -> str:
    """Returns the last block that defines `act`, or "". A reply of only code needs no fence."""
    reply = reply.replace("\r\n", "\n")
    blocks = _BLOCK.findall(reply) or [reply]
    code = next((block for block in reversed(blocks) if _ACT.search(block)), "")
    return textwrap.dedent(code).strip("\n") + "\n" if code else ""


def _quoted(names: tuple[str, ...]) -> str:
    return ", ".join(f'"{name}"' for name in names)
