"""Tactics that keep evolving against an agent which keeps learning."""

from collections import Counter
from collections.abc import Iterable

from kumite.training.tactics.breeding import Breeder
from kumite.training.tactics.space import Tactic

_SIZE, _PER_NICHE = 32, 6
_FRESH, _CHILDREN = 0.15, 0.45  # shares of the trials; the others try a member again
_KEPT = 0.6  # the share of trials for the kept tactics, if there are any
_MEMORY = 0.35  # the weight of one trial in a score, high since the agent soon changes


class Population:
    def __init__(self, breeder: Breeder) -> None:
        self._breeder, self._random = breeder, breeder.random
        self._scores: dict[Tactic, float] = {}  # the best first
        self._kept: dict[Tactic, float] = {}

    def keep(self, tactics: Iterable[Tactic]) -> None:
        """These never die out, so the agent cannot forget its answer to them."""
        self._kept = dict.fromkeys(tactics, max(self._kept.values(), default=0) + 1) | self._kept

    def ask(self) -> Tactic:
        if self._kept and self._random.random() < _KEPT:
            ranked = sorted(self._kept, key=self._kept.__getitem__, reverse=True)
            return ranked[int(self._random.random() ** 2 * len(ranked))]
        draw = self._random.random()
        if draw < _FRESH or not self._scores:
            return self._breeder.fresh()
        members = list(self._scores)
        parent, mate = (members[int(self._random.random() ** 2 * len(members))] for _ in range(2))
        return self._breeder.child(parent, mate) if draw < _FRESH + _CHILDREN else parent

    def tell(self, tactic: Tactic, score: float) -> None:
        """A newcomer starts level with the worst member, so one lucky trial cannot put it first."""
        if tactic in self._kept:
            self._kept[tactic] += _MEMORY * (score - self._kept[tactic])
        before = self._scores.get(tactic, min(self._scores.values(), default=score))
        ranked = self._scores | {tactic: before + _MEMORY * (score - before)}
        counts, self._scores = Counter[object](), {}
        for member in sorted(ranked, key=ranked.__getitem__, reverse=True):
            counts[niche := self._breeder.niche(member)] += 1
            if counts[niche] <= _PER_NICHE and len(self._scores) < _SIZE:
                self._scores[member] = ranked[member]
