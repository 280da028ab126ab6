"""Draws, mutates and crosses loops and rules."""

from abc import ABC, abstractmethod
from collections.abc import Hashable
from random import Random

from kumite.engine.pad import MOVE_NAMES
from kumite.training.tactics.space import (
    ALWAYS,
    FAR,
    LONGEST_LOOP,
    MOST_CLAUSES,
    Clause,
    Input,
    Tactic,
    TacticSpace,
)

_GUARDS = [(MOVE_NAMES.index(name), 0) for name in ("down_left", "left", "none", "right")]
_FIRST_LENGTHS = (1, 2, 2, 3, 3, 4, 4, 4, 5, 6, 7, 8)


class Breeder(ABC):
    def __init__(self, space: TacticSpace, random: Random) -> None:
        self._space, self.random = space, random

    @abstractmethod
    def fresh(self) -> Tactic: ...

    @abstractmethod
    def child(self, parent: Tactic, mate: Tactic) -> Tactic:
        """Makes one change to `parent`, which may be to take a part of `mate`."""

    @abstractmethod
    def niche(self, tactic: Tactic) -> Hashable:
        """Each niche keeps its own best, so that one early find cannot crowd out all others."""

    def _input(self, like: Input | None = None) -> Input:
        """Draws an input, or with `like` changes its move or its attack."""
        random, space = self.random, self._space
        move = random.randrange(len(MOVE_NAMES))
        attack = random.randrange(len(space.attack_names)) if random.random() < 0.8 else 0
        if like and like[1] < space.buttons:
            move, attack = random.choice(((move, like[1]), (like[0], attack)))
        return (move, attack) if attack < space.buttons else (0, attack)


class LoopBreeder(Breeder):
    def fresh(self) -> Tactic:
        return _loop([self._input() for _ in range(self.random.choice(_FIRST_LENGTHS))])

    def child(self, parent: Tactic, mate: Tactic) -> Tactic:
        random, inputs = self.random, list(parent.loop)
        at, other = random.randrange(len(inputs)), random.randrange(len(inputs))
        match random.randrange(10):
            case 0 | 1 | 2:
                inputs[at] = self._input(inputs[at])
            case 3:
                inputs[at] = self._input()
            case 4:
                inputs.insert(at, self._input())
            case 5:
                inputs.insert(other, inputs[at])
            case 6 | 7 if len(inputs) > 1:
                del inputs[at]
            case 8:
                inputs[at], inputs[other] = inputs[other], inputs[at]
            case _:
                inputs[at + 1 :] = mate.loop[random.randrange(len(mate.loop)) :]
        return _loop(inputs)

    def niche(self, tactic: Tactic) -> Hashable:
        return len(tactic.loop)


def _loop(inputs: list[Input]) -> Tactic:
    """Takes the shortest loop that plays the same."""
    inputs = inputs[:LONGEST_LOOP]
    size = len(inputs)
    period = next(n for n in range(1, size + 1) if inputs[:n] * (size // n) == inputs)
    return Tactic(tuple(inputs[:period]))


class RuleBreeder(Breeder):
    def fresh(self) -> Tactic:
        clauses = [self._clause() for _ in range(self.random.choice((1, 1, 1, 2)))]
        return self._rule(self.random.choice([_GUARDS[0], *_GUARDS]), clauses)

    def child(self, parent: Tactic, mate: Tactic) -> Tactic:
        random, guard, clauses = self.random, parent.loop[0], list(parent.clauses)
        if not clauses:
            return self._rule(random.choice(_GUARDS), [self._clause()._replace(input=guard)])
        at = random.randrange(len(clauses))
        old, new = clauses[at], self._clause()
        match random.randrange(12):
            case 0:
                guard = random.choice(_GUARDS)
            case 1 | 2:
                clauses[at] = old._replace(input=self._input(old.input))
            case 3:
                clauses[at] = old._replace(condition=new.condition)
            case 4 | 5:
                clauses[at] = old._replace(far=self._shifted(old.far))
            case 6:
                clauses[at] = old._replace(near=self._shifted(old.near) if new.near else 0)
            case 7 if len(clauses) > 1:
                del clauses[at]
            case choice:
                new = random.choice(mate.clauses) if choice == 8 and mate.clauses else new
                if len(clauses) == MOST_CLAUSES:
                    del clauses[at]
                clauses.insert(random.randint(0, len(clauses)), new)
        return self._rule(guard, clauses)

    def niche(self, tactic: Tactic) -> Hashable:
        return tactic.clauses[-1].input[1] if tactic.clauses else None

    def _clause(self) -> Clause:
        random, reach = self.random, self._space.reach
        near, far = 0, FAR
        if reach and random.random() < 0.85:
            far = round(reach * random.triangular(0.08, 0.6, 0.15))
        if reach and random.random() < 0.25:
            near = random.randrange(min(far, reach // 2) + 1)
        condition = random.choice([ALWAYS, *self._space.conditions])
        return Clause(near, far, condition, self._input())

    def _shifted(self, distance: int) -> int:
        reach = self._space.reach
        if not reach:
            return distance
        if distance in (0, FAR):
            return self.random.randint(1, reach // 2 + 1)
        return max(1, round(self.random.gauss(distance, reach / 24)))

    @staticmethod
    def _rule(guard: Input, clauses: list[Clause]) -> Tactic:
        """Leaves out each clause that can never be taken."""
        kept: list[Clause] = []
        for clause in clauses:
            if (clause.near, clause.far, clause.condition) == (0, FAR, ALWAYS):
                guard = clause.input
                break
            if clause.near <= clause.far and not any(_covers(each, clause) for each in kept):
                kept.append(clause)
        return Tactic((guard,), tuple(kept))


def _covers(first: Clause, second: Clause) -> bool:
    is_wider = first.near <= second.near and first.far >= second.far
    return is_wider and first.condition in (ALWAYS, second.condition)
