"""Every field of the row on screen, with what has changed since the frame before."""

from typing import Any

from kumite.engine.pad import MOVE_NAMES, button, move_of
from kumite.engine.rows import Field, Flag
from kumite.engine.spec import GameSpec
from kumite.gui.viewer.scene import Scene
from kumite.gui.widgets.value_list import ValueLine, ValueList, heading

# Those that explain an exchange come first; the rest follow in the game's order.
_FIRST = ("pad", "move", "stance", "busy", "health", "points", "combo", "struck", "struck_by")


class Inspector(ValueList):
    def __init__(self) -> None:
        super().__init__("State", cell_width=92)

    def show_scene(self, scene: Scene) -> None:
        spec, now = scene.spec, scene.row
        before = scene.rows[-2] if len(scene.rows) > 1 else now
        fields = [spec.field(name) for name in _FIRST if spec.has(name)]
        fields += [field for field in spec.fields if field.name not in _FIRST]
        lines: dict[bool, list[ValueLine]] = {True: [], False: []}
        for field in fields:
            values, earlier = now[field.name].tolist(), before[field.name].tolist()
            if not field.per_seat:
                values, earlier = [values], [earlier]
            cells = tuple(_text(spec, field, value) for value in values)
            changed = tuple(new != old for new, old in zip(values, earlier, strict=True))
            lines[field.per_seat].append(ValueLine(field.name, cells, changed))
        self.show_lines(
            [heading("Fighters", "P1", "P2"), *lines[True], heading("Match"), *lines[False]]
        )


def _text(spec: GameSpec, field: Field, value: Any) -> str:
    if isinstance(value, list):
        return " ".join(map(str, value))
    if field.name == "pad":
        held = [name for index, name in enumerate(spec.buttons) if value & button(index)]
        stick = [MOVE_NAMES[move_of(value)]] if move_of(value) or not held else []
        return " ".join(stick + held)
    if field.name == "flags":
        return " ".join(str(flag.name).lower() for flag in Flag if value & flag) or "none"
    return field.labels[value] if 0 <= value < len(field.labels) else str(value)
