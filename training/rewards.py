"""The terms of `[rewards]`: styles of play, and a cost for changing the pad.

They read what the agent sees, so with a delay they come as late as the sight of their cause.
Time only ever costs, so that no term pays for running out the clock.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from kumite.engine.view.view import reward_unit
from kumite.errors import UsageError
from kumite.training.config import TrainingConfig
from kumite.training.inputs import Inputs

Floats = NDArray[np.floating[Any]]
Flags = NDArray[np.bool_]

_HEALTH = ("own_health", "opp_health")
STYLE_KEYS = {
    "aggressive": (*_HEALTH, "distance"),
    "defensive": (*_HEALTH, "own_stance", "opp_stance"),
    "zoning": (*_HEALTH, "distance"),
    "varied": (*_HEALTH, "own_stance", "own_move"),
}
_TERM_KEYS = STYLE_KEYS | {"chase": (*_HEALTH, "distance"), "lead": _HEALTH}
_ATTACKING = ("startup", "active", "recovery")
_STANCES = {*_ATTACKING, "block_stun"}
_HIDING = ("filter_keys", "extras")  # the settings of a view that take keys away

# Amounts are in health bars.
_FAR = 0.3  # of the greatest distance
_AGGRESSIVE_DAMAGE, _AGGRESSIVE_SECOND = 0.5, 0.15
_DEFENSIVE_DAMAGE, _DEFENSIVE_PUNISH, _DEFENSIVE_BLOCK = 1.0, 0.5, 0.03
_ZONING_DAMAGE, _ZONING_SECOND = 1.0, 0.05
_CHASE_SECOND, _LEAD_SECOND = 0.1, 0.02
_FAIR_SHARE = 0.15  # of a character's damage: a move with twice as much earns nothing
_VARIED_MEMORY = 50.0  # a character's damage fades to a third while it deals this much more


class Transition(NamedTuple):
    """What happened in one step, with a number for each match. Damage is in health bars."""

    dealt: Floats
    taken: Floats
    farness: Floats  # before the step: 0 when touching, and 1 from `_FAR` on
    lead: Floats  # before the step: 1 with more health than the opponent, 0 with as much, or -1
    blocked: Flags  # it began to block a hit
    punishing: Flags  # the opponent was recovering from an attack


class TransitionReader:
    """Compares each state with the one before. What the view lacks reads as 0."""

    def __init__(self, inputs: Inputs, state: Floats) -> None:
        self._inputs, self._state = inputs, state
        self._columns = [
            self._column("opp_health"),
            self._column("own_health"),
            self._column("distance"),
            self._column("own_stance", "block_stun"),
            self._column("opp_stance", "recovery"),
        ]
        self.reset()

    def reset(self) -> None:
        self._before = np.array(self._columns)

    def read(self, ended: Flags) -> Transition:
        """A match that has ended shows its successor, and a new round refills the health."""
        before, after = self._before, np.array(self._columns)
        self._before = after
        lost = before[:2] - after[:2]
        goes_on = ~ended & (lost >= 0).all(axis=0)
        dealt, taken = lost * goes_on
        farness = np.minimum(before[2] / _FAR, 1)
        lead, blocked = np.sign(before[1] - before[0]), goes_on & (after[3] > before[3])
        return Transition(dealt, taken, farness, lead, blocked, before[4] > 0)

    def _column(self, key: str, label: str = "") -> Floats:
        entry = self._inputs.state.get(key)
        if entry is None or (label and label not in entry.labels):
            return np.zeros(len(self._state), np.float32)
        return self._state[:, self._inputs.places[key][entry.labels.index(label) if label else 0]]


class MoveDamage:
    """Each character's recent damage by move, over all the matches."""

    def __init__(self, inputs: Inputs, state: Floats, memory: float = _VARIED_MEMORY) -> None:
        def part(key: str) -> Floats:
            return state[:, inputs.places[key].start : inputs.places[key].stop]

        self._memory = memory
        self._moves, self._stances = part("own_move"), part("own_stance")
        self._attacking = [inputs.state["own_stance"].labels.index(each) for each in _ATTACKING]
        known = "own_character" in inputs.state
        self._characters = part("own_character") if known else np.zeros((len(state), 1))
        self._attacks = np.zeros(len(state), np.intp)
        self.damage = np.zeros((self._characters.shape[1], self._moves.shape[1]))

    def add(self, dealt: Floats) -> Floats:
        """Returns the share of the move that dealt each damage, and 0 where there was none."""
        # A shot lands after its move is over, so damage belongs to the latest attack.
        attacking = self._stances[:, self._attacking].any(axis=1)
        np.copyto(self._attacks, self._moves.argmax(axis=1), where=attacking)
        hits = np.flatnonzero(dealt)
        characters, moves = self._characters[hits].argmax(axis=1), self._attacks[hits]
        added = np.bincount(characters, dealt[hits], len(self.damage))
        self.damage *= np.exp(-added / self._memory)[:, None]
        np.add.at(self.damage, (characters, moves), dealt[hits])
        shares = np.zeros(len(dealt))
        shares[hits] = self.damage[characters, moves] / self.damage.sum(axis=1)[characters]
        return shares


class RewardTerms:
    """`state` is the buffer that each step writes over, or None where the agent sees no state."""

    def __init__(self, config: TrainingConfig, state: Floats | None, matches: int) -> None:
        refuse_unsupported_styles(config)
        inputs, view = Inputs(config), config.view_settings
        self._seconds = view.period / inputs.spec.frame_rate
        self._pad_change = config.rewards.pad_change
        self._actions = np.zeros((matches, len(inputs.actions.sizes)), np.int64)
        self._reader: TransitionReader | None = None
        self._styles: list[tuple[float, Callable[[Transition], Floats]]] = []
        if state is None or not (styles := _chosen(config)):
            return
        self._reader = TransitionReader(inputs, state)
        if "varied" in styles:
            self._move_damage = MoveDamage(inputs, state)
        bar = inputs.state["own_health"].span / reward_unit(inputs.spec, view)
        terms = {
            "aggressive": self._aggressive,
            "defensive": self._defensive,
            "zoning": self._zoning,
            "varied": self._varied,
            "chase": self._chase,
            "lead": self._lead,
        }
        self._styles = [(bar * strength, terms[name]) for name, strength in styles.items()]

    def reset(self) -> None:
        self._actions[:] = 0
        if self._reader:
            self._reader.reset()

    def add_to(self, rewards: Floats, actions: NDArray[Any], ended: Flags) -> None:
        """Is called after each step, with the actions that it took."""
        if self._reader:
            step = self._reader.read(ended)
            for weight, term in self._styles:
                rewards += weight * term(step)
        if self._pad_change:
            for part, before in zip(actions.T, self._actions.T, strict=True):
                rewards -= self._pad_change * (part != before)
            self._actions[:] = actions
            self._actions[ended] = 0

    def _aggressive(self, step: Transition) -> Floats:
        distant = _AGGRESSIVE_SECOND * self._seconds * step.farness
        return np.asarray(_AGGRESSIVE_DAMAGE * step.dealt - distant)

    def _defensive(self, step: Transition) -> Floats:
        punished = _DEFENSIVE_PUNISH * step.dealt * step.punishing
        # Paying for a block that costs health would teach it to stand in projectiles.
        blocked = _DEFENSIVE_BLOCK * (step.blocked & (step.taken == 0))
        return np.asarray(punished + blocked - _DEFENSIVE_DAMAGE * step.taken)

    def _zoning(self, step: Transition) -> Floats:
        crowded = _ZONING_SECOND * self._seconds * (1 - step.farness)
        return np.asarray(_ZONING_DAMAGE * step.dealt * step.farness - crowded)

    def _chase(self, step: Transition) -> Floats:
        return np.asarray(-_CHASE_SECOND * self._seconds * step.farness * (step.lead <= 0))

    def _lead(self, step: Transition) -> Floats:
        return np.asarray(_LEAD_SECOND * self._seconds * (step.lead - 1) / 2)

    def _varied(self, step: Transition) -> Floats:
        shares = self._move_damage.add(step.dealt)
        return step.dealt * np.maximum(1 - shares / _FAIR_SHARE, -1)


def styles_for(config: TrainingConfig) -> list[str]:
    """Lists the styles that the config's game and view can support."""
    if config.method == "clone":
        return []
    inputs = Inputs(config)
    return [style for style in STYLE_KEYS if not _missing(style, inputs)]


def refuse_unsupported_styles(config: TrainingConfig) -> None:
    for style in _chosen(config):
        if not (missing := _missing(style, Inputs(config))):
            continue
        view = {key: each for key, each in config.view.items() if key not in _HIDING}
        whole = Inputs(config.changed(view=view))
        if lacking := _missing(style, whole):
            raise UsageError(
                f"rewards.{style} needs {', '.join(lacking)}, which {whole.spec.title} "
                "does not report. Remove it."
            )
        hiding = " and ".join(f"view.{key}" for key in _HIDING if key in config.view)
        raise UsageError(
            f"rewards.{style} needs {', '.join(missing)} among what the agent sees. "
            f"Remove it, or widen {hiding}."
        )


def _chosen(config: TrainingConfig) -> dict[str, float]:
    return {style: strength for style in _TERM_KEYS if (strength := getattr(config.rewards, style))}


def _missing(style: str, inputs: Inputs) -> list[str]:
    """A stance is of use only if its values have the usual names."""
    return [
        key
        for key in _TERM_KEYS[style]
        if key not in inputs.state
        or (key.endswith("_stance") and not _STANCES.issubset(inputs.state[key].labels))
    ]
