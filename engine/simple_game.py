"""The easy way to write a game: give the rules of one frame, and draw it."""

import zlib
from abc import abstractmethod
from array import array
from dataclasses import make_dataclass, replace
from typing import Any

import numpy as np

from kumite.engine.batch import NEXT_SEED, derive_seed
from kumite.engine.game import NATIVE, Box, FrameShape, Game, Picture
from kumite.engine.pad import NEUTRAL, Pads, without_opposites
from kumite.engine.pictures import in_shape
from kumite.engine.rows import NOBODY, Field, Finish, Flag, Phase, Row, Rows
from kumite.engine.setup import Setup, check_cpu
from kumite.engine.spec import Capability, GameSpec, Mode
from kumite.errors import ContractError, UsageError

_PAUSE_FRAMES = 60  # before and after each round


class SimpleGame(Game):
    """A game of timed rounds, which the fighter with more `health` wins.

    Its whole state is its spec's fields. They are attributes of `state`, or for a field that is
    per seat, of each of `state.fighters`. Rounds, rewards and snapshots are then Kumite's work.

    A round lasts `round_seconds`, by default 30. Kumite also keeps the fields `round`, `timer`,
    `phase` and `phase_frames`, and each fighter's `wins`, `side` and `character`.
    """

    round_seconds = 30
    _own_fields: list[Field]
    _State: type
    _Fighter: type
    _state: Any

    @abstractmethod
    def start_round(self, state: Any) -> None:
        """Places the fighters. Health is full, and the game's other fields are nearest to 0."""

    @abstractmethod
    def step(self, state: Any) -> None:
        """Plays one frame of the fight. Each fighter's `pad` holds its input."""

    @abstractmethod
    def render(self, state: Any) -> Picture:
        """Draws `state` as red, green and blue, at the spec's height and width."""

    def cpu_pad(self, state: Any, seat: int, level: int) -> int:
        """Returns the CPU's input for this frame."""
        raise ContractError(f"{self.spec.title} has cpu_levels, so it must define cpu_pad.")

    def hitboxes(self, state: Any) -> list[Box]:
        """A game that defines this gets the hit box overlay."""
        raise self._lacks(Capability.HITBOXES)

    def roll(self, sides: int) -> int:
        """Returns a number from 0 to `sides` - 1 that the match's seed decides."""
        self._seed: int = derive_seed(self._seed, NEXT_SEED)
        return (self._seed >> 16) % sides

    def __init_subclass__(cls) -> None:
        if not hasattr(cls, "spec"):
            return
        _check_is_simple(cls.spec)
        counted = _counted_fields(cls.spec, cls.round_seconds)
        cls._own_fields = [field for field in cls.spec.own_fields if field.name not in counted]
        offers = {
            Capability.SNAPSHOTS: True,
            Capability.DRAWS_ROWS: True,
            Capability.HITBOXES: cls.hitboxes is not SimpleGame.hitboxes,
            Capability.CPU_HANDOVER: bool(cls.spec.cpu_levels),
        }
        cls.spec = spec = replace(
            cls.spec,
            fields=(*counted.values(), *cls._own_fields),
            capabilities=tuple(capability for capability, offered in offers.items() if offered),
        )
        # With slots, setting a misspelt field is an error.
        shared = [field.name for field in spec.fields if not field.per_seat]
        per_seat = [field.name for field in spec.fields if field.per_seat]
        cls._State = make_dataclass(
            "State", [*shared, "fighters", "_places"], init=False, slots=True
        )
        cls._Fighter = make_dataclass("Fighter", per_seat, init=False, slots=True)

    def reset(self, setup: Setup) -> None:
        self.check_setup(setup)
        self._seed, self._levels = setup.seed, [seat.cpu for seat in setup.seats]
        self._state = state = self._state_of(np.zeros(1, self.spec.row_type)[0])
        state.winner, names = NOBODY, self.spec.character_names
        for seat in (1, 0) if setup.swapped else (0, 1):
            if names:
                drawn = names[self.roll(len(names))]  # even if unused, so that later rolls stay
                chosen = setup.seats[seat].characters or (drawn,)
                state.fighters[seat].character = self.spec.character_index(chosen[0])
        self._begin_round(state)

    def advance(self, pads: Pads, frames: int) -> Rows:
        state, numbers = self._state, bytearray()
        phase = state.phase
        for _ in range(frames):
            if state.phase != phase or phase == Phase.OVER:
                break
            self._play_frame(state, pads if phase == Phase.FIGHT else NEUTRAL)
            numbers += self._packed(state)
        return np.frombuffer(numbers, self.spec.row_type)

    def state(self) -> Row:
        row: Row = np.frombuffer(self._packed(self._state), self.spec.row_type)[0]
        return row

    def picture(self, shape: FrameShape = NATIVE) -> Picture:
        return self.draw(self.state(), shape)

    def draw(self, row: Row, shape: FrameShape = NATIVE) -> Picture:
        return in_shape(self.render(self._state_of(row)), shape)

    def boxes(self, row: Row) -> list[Box]:
        return self.hitboxes(self._state_of(row))

    def set_cpu(self, seat: int, level: int) -> None:
        if not self.spec.cpu_levels:
            raise self._lacks(Capability.CPU_HANDOVER)
        check_cpu(self.spec, seat, level)
        self._levels[seat] = level

    def reseed(self, seed: int) -> None:
        self._seed = seed

    def save(self) -> bytes:
        body = self._packed(self._state) + array("q", (self._seed, *self._levels)).tobytes()
        return self._checksum(body) + body

    def load(self, snapshot: bytes) -> None:
        body, size = snapshot[4:], self.spec.row_type.itemsize
        if snapshot[:4] != self._checksum(body) or len(body) != size + 3 * 8:
            raise UsageError(f"This snapshot is damaged, or is not of this {self.spec.title}.")
        self._state = self._state_of(np.frombuffer(body, self.spec.row_type, 1)[0])
        self._seed, *self._levels = array("q", body[size:])

    def _checksum(self, body: bytes | bytearray) -> bytes:
        return zlib.crc32(f"{self.spec.id} {self.spec.version}".encode() + body).to_bytes(4)

    def _state_of(self, row: Row) -> Any:
        state = self._State()
        state.fighters = (self._Fighter(), self._Fighter())
        state._places = [  # the owner and the name of each number of a row
            (owner, field.name) for field in self.spec.fields for owner in _owners(state, field)
        ]
        for (owner, name), value in zip(state._places, array("i", row.tobytes()), strict=True):
            setattr(owner, name, value)
        return state

    def _packed(self, state: Any) -> bytearray:
        numbers = array("i")
        for owner, name in state._places:
            try:
                numbers.append(value := getattr(owner, name))
            except (TypeError, OverflowError):
                fault = f"{self.spec.title} set `{name}` to {value!r}"
                raise ContractError(f"{fault}. A field holds a 32-bit whole number.") from None
        return bytearray(numbers)

    def _begin_round(self, state: Any) -> None:
        state.phase, state.phase_frames = Phase.INTRO, 0
        state.round, state.timer = state.round + 1, self.round_seconds
        for field in self._own_fields:
            start = field.high if field.name == "health" else min(max(0, field.low), field.high)
            for owner in _owners(state, field):
                setattr(owner, field.name, start)
        self.start_round(state)
        self._update_sides(state)

    def _update_sides(self, state: Any) -> None:
        first, second = state.fighters
        if self.spec.has("x") and first.x != second.x:
            first.side, second.side = int(first.x > second.x), int(first.x < second.x)

    def _play_frame(self, state: Any, pads: Pads) -> None:
        fighting = state.phase == Phase.FIGHT
        held = [
            self.cpu_pad(state, seat, level) if level and fighting else pads[seat]
            for seat, level in enumerate(self._levels)
        ]
        state.flags = state.reward = 0
        state.phase_frames += 1
        for fighter, pad in zip(state.fighters, held, strict=True):
            fighter.pad = without_opposites(int(pad))
            if self.spec.has("struck"):
                fighter.struck = 0
        if fighting:
            self._fight(state)
        elif state.phase_frames < _PAUSE_FRAMES:
            return
        elif state.phase == Phase.INTRO:
            state.phase, state.phase_frames = Phase.FIGHT, 0
        elif state.finish:
            state.phase = Phase.OVER
        else:
            self._begin_round(state)

    def _fight(self, state: Any) -> None:
        first, second = state.fighters
        lead_before = first.health - second.health
        self.step(state)
        self._update_sides(state)
        first.health, second.health = max(first.health, 0), max(second.health, 0)
        lead = first.health - second.health
        state.reward = lead - lead_before
        state.timer = self.round_seconds - int(state.phase_frames / self.spec.frame_rate)
        knockout = min(first.health, second.health) == 0
        if not knockout and state.timer > 0:
            return
        state.phase, state.phase_frames, state.flags = Phase.ROUND_END, 0, Flag.ROUND_DONE
        first.wins += lead >= 0  # a drawn round counts for both
        second.wins += lead <= 0
        if max(first.wins, second.wins) < self.spec.rounds_to_win:
            return
        state.flags |= Flag.GAME_DONE | Flag.EPISODE_DONE
        if first.wins == second.wins:
            state.finish = Finish.DRAW
        else:
            state.winner = int(second.wins > first.wins)
            state.finish = Finish.KNOCKOUT if knockout else Finish.TIME


def _owners(state: Any, field: Field) -> Any:
    return state.fighters if field.per_seat else (state,)


def _counted_fields(spec: GameSpec, round_seconds: int) -> dict[str, Field]:
    """Returns the fields that Kumite keeps for the game."""
    fields = [
        Field("round", 1, 2 * spec.rounds_to_win - 1),
        Field("timer", 0, round_seconds, group="basic"),
        Field("phase_frames", 0, 2**31 - 1),
        Field("wins", 0, spec.rounds_to_win, per_seat=True, group="basic"),
    ]
    if spec.has("x"):
        fields.append(Field("side", 0, 1, per_seat=True, kind="switch", group="basic"))
    if names := tuple(character.name for character in spec.characters):
        fields.append(Field.choice("character", names, per_seat=True, group="basic"))
    return {field.name: field for field in fields}


def _check_is_simple(spec: GameSpec) -> None:
    if not spec.has("health") or spec.field("health").low != 0:
        raise ContractError(f'{spec.title} needs a Field("health", 0, ..., per_seat=True).')
    features = {
        "modes": spec.modes != (Mode.VERSUS,),
        "options": spec.options,
        "sound": spec.sound_tracks,
        "teams": spec.characters_per_seat > 1,
        "outfits": any(character.outfits > 1 for character in spec.characters),
        "wide fields": any(field.width > 1 for field in spec.fields),
    }
    for feature, wanted in features.items():
        if wanted:
            raise ContractError(f"A SimpleGame has no {feature}. Subclass kumite.Game for those.")
