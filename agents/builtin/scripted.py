"""Two scripted styles of play. They see what any script sees, and act as often."""

import random
from abc import abstractmethod
from collections import deque
from collections.abc import Sequence
from typing import TypeAlias, TypeVar

from kumite.agents.controller import Policy
from kumite.agents.reports import Thought
from kumite.engine.pad import MOVE_NAMES, MOVE_PADS, mirrored
from kumite.engine.spec import GameSpec
from kumite.engine.view import SCRIPT_VIEW, Observation

# One action per decision, with the moves of a fighter who faces right.
Plan: TypeAlias = list[tuple[str, str]]
_Choice = TypeVar("_Choice")

_FIELDS = (
    *("timer", "health", "super_count", "character", "side", "x", "y", "vx", "vy"),
    *("move", "stance", "busy", "shot_heading", "shot_x"),
)
_ATTACKS = ("LP", "MP", "HP", "LK", "MK", "HK", "LP+LK", "MP+MK")
_MIRRORED = {
    name: MOVE_NAMES[MOVE_PADS.index(mirrored(pad))]
    for name, pad in zip(MOVE_NAMES, MOVE_PADS, strict=True)
}

FORWARD, BACK = ("right", "none"), ("left", "none")
GUARD_LOW, WAIT = ("down_left", "none"), ("none", "none")
THROW_RANGE, JAB_RANGE, KICK_RANGE = 50, 64, 82


class _Scripted(Policy):
    """Reacts where it must, and otherwise carries out short plans."""

    def incompatibility(self, spec: GameSpec) -> str:
        attacks = {"+".join(attack) for attack in spec.attacks}
        lacking = [name for name in _FIELDS if not spec.has(name)]
        lacking += [name for name in _ATTACKS if name not in attacks]
        if not lacking:
            return ""
        return (
            f"it needs fields and buttons that this game lacks ({', '.join(lacking)}). "
            "Choose random, the game's CPU or a script."
        )

    def launch(self, spec: GameSpec, seat: int, seed: int) -> None:
        self.version = "1"
        self.settings = SCRIPT_VIEW
        self._move_lists = {character.name: character.moves for character in spec.characters}
        self._random = random.Random(seed)
        self._plan: deque[tuple[str, str]] = deque()

    def decide(self, observation: Observation) -> object:
        self.own, self.opp = observation["own"], observation["opp"]
        self.distance, self.timer = observation["distance"], observation["timer"]
        if self.own["stance"] in ("hit_stun", "block_stun", "down", "dizzy"):
            self.aim("Stunned or down: holding guard")
            self._plan = deque([self.guard()])
        elif not self._plan:
            self.aim("Still busy: holding guard")
            self._plan = deque(self.plan() if self.own["busy"] <= 4 else [self.guard()])
        move, attack = self._plan.popleft()
        return _MIRRORED[move] if self.own["side"] else move, attack

    @abstractmethod
    def plan(self) -> Plan:
        """Returns what to do next, now that the fighter can act."""

    def aim(self, text: str) -> None:
        """Says what the next plan is for."""
        self.thought = Thought(text=text)

    def chance(self, probability: float) -> bool:
        return self._random.random() < probability

    def pick(self, choices: Sequence[_Choice]) -> _Choice:
        return choices[int(self._random.random() * len(choices))]

    def special(self, role: str, strength: str = "H") -> Plan:
        """Returns the inputs for a move of this role, or nothing if the character has none."""
        hints = [hint for hint in self._move_lists[self.own["character"]] if hint.role == role]
        if not hints or (role == "super" and not self.own["super_count"]):
            return []
        hint = self.pick(hints)
        attack = "+".join(strength + name if name in "PK" else name for name in hint.buttons)
        *lead, last = (MOVE_NAMES[move] for move in hint.motion)
        return [*((move, "none") for move in lead), (last, attack)]

    def guard(self) -> tuple[str, str]:
        if self.own["move"] == "thrown" and self.chance(0.3):
            return "left", "LP+LK"
        return BACK if self.opp["y"] > 0 or self.opp["move"] == "overhead" else GUARD_LOW

    def combo(self) -> Plan:
        """Returns a crouching attack that cancels into a special move."""
        finisher = self.special("advance") or self.special("shot")
        if not finisher:
            return [("down", "HK")]
        return [(finisher[0][0], "MP" if self.distance < JAB_RANGE else "MK"), *finisher[1:]]

    @property
    def threatened(self) -> bool:
        return self.opp["stance"] in ("startup", "active") and self.distance < 125

    @property
    def opening(self) -> int:
        """The number of frames for which the opponent can be hit freely."""
        if self.opp["stance"] == "dizzy":
            return 60
        return int(self.opp["busy"]) if self.opp["stance"] in ("recovery", "hit_stun") else 0

    @property
    def jumped_at(self) -> bool:
        closing = self.opp["vx"] * (self.own["x"] - self.opp["x"]) > 0
        return bool(closing and self.opp["move"].startswith("jump"))

    @property
    def shot_distance(self) -> int:
        """The distance that the opponent's projectile has left to fly, or 1000 with none."""
        gap = (self.own["x"] - self.opp["shot_x"]) * self.opp["shot_heading"]
        return int(gap) if gap > 0 else 1000


class Brawler(_Scripted):
    """Always moving forward: dashes, jumps in, and mixes lows with overheads and throws."""

    def plan(self) -> Plan:
        if self.own["y"] > 0:
            self.aim("Jumping in")
            falling_on_them = self.own["vy"] <= 0 and self.distance < 100
            return [("right", "HK") if falling_on_them else FORWARD]
        if self.shot_distance < 150:
            self.aim("Getting past a projectile")
            return [("up_right", "none")] if self.shot_distance > 70 else [GUARD_LOW]
        if self.opp["stance"] == "down":
            self.aim("Standing over a knockdown")
            return [FORWARD if self.distance > THROW_RANGE else WAIT]
        if self.opening > 8 and self.distance < KICK_RANGE:
            self.aim("Punishing an opening")
            return (self.opening > 30 and self.special("super")) or self.combo()
        if self.threatened and self.chance(0.8):
            self.aim("Blocking an attack")
            return [self.guard()]
        if self.jumped_at and self.distance < 85:
            self.aim("Stopping a jump")
            return [("down", "HP")]
        if self.distance < THROW_RANGE:
            self.aim("Up close: throw, low or overhead")
            grab = self.special("grab") or [("right", "LP+LK")]
            mix_up = self.special("overhead") or [("none", "MP+MK")]
            return self.pick([[("right", "LP+LK")], grab, mix_up, [("down", "LK")], self.combo()])
        if self.distance < KICK_RANGE:
            self.aim("In kicking range: poking")
            ender = self.special("super") or [("down", "HK")]
            return self.pick([self.combo(), [("down", "MK")], [FORWARD], [GUARD_LOW], ender])
        if self.distance < 140:
            self.aim("Looking for a way in")
            rush = self.special("advance", "M") or [FORWARD]
            return self.pick([[("up_right", "none")], rush, [GUARD_LOW], *[[FORWARD]] * 5])
        self.aim("Closing the distance")
        return self.pick([[FORWARD, WAIT, FORWARD], [FORWARD]])


class Sentinel(_Scripted):
    """Gives ground, throws what it can from afar, stops jumps and punishes mistakes."""

    def plan(self) -> Plan:
        if self.own["y"] > 0:
            self.aim("In the air")
            return [("none", "MK") if self.distance < 80 else WAIT]
        if self.jumped_at:
            self.aim("Answering a jump")
            if self.distance < 85:
                return [("down", "HP")] if self.chance(0.5) else [BACK, BACK]
            in_time = self.distance < 135 and self.chance(0.25)
            return (in_time and self.special("anti_air", "M")) or [BACK]
        if self.shot_distance < 90 or (self.threatened and self.chance(0.85)):
            self.aim("Blocking an attack")
            return [self.guard()]
        if self.opening > 8 and self.distance < KICK_RANGE:
            self.aim("Punishing an opening")
            return [("down", "HK")] if self.distance > JAB_RANGE else self.combo()
        if self.opp["stance"] == "down":
            self.aim("Backing off from a knockdown")
            return [BACK]
        if self.distance < THROW_RANGE:
            self.aim("Too close: making room")
            return self.pick([[("left", "LP+LK")], [("down", "LP")], [GUARD_LOW], [BACK]])
        if self.distance < KICK_RANGE + 6:
            self.aim("In kicking range: poking")
            return self.pick([[("none", "MK")], [("down", "MK")], [BACK, WAIT, BACK], [GUARD_LOW]])
        if not self.own["shot_heading"] and self.distance > 100 and self.chance(0.6):
            shot = self.special("shot", self.pick("LMH"))
            if shot:
                self.aim("Throwing a projectile")
                return self.special("super") or shot
        if self.own["health"] <= self.opp["health"] and self.timer < 35:
            self.aim("Not ahead, and time is short: closing in")
            return [FORWARD]
        self.aim("Keeping its distance")
        return self.pick([[BACK], [BACK], [GUARD_LOW]] if self.distance < 170 else [[FORWARD]])
