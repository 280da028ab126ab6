"""Follows the combo that the player is landing, and checks it against a trial."""

from dataclasses import dataclass, replace

from kumite.engine.rows import Row, Struck
from kumite.engine.spec import ComboTrial, GameSpec

_HITS = (Struck.HIT, Struck.COUNTER_HIT, Struck.THROWN)


@dataclass(frozen=True)
class Combo:
    moves: tuple[str, ...] = ()  # one for each hit
    damage: int = 0

    def after(self, row: Row, spec: GameSpec, victim: int) -> "Combo":
        """Returns the latest combo once this frame has been played."""
        damage = max(int(row["reward"]) * (1 if victim else -1), 0)
        struck, hits = row["struck"][victim], row["combo"][1 - victim]
        if struck not in _HITS:  # a throw does its damage later, and a block's is not the combo's
            counts = damage and struck == Struck.NONE
            return replace(self, damage=self.damage + damage) if counts else self
        earlier = self if hits > 1 else Combo()
        move = spec.field("struck_by").labels[row["struck_by"][victim]]
        return Combo((*earlier.moves, move), earlier.damage + damage)

    def steps_done(self, trial: ComboTrial) -> int:
        """Counts the trial's steps that were landed in order. Other hits may come between."""
        landed = iter(self.moves)
        return sum(step.move in landed for step in trial.steps)
