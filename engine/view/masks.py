"""Action masks: which actions can have an effect, judged from what the agent is shown."""

import numpy as np
from numpy.typing import NDArray

from kumite.engine.pad import MOVE_PADS
from kumite.engine.rows import Stance
from kumite.engine.spec import GameSpec
from kumite.engine.view.actions import Actions
from kumite.engine.view.macros import specials_of
from kumite.engine.view.settings import ViewSettings

_STUNS = (Stance.HIT_STUN, Stance.BLOCK_STUN, Stance.DOWN)
_BUFFER_FRAMES = 12  # a game may keep a press this long, until the fighter can act on it


class ActionMasks:
    """A mask has the parts of an action end to end, as MaskablePPO takes it. 1 allows."""

    def __init__(self, spec: GameSpec, settings: ViewSettings, actions: Actions) -> None:
        self._spec, self._width = spec, sum(actions.sizes)
        self._first_attack = len(MOVE_PADS) + (not actions.discrete)
        self._first_special = self._width - actions.specials
        self._reach = settings.period + settings.delay + _BUFFER_FRAMES
        self._is_current = not settings.delay  # or a meter may have filled since
        roles = np.full((len(spec.characters), actions.specials), "", "U8")
        for place, character in enumerate(spec.characters if actions.specials else ()):
            own = [move.role for move in specials_of(character)]
            roles[place, : len(own)] = own
        self._has, self._is_super = roles != "", roles == "super"
        moves = spec.field("move").labels if spec.has("move") else ()
        self._thrown = moves.index("thrown") if "thrown" in moves else None

    def of(self, table: NDArray[np.int32], seats: NDArray[np.int32]) -> NDArray[np.int8]:
        rows = np.ascontiguousarray(table).view(self._spec.row_type)[:, 0]
        own = np.arange(len(rows)), seats
        masks = np.ones((len(rows), self._width), np.int8)
        if self._has.size:
            character = rows["character"][own]
            usable = self._has[character]
            if self._is_current and self._spec.has("super_count"):
                usable &= ~self._is_super[character] | (rows["super_count"][own] > 0)[:, None]
            masks[:, self._first_special :] = usable
        stunned = np.isin(rows["stance"][own], _STUNS) & (rows["busy"][own] > self._reach)
        if self._thrown is not None:  # a press may break the throw
            stunned &= rows["move"][own] != self._thrown
        masks[stunned, self._first_attack :] = 0
        return masks
