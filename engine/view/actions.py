"""From an agent's action to a pad, and back."""

from operator import index
from reprlib import repr as brief
from typing import Any, TypeAlias

from kumite.engine.pad import MOVE_NAMES, MOVE_PADS, STICK, move_of
from kumite.engine.spec import GameSpec
from kumite.engine.view.macros import MACRO, macro_pads, most_specials
from kumite.engine.view.settings import ViewSettings
from kumite.errors import UsageError

# The numbers of one action: a move and an attack, or the one index of a discrete space.
Action: TypeAlias = tuple[int, ...]


class Actions:
    def __init__(self, spec: GameSpec, settings: ViewSettings) -> None:
        attacks = spec.attacks
        if settings.no_attack_buttons_combinations:
            attacks = tuple(attack for attack in attacks if len(attack) <= 1)
        self.specials = _specials(spec, settings)
        slots = range(1, self.specials + 1)
        self.attack_names = (
            *("+".join(attack) or "none" for attack in attacks),
            *(f"special_{slot}" for slot in slots),
        )
        self.discrete = settings.action_space == "discrete"
        attack_pads = (*spec.attack_pads[: len(attacks)], *(MACRO * slot for slot in slots))
        self.pads: dict[Action, int]
        self.sizes: tuple[int, ...]
        if self.discrete:
            self.pads = {(place,): pad for place, pad in enumerate(MOVE_PADS + attack_pads[1:])}
            self.sizes = (len(self.pads),)
        else:
            self.pads = {
                (move, attack): buttons if buttons >= MACRO else direction | buttons
                for move, direction in enumerate(MOVE_PADS)
                for attack, buttons in enumerate(attack_pads)
            }
            self.sizes = (len(MOVE_PADS), len(attack_pads))
        self.no_op: Action = (0,) * len(self.sizes)

    def read(self, given: Any) -> Action:
        """The numbers of an action in any usual form: ints, a list, an array, or names."""
        parts = given.tolist() if hasattr(given, "tolist") else given
        try:
            if not isinstance(parts, list | tuple):
                parts = (parts,)
            action = tuple(map(index, parts))
        except TypeError:
            action = self._read_names(parts)
        if action not in self.pads:
            raise self.refusal(given)
        return action

    def of_pad(self, pad: int) -> Action:
        """The action that holds `pad`, or failing that its buttons, or failing that its stick."""
        by_pad = {held: action for action, held in self.pads.items()}
        stick, buttons = MOVE_PADS[move_of(pad)], pad & ~STICK
        candidates = (stick | buttons, buttons or stick, stick)
        return next(by_pad[each] for each in candidates if each in by_pad)

    def refusal(self, given: object) -> UsageError:
        if brief(given) == "None":
            form = "one number or name" if self.discrete else "(move, attack)"
            return UsageError(
                f"None is not an action. Every path through an agent's code must return {form}."
            )
        if self.discrete:
            valid = f"one of {_numbered((*MOVE_NAMES, *self.attack_names[1:]))}"
        else:
            valid = (
                f"(move, attack). Moves: {_numbered(MOVE_NAMES)}. "
                f"Attacks: {_numbered(self.attack_names)}"
            )
        if "special_" in brief(given) and not self.specials:
            valid += ". Specials need `from kumite import special` in the script, or macro_actions"
        return UsageError(f"{brief(given)} is not an action. An action is {valid}.")

    def _read_names(self, parts: Any) -> Action:
        attacks = tuple(name.casefold() for name in self.attack_names)
        tables = [(*MOVE_NAMES, *attacks[1:])] if self.discrete else [MOVE_NAMES, attacks]
        try:
            return tuple(
                names.index(part.casefold()) if isinstance(part, str) else index(part)
                for part, names in zip(parts, tables, strict=True)
            )
        except (TypeError, ValueError):
            return ()


def _specials(spec: GameSpec, settings: ViewSettings) -> int:
    if not settings.macro_actions:
        return 0
    if not most_specials(spec):
        raise UsageError(f"{spec.title} lists no special moves. Set macro_actions=False.")
    if settings.period < (frames := macro_pads(spec).shape[-1] - 1):
        raise UsageError(f"macro_actions needs steps of {frames} frames or more. Raise step_ratio.")
    return most_specials(spec)


def _numbered(names: tuple[str, ...]) -> str:
    return ", ".join(f"{place} {name}" for place, name in enumerate(names))
