"""Puts a game's spec, rows and actions into DIAMBRA's messages, and reads its requests."""

from collections.abc import MutableMapping, Sequence
from dataclasses import replace
from functools import lru_cache
from math import ceil
from typing import Literal, NamedTuple

import numpy as np

from kumite.engine import checks
from kumite.engine.game import FrameShape, Picture
from kumite.engine.pad import MOVE_NAMES
from kumite.engine.remote.diambra import STOCK_IDS, ULTIMATE_OPTIONS, options_of
from kumite.engine.remote.diambra import wire_pb2 as wire
from kumite.engine.remote.diambra.service import EpisodeSettings, PlayerSettings
from kumite.engine.remote.diambra.specs import STATES, diambra_spec, stock_profile
from kumite.engine.rows import Field, Flag, Row
from kumite.engine.setup import SeatSetup
from kumite.engine.spec import GameSpec
from kumite.engine.view.layout import column_of
from kumite.errors import UsageError, unknown
from kumite.system.words import counted

ROLES = (wire.P1, wire.P2)
FLAGS = {
    wire.round_done: int(Flag.ROUND_DONE),
    wire.stage_done: int(Flag.STAGE_DONE),
    wire.game_done: int(Flag.GAME_DONE),
    wire.episode_done: int(Flag.EPISODE_DONE),
}
SPACES: dict[Literal["amount", "choice", "switch"], int] = {
    "switch": wire.BINARY,
    "choice": wire.DISCRETE,
    "amount": wire.BOX,
}
SEAT_OPTIONS = ("super_art", "fighting_style", "speed_mode")
_HEALTH = ("health", "health_1", "health_2")
_CHARACTER_PLACES = {"character": 0, "character_1": 0, "character_2": 1, "character_3": 2}
_Button = wire.EnvInitResponse.AvailableActions.Button


class _Reading(NamedTuple):
    """How one RAM state comes from a row."""

    number: int
    field: Field
    column: int | None  # None where the game has no such thing
    scale: float


class DiambraTranslator:
    """Shows the game of `spec` to a client that asked for `game_id`.

    Under another game's id it stands in: the client gets that game's roster, attacks and ranges,
    so its settings and its model fit, and each is mapped to the nearest thing that is played.
    """

    def __init__(self, spec: GameSpec, game_id: str) -> None:
        self.spec = spec
        self.stands_in = game_id != spec.id
        self._twins: tuple[tuple[str, str], ...] = ()
        self._most_outfits = min((each.outfits for each in spec.characters), default=1)
        if game_id in STOCK_IDS:
            self.shown, self._twins, self._most_outfits, _ = stock_profile(game_id)
        elif self.stands_in:
            raise unknown("game", game_id, dict.fromkeys((spec.id, *STOCK_IDS)))
        else:
            self.shown = diambra_spec(spec)
        if not self.stands_in:
            self.shown = replace(self.shown, cpu_levels=spec.cpu_levels)
        self._attacks = [self._nearest_attack(attack) for attack in self.shown.attacks]
        readings = [self._reading(field) for field in self.shown.own_fields]
        self._shared = [each for each in readings if not each.field.per_seat]
        self._per_seat = [each for each in readings if each.field.per_seat]
        self._health = next((each for each in readings if each.field.name in _HEALTH), None)
        self._chosen: dict[int, list[int]] = {}  # by role, a stand-in's places in the roster
        self._columns = [
            each.column + seat
            for each in readings
            if each.column is not None
            for seat in range(2 if each.field.per_seat else 1)
        ]
        self._last_facts: object = None
        self._last_state = b""

    def read_settings(self, settings: wire.EnvSettings) -> FrameShape:
        """Checks the settings of `EnvInit`, and returns the shape of every picture."""
        checks.whole("step_ratio", settings.step_ratio, 1, 6)
        checks.whole("n_players", settings.n_players, 1, 2)
        asked = settings.frame_shape
        height, width, grey = checks.checked(
            "frame_shape", (asked.h, asked.w, asked.c), checks.Shape
        )
        return FrameShape(height or self.shown.height, width or self.shown.width, bool(grey))

    def init_response(self, shape: FrameShape, players: int = 1) -> wire.EnvInitResponse:
        shown, reply = self.shown, wire.EnvInitResponse()
        size = reply.frame_shape
        size.h, size.w, size.c = shape.array_shape(shown)
        actions = reply.available_actions
        actions.n_moves, actions.n_attacks = len(MOVE_NAMES), len(shown.attacks)
        actions.n_attacks_no_comb = 1 + len(shown.buttons)
        for name in MOVE_NAMES:
            key = "NoMove" if name == "none" else name.title().replace("_", "")
            actions.moves.append(_Button(key=key, label=name))
        for attack in shown.attacks:
            key = "".join(f"But{shown.buttons.index(name) + 1}" for name in attack) or "But0"
            actions.attacks.append(_Button(key=key, label="+".join(attack) or "none"))
        roster = reply.characters_info
        roster.char_list.extend(each.name for each in shown.characters)
        roster.char_forbidden_list.extend(c.name for c in shown.characters if not c.selectable)
        for one, other in self._twins:  # the client draws no team with both
            roster.char_homonymy_map.update({one: other, other: one})
        roster.chars_to_select = shown.characters_per_seat
        roster.chars_per_round = 2 if shown.has("health_2") else 1
        reply.difficulty_bounds.min = min(shown.cpu_levels, default=0)
        reply.difficulty_bounds.max = max(shown.cpu_levels, default=0)
        health = self._health.field.high - self._health.field.low if self._health else 0
        stages, rounds = self.spec.stages if players == 1 else 1, self.spec.rounds_to_win
        per_round = health * (1 if self.stands_in else roster.chars_per_round)
        reply.cumulative_reward_bounds.min = -((stages - 1) * (rounds - 1) + rounds) * per_round
        reply.cumulative_reward_bounds.max = stages * rounds * per_round
        for category in (wire.common, *ROLES):
            states = reply.ram_states_categories[category].ram_states
            for number, field, *_ in self._shared if category == wire.common else self._per_seat:
                state = states[number]
                state.type, state.min, state.max = SPACES[field.kind], field.low, field.high
        return reply

    def read_players(self, episode: EpisodeSettings, count: int) -> list[tuple[int, SeatSetup]]:
        """Returns each agent's role (0 is P1), with its choices in this game."""
        players = episode.player_settings
        if len(players) != count:
            raise UsageError(f"Reset needs {count} player_settings, not {len(players)}.")
        if any(player.role not in ROLES for player in players):
            raise UsageError("A player's role must be P1 or P2.")
        if len({player.role for player in players}) < count:
            raise UsageError("Both agents have the same role. Give one P1 and one P2.")
        places = {int(player.role): self._places(player.characters) for player in players}
        self._chosen = places if self.stands_in else {}
        self._last_facts = None
        return [(ROLES.index(one.role), self._seat_setup(one, places[one.role])) for one in players]

    def read_level(self, difficulty: int) -> int:
        """Returns the level of this game's CPU, or 0 if it has none."""
        offered, real = self.shown.cpu_levels, self.spec.cpu_levels
        if not real:
            return 0
        if difficulty not in offered:
            raise unknown("difficulty", difficulty, offered)
        return real[round(offered.index(difficulty) * (len(real) - 1) / max(len(offered) - 1, 1))]

    def read_actions(self, actions: wire.Actions, count: int) -> list[tuple[int, int]]:
        """Returns each agent's move, with an index into the spec's attacks."""
        if len(actions.actions) != count:
            raise UsageError(f"Step needs {count} action(s), not {len(actions.actions)}.")
        read = []
        for action in actions.actions:
            move, attack = action.move, action.attack
            if not (0 <= move < len(MOVE_NAMES) and 0 <= attack < len(self._attacks)):
                raise UsageError(
                    f"({move}, {attack}) is not an action. A move is from 0 to "
                    f"{len(MOVE_NAMES) - 1}, and an attack from 0 to {len(self._attacks) - 1}."
                )
            read.append((move, self._attacks[attack]))
        return read

    def reply(
        self,
        row: Row,
        picture: Picture,
        reward: int = 0,
        flags: int = 0,
        *,
        swapped: bool = False,
        mirrored: bool = False,
        env_done: bool = False,
    ) -> bytes:
        """A serialized `StepResetResponse`.

        `reward` and `flags` are the first agent's. `swapped` reports seat 0 as P2 and seat 1
        as P1. `mirrored` exchanges the sides, for a picture that is flipped already.
        """
        numbers = np.frombuffer(row.data, np.int32).tolist()
        shown = [numbers[column] for column in self._columns]
        facts = shown, reward, flags, swapped, mirrored, env_done
        if facts != self._last_facts:  # most steps change the picture alone
            self._last_state = self._state(numbers, *facts[1:])
            self._last_facts = facts
        frame = np.ascontiguousarray(picture).data
        return b"".join((self._last_state, _frame_header(picture.nbytes), frame))

    def _state(
        self,
        numbers: list[int],
        reward: int,
        flags: int,
        swapped: bool,
        mirrored: bool,
        env_done: bool,
    ) -> bytes:
        reply = wire.StepResetResponse()
        reply.reward = round(reward * self._health.scale) if self._health else reward
        categories = reply.observation.ram_states_categories
        _fill(categories[wire.common], self._shared, numbers, 0)
        for seat in (0, 1):
            role = ROLES[seat ^ swapped]
            states = _fill(categories[role], self._per_seat, numbers, seat)
            if mirrored and wire.side in states:
                states[wire.side] = 1 - states[wire.side]
            if chosen := self._chosen.get(role):
                for name, place in _CHARACTER_PLACES.items():
                    if place < len(chosen) and STATES[name] in states:
                        states[STATES[name]] = chosen[place]
        game_states = reply.info.game_states
        for number, bit in FLAGS.items():
            game_states[number] = bool(flags & bit)
        game_states[wire.env_done] = env_done
        return reply.SerializeToString()

    def _reading(self, field: Field) -> _Reading:
        name, spec = field.name, self.spec
        if not spec.has(name):  # a game with one fighter a side shows that one as the whole team
            name = name.removesuffix("_1").removesuffix("_2").removesuffix("_3")
        if not spec.has(name) or spec.field(name).per_seat != field.per_seat:
            return _Reading(STATES[field.name], field, None, 1)
        is_bar = field.name in _HEALTH or (field.name.endswith("_bar") and field.kind == "amount")
        scale = field.high / max(spec.field(name).high, 1) if is_bar and self.stands_in else 1
        return _Reading(STATES[field.name], field, column_of(spec, name), scale)

    def _nearest_attack(self, attack: Sequence[str]) -> int:
        buttons = self.spec.buttons
        pressed = [
            name if name in buttons else buttons[self.shown.buttons.index(name) % len(buttons)]
            for name in attack
        ]
        known = [set(each) for each in self.spec.attacks]
        return known.index(set(pressed) if set(pressed) in known else set(pressed[:1]))

    def _places(self, names: Sequence[str]) -> list[int]:
        if len(names) > (most := self.shown.characters_per_seat):
            raise UsageError(f"A player has {counted(most, 'character')}, not {len(names)}.")
        return [self.shown.character_index(name) for name in names]

    def _seat_setup(self, player: PlayerSettings, places: list[int]) -> SeatSetup:
        spec = self.spec
        free = [each.name for each in spec.characters if each.selectable]
        if self.stands_in:
            names = [free[place % len(free)] for place in places if free]
        else:
            names = [spec.characters[at].name for at in places if spec.characters[at].selectable]
        outfits = min((each.outfits for each in spec.characters), default=1)
        checks.whole("outfits", player.outfits or 1, 1, self._most_outfits)
        asked = {name: getattr(player, name) for name in SEAT_OPTIONS}
        style = player.ultimate_style
        asked |= zip(ULTIMATE_OPTIONS, (style.dash, style.evade, style.bar), strict=True)
        return SeatSetup(
            characters=tuple(names[: spec.characters_per_seat]),
            outfits=min(max(player.outfits, 1), outfits),
            options=options_of(spec, asked),
        )


@lru_cache
def _frame_header(size: int) -> bytes:
    """What stands before the pixels in a reply that holds nothing else.

    Parsers merge messages that follow each other. So the frame is copied once, to the end of the
    reply, where a message would copy it three times.
    """
    reply = wire.StepResetResponse()
    reply.observation.frame = bytes(size)
    return reply.SerializeToString()[:-size]


def _fill(
    category: wire.StepResetResponse.Observation.CategoryRamStates,
    readings: list[_Reading],
    numbers: list[int],
    seat: int,
) -> MutableMapping[int, int]:
    states = category.ram_states
    for number, field, column, scale in readings:
        if column is None:
            states[number] = field.high if field.name in _HEALTH else field.low
        else:
            value = numbers[column + seat] if scale == 1 else ceil(numbers[column + seat] * scale)
            low, high = field.low, field.high
            states[number] = low if value < low else high if value > high else value
    return states
