"""Blind loops and small rules: their one form, their view, and how they are put into words."""

from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from kumite.engine.pad import MOVE_NAMES
from kumite.engine.rows import Stance
from kumite.engine.spec import GameSpec
from kumite.engine.view import Actions, Observation, ViewSettings
from kumite.engine.view.layout import extras_of
from kumite.engine.view.macros import macro_pads, most_specials, specials_of

LONGEST_LOOP, MOST_CLAUSES = 12, 3
FAR = 1 << 20  # beyond every distance and score

Input: TypeAlias = tuple[int, int]  # a move and an attack, for a fighter who faces right

# A clause tests these signals, each of which is a sum over keys of the observation.
_DISTANCE, _LEAD, _HEIGHT, _STANCE = range(4)
_WEIGHTS = {
    "distance": (_DISTANCE, 1),
    "own_health": (_LEAD, 1),
    "opp_health": (_LEAD, -1),
    "own_points": (_LEAD, 1),
    "opp_points": (_LEAD, -1),
    "opp_y": (_HEIGHT, 1),
    "opp_stance": (_STANCE, 1),
}
_SIGNALS = 4


class Condition(NamedTuple):
    words: str
    signal: int
    low: int
    high: int


ALWAYS = Condition("", _LEAD, -FAR, FAR)
_CONDITIONS = (
    ALWAYS,
    Condition("it is not ahead", _LEAD, -FAR, 0),
    Condition("it is ahead", _LEAD, 1, FAR),
    Condition("the opponent is in the air", _HEIGHT, 1, FAR),
    Condition("the opponent is recovering", _STANCE, int(Stance.RECOVERY), int(Stance.RECOVERY)),
    Condition("the opponent is attacking", _STANCE, int(Stance.STARTUP), int(Stance.ACTIVE)),
)


class Clause(NamedTuple):
    near: int
    far: int
    condition: Condition
    input: Input

    def bounds(self) -> NDArray[np.float32]:
        """Returns the lowest value of each signal at which it holds, and the highest."""
        bounds = np.array([[-FAR] * _SIGNALS, [FAR] * _SIGNALS], np.float32)
        bounds[:, _DISTANCE] = self.near, self.far
        bounds[:, self.condition.signal] = self.condition.low, self.condition.high
        return bounds


class Tactic(NamedTuple):
    """It takes the first clause that holds, and otherwise its loop's input for this step."""

    loop: tuple[Input, ...]
    clauses: tuple[Clause, ...] = ()


class TacticSpace:
    """What a tactic can see and press in one game, with one character."""

    def __init__(
        self, spec: GameSpec, timing: dict[str, Any], character: str, macros: bool = True
    ) -> None:
        self.spec, period = spec, ViewSettings(**timing).period
        has_macros = macros and most_specials(spec) > 0 and period >= macro_pads(spec).shape[-1] - 1
        self.keys = sorted(key for key in _WEIGHTS if self._shows(key))
        self.view = ViewSettings(
            frame_shape=None,
            extras=tuple(extras_of(spec)),
            role_relative=True,
            flatten=True,
            filter_keys=self.keys or ["action"],
            add_last_action=not self.keys,  # a view must show something
            face_right=spec.has("side"),
            macro_actions=has_macros,
            **timing,
        )
        self.weights = np.zeros((len(self.keys) or 2, _SIGNALS), np.float32)
        for line, key in enumerate(self.keys):
            self.weights[line, _WEIGHTS[key][0]] = _WEIGHTS[key][1]
        self.conditions = [c for c in _CONDITIONS if c is ALWAYS or self.weights[:, c.signal].any()]
        self.reach = 0  # the greatest distance worth telling apart, if the game shows distances
        if "distance" in self.keys:
            self.reach = min(spec.field("x").high - spec.field("x").low, spec.width)
        self.buttons = len(spec.attacks)  # the attacks after these are specials
        specials = (
            specials_of(spec.characters[spec.character_index(character)]) if character else []
        )
        self.attack_names = [
            *Actions(spec, self.view).attack_names[: self.buttons],
            *(special.name for special in specials if has_macros),
        ]

    def _shows(self, key: str) -> bool:
        name = "x" if key == "distance" else key.partition("_")[2]
        field = self.spec.field(name) if self.spec.has(name) else None
        return field is not None and field.group != "hidden" and field.width == 1

    def signals(self, observations: Observation) -> NDArray[np.float32]:
        values = np.column_stack([observations[key] for key in self.keys]).astype(np.float32)
        return values @ self.weights

    def describe(self, tactic: Tactic) -> str:
        inputs = ", ".join(map(self._input_name, tactic.loop))
        if not tactic.clauses:
            verb = "repeats" if len(tactic.loop) > 1 else "holds"
            return f"It {verb} {inputs} without looking."
        tests = [
            f"{self._test(clause)}, it presses {self._input_name(clause.input)}"
            for clause in tactic.clauses
        ]
        return f"If {'. If '.join(tests)}. Otherwise it holds {inputs}."

    def _input_name(self, given: Input) -> str:
        move, attack = given
        if attack >= self.buttons:
            return self.attack_names[attack]
        direction = MOVE_NAMES[move].replace("_", "-")
        if self.view.face_right:
            direction = direction.replace("left", "back").replace("right", "forward")
        parts = [direction] * bool(move) + [self.attack_names[attack]] * bool(attack)
        return "+".join(parts) or "nothing"

    @staticmethod
    def _test(clause: Clause) -> str:
        near, far = clause.near, clause.far
        where = f"{near} to {far} pixels away" if near else f"within {far} pixels"
        if far == FAR:
            where = f"{near} pixels away or more" if near else ""
        parts = (where and f"the opponent is {where}", clause.condition.words)
        return " and ".join(filter(None, parts)).replace(" and the opponent is", " and")


class TacticBatch:
    """Plays one tactic in each of many matches."""

    def __init__(self, space: TacticSpace, matches: int) -> None:
        self._space, self._all = space, np.arange(matches)
        self._inputs = np.zeros((matches, MOST_CLAUSES + LONGEST_LOOP, 2), np.int64)
        self._lengths, self._steps = np.ones(matches, np.int64), np.zeros(matches, np.int64)
        self._bounds = np.zeros((2, MOST_CLAUSES, _SIGNALS, matches), np.float32)
        self._looks = False

    def begin(self, match: int, tactic: Tactic) -> None:
        self._lengths[match], self._steps[match] = len(tactic.loop), 0
        self._inputs[match, MOST_CLAUSES : MOST_CLAUSES + len(tactic.loop)] = tactic.loop
        self._bounds[0, :, _DISTANCE, match] = FAR  # so that an unused clause never holds
        for place, clause in enumerate(tactic.clauses):
            self._looks = True
            self._inputs[match, place] = clause.input
            self._bounds[:, place, :, match] = clause.bounds()

    def act(self, observations: Observation) -> NDArray[np.int64]:
        places = MOST_CLAUSES + self._steps % self._lengths
        self._steps += 1
        if self._looks:
            signals = self._space.signals(observations).T.copy()
            holds = ((self._bounds[0] <= signals) & (signals <= self._bounds[1])).all(axis=1)
            places = np.where(holds.any(axis=0), holds.argmax(axis=0), places)
        return self._inputs[self._all, places]
