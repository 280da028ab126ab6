"""The facts that events and reports are made of: rounds, blows, attacks and openings.

Each rests on the standard fields alone. A game with no `struck` has a hit wherever health falls
or points rise, and one with no `stance` has no attacks.
"""

from bisect import bisect_right
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kumite.engine.pad import FIRST_BUTTON_BIT
from kumite.engine.rows import Phase, Row, Rows, Stance, Struck
from kumite.engine.spec import GameSpec
from kumite.replays.frames import runs

# In a game that counts no combos, hits this close together make one opening.
_FLURRY_SECONDS = 0.75
_CORNER = 0.1  # of the stage's width, at each end
_OF_ROUNDS = ("phase", "round", "timer", "wins", "health", "points")
# All that is read from a row here.
FIELDS = frozenset((*_OF_ROUNDS, "stance", "move", "busy", "struck", "struck_by", "combo"))
_CLEAN = (Struck.HIT, Struck.COUNTER_HIT, Struck.THROWN)


class Round(NamedTuple):
    number: int
    frames: range  # those that were fought, with the one that decided it
    decided: bool
    winner: int | None
    on_time: bool


class Blow(NamedTuple):
    frame: int
    seat: int  # who dealt it
    struck: Struck
    move: str
    damage: int
    follows_up: bool  # it came within a combo


class AttackResult(StrEnum):
    HIT = "hit"
    BLOCKED = "blocked"
    BROKEN = "broken"  # a throw
    WHIFFED = "whiffed"
    STOPPED = "stopped"  # before it came out


@dataclass
class AttackUse:
    frame: int
    seat: int
    move: str
    came_out: bool
    blows: list[Blow] = field(default_factory=list)

    @property
    def result(self) -> AttackResult:
        taken = {blow.struck for blow in self.blows}
        if taken - {Struck.BLOCKED, Struck.BROKE_THROW}:
            return AttackResult.HIT
        if taken:
            return AttackResult.BLOCKED if Struck.BLOCKED in taken else AttackResult.BROKEN
        return AttackResult.WHIFFED if self.came_out else AttackResult.STOPPED


@dataclass
class Opening:
    """A clean hit, and all that followed from it."""

    seat: int
    blows: list[Blow]
    punish: bool  # the opponent was caught recovering

    @property
    def damage(self) -> int:
        return sum(blow.damage for blow in self.blows)


class FightAnalysis:
    def __init__(self, spec: GameSpec, first_row: Row, rows: Rows) -> None:
        self.spec, self.rows = spec, rows
        self._first_row = first_row
        self.score = next((name for name in ("health", "points") if spec.has(name)), None)
        self.has_blows = spec.has("struck")
        self.has_attacks = all(map(spec.has, ("move", "stance", "struck", "struck_by")))
        self.has_punishes = all(map(spec.has, ("stance", "busy", "struck")))
        self.fought: NDArray[np.bool_] = self.before("phase") == Phase.FIGHT

    def before(self, name: str) -> NDArray[np.int32]:
        """Returns a field as it was just before each frame."""
        return np.concatenate(([self._first_row[name]], self.rows[name]))[:-1]

    def presses(self, seat: int) -> NDArray[np.bool_]:
        """Marks the frames of a fight on which a button goes down."""
        fresh = self.rows["pad"][:, seat] & ~self.before("pad")[:, seat]
        pressed: NDArray[np.bool_] = self.fought & (fresh >> FIRST_BUTTON_BIT != 0)
        return pressed

    def cornered(self, seat: int) -> NDArray[np.bool_]:
        """Marks the frames spent near an end of the stage, with the opponent on the open side."""
        x, own, other = self.spec.field("x"), *self.rows["x"].T[[seat, 1 - seat]]
        margin = _CORNER * (x.high - x.low)
        left = (own <= x.low + margin) & (own < other)
        right = (own >= x.high - margin) & (own > other)
        cornered: NDArray[np.bool_] = self.fought & (left | right)
        return cornered

    @cached_property
    def scores(self) -> NDArray[np.int64]:
        """Each seat's health or points at each frame. A team's are summed."""
        if self.score is None:
            return np.zeros((len(self.rows), 2), int)
        return _per_seat(self.rows[self.score])

    @cached_property
    def dealt(self) -> NDArray[np.int64]:
        """The damage that each seat dealt, or the points that it scored, at each frame."""
        if self.score is None:
            return self.scores
        change = self.scores - _per_seat(self.before(self.score))
        gain = change if self.score == "points" else -change[:, ::-1]
        return np.where(self.fought[:, None], gain.clip(0), 0)

    @cached_property
    def rounds(self) -> list[Round]:
        found, spec = [], self.spec
        won = self.rows["wins"] > self.before("wins") if spec.has("wins") else None
        for count, frames in enumerate(runs(self.fought), 1):
            last = self.rows[frames[-1]]
            decided = bool(last["phase"] != Phase.FIGHT)
            winners = [] if won is None else np.flatnonzero(won[frames[-1]]).tolist()
            number = int(self.rows[frames[0]]["round"]) if spec.has("round") else count
            winner = winners[0] if len(winners) == 1 else None
            on_time = decided and spec.has("timer") and bool(last["timer"] <= 0)
            found.append(Round(number, frames, decided, winner, on_time))
        return found

    @cached_property
    def blows(self) -> list[Blow]:
        """The blows, in order of their frames."""
        if not self.has_blows:
            return self._blows_from_score()
        rows, spec = self.rows, self.spec
        frames, victims = np.nonzero(rows["struck"])
        fought = self.fought[frames]
        frames, victims = frames[fought], victims[fought]
        seats, nothing = 1 - victims, np.zeros_like(frames)
        columns = (
            frames,
            seats,
            rows["struck"][frames, victims],
            rows["struck_by"][frames, victims] if spec.has("struck_by") else nothing,
            self.dealt[frames, seats],
            rows["combo"][frames, seats] > 1 if spec.has("combo") else nothing,
        )
        found = []
        for frame, seat, struck, move, damage, combo in np.column_stack(columns).tolist():
            label, follows_up = self._label("struck_by", move), bool(combo) and struck in _CLEAN
            found.append(Blow(frame, seat, Struck(struck), label, damage, follows_up))
        return found

    @cached_property
    def attacks(self) -> list[AttackUse]:
        """The attacks, in order of their frames."""
        if not self.has_attacks:
            return []
        return sorted(self._attacks_of(0) + self._attacks_of(1), key=lambda attack: attack.frame)

    @cached_property
    def openings(self) -> list[Opening]:
        found: list[Opening] = []
        newest: dict[int, Opening] = {}
        for blow in self.blows:
            if blow.follows_up and blow.seat in newest:
                newest[blow.seat].blows.append(blow)
            elif blow.struck in _CLEAN:
                newest[blow.seat] = Opening(blow.seat, [blow], self._punishes(blow))
                found.append(newest[blow.seat])
        return found

    def _blows_from_score(self) -> list[Blow]:
        found, gap = [], _FLURRY_SECONDS * self.spec.frame_rate
        latest = [-gap - 1] * 2
        for frame, seat in np.argwhere(self.dealt).tolist():
            follows_up = frame - latest[seat] <= gap and latest[seat] >= latest[1 - seat]
            damage = int(self.dealt[frame, seat])
            found.append(Blow(frame, seat, Struck.HIT, "", damage, follows_up))
            latest[seat] = frame
        return found

    def _attacks_of(self, seat: int) -> list[AttackUse]:
        stance = np.where(self.fought, self.rows["stance"][:, seat], Stance.FREE)
        attacks = []
        for wind_up in runs(stance == Stance.STARTUP):
            # A press may still turn into another move as it winds up, so the last name counts.
            move = self._label("move", int(self.rows["move"][wind_up[-1], seat]))
            came_out = wind_up.stop < len(stance) and stance[wind_up.stop] == Stance.ACTIVE
            attacks.append(AttackUse(wind_up.start, seat, move, bool(came_out)))
        for blow in (blow for blow in self.blows if blow.seat == seat):
            # A projectile may land when its owner is already making another move.
            for place in reversed(range(bisect_right(attacks, blow.frame, key=lambda a: a.frame))):
                if attacks[place].move == blow.move or blow.struck is Struck.BROKE_THROW:
                    attacks[place].blows.append(blow)
                    break
        return attacks

    @cached_property
    def stances(self) -> list[list[int]]:
        """The stances as lists, since comparing a NumPy integer with an enum is very slow."""
        stances: list[list[int]] = self.rows["stance"].T.tolist()
        return stances

    def _punishes(self, blow: Blow) -> bool:
        if not self.has_punishes or blow.struck is Struck.COUNTER_HIT:
            return False
        victim, frame = 1 - blow.seat, blow.frame - 1
        stance = self.stances[victim]
        caught: tuple[Stance, ...] = (Stance.ACTIVE, Stance.RECOVERY)
        if blow.struck is Struck.THROWN:  # it was caught when it was seized
            caught = (Stance.RECOVERY,)
            while frame >= 0 and stance[frame] == Stance.HIT_STUN:
                frame -= 1
        return frame >= 0 and stance[frame] in caught and bool(self.rows["busy"][frame, victim])

    def _label(self, name: str, value: int) -> str:
        if not self.spec.has(name):
            return ""
        labels = self.spec.field(name).labels
        return labels[value] if 0 <= value < len(labels) else str(value)


def _per_seat(values: NDArray[np.int32]) -> NDArray[np.int64]:
    summed: NDArray[np.int64] = values.sum(axis=tuple(range(2, values.ndim)), dtype=np.int64)
    return summed
