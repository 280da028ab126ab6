"""Tactics that keep evolving against an agent which keeps learning."""

from collections import Counter

from kumite.training.tactics.breeding import Breeder
from kumite.training.tactics.space import Tactic

_SIZE, _PER_NICHE = 32, 6
_FRESH, _CHILDREN = 0.15, 0.45  # shares of the trials; the others try a member again
_MEMORY = 0.35  # the weight of one trial in a score, high since the agent soon changes


class Population:
    def __init__(self, breeder: Breeder) -> None:
        self._breeder, self._random = breeder, breeder.random
        self._scores: dict[Tactic, float] = {}  # the best first

    def ask(self) -> Tactic:
        draw = self._random.random()
        if draw < _FRESH or not self._scores:
            return self._breeder.fresh()
        members = list(self._scores)
        parent, mate = (members[int(self._random.random() ** 2 * len(members))] for _ in range(2))
        return self._breeder.child(parent, mate) if draw < _FRESH + _CHILDREN else parent

    def tell(self, tactic: Tactic, score: float) -> None:
        """A newcomer starts level with the worst member, so one lucky trial cannot put it first."""
        before = self._scores.get(tactic, min(self._scores.values(), default=score))
        ranked = self._scores | {tactic: before + _MEMORY * (score - before)}
        counts, self._scores = Counter[object](), {}
        for member in sorted(ranked, key=ranked.__getitem__, reverse=True):
            counts[niche := self._breeder.niche(member)] += 1
            if counts[niche] <= _PER_NICHE and len(self._scores) < _SIZE:
                self._scores[member] = ranked[member]
