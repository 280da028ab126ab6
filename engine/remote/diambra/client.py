"""An engine that speaks only DIAMBRA's protocol, behind the Game contract."""

import random
import re
from contextlib import suppress

import numpy as np

from kumite.engine.game import NATIVE, FrameShape, Game, Picture
from kumite.engine.pad import STICK, Pads, move_of
from kumite.engine.pictures import resized
from kumite.engine.remote.diambra import STOCK_IDS, ULTIMATE_OPTIONS
from kumite.engine.remote.diambra import wire_pb2 as wire
from kumite.engine.remote.diambra.service import SERVICE, EpisodeSettings, PlayerSettings
from kumite.engine.remote.diambra.specs import STATES, stock_profile
from kumite.engine.remote.diambra.translator import FLAGS, ROLES, SEAT_OPTIONS, SPACES
from kumite.engine.remote.transport.link import Link
from kumite.engine.rows import NOBODY, Field, Finish, Flag, Phase, Row, Rows
from kumite.engine.setup import SeatSetup, Setup
from kumite.engine.spec import Character, GameSpec, Mode, Option
from kumite.errors import EngineError, KumiteError, UsageError

_ANSWER_SECONDS = 600  # a step may hold a cut-scene, or wait for another agent
_KINDS = {space: kind for kind, space in SPACES.items()}
_NAMES: dict[int, str] = {number: name for name, number in STATES.items()}
_ENDED = Flag.ROUND_DONE | Flag.GAME_DONE | Flag.EPISODE_DONE
_OUTFITS = 7  # the most of any game; the engine does not tell
_OPTIONS = (
    Option("tower", ("1", "2", "3", "4")),
    *(Option(name, ("1", "2", "3"), per_seat=True) for name in SEAT_OPTIONS),
    *(Option(name, ("1", "2"), per_seat=True) for name in ULTIMATE_OPTIONS),
    Option("show_final", ("no", "yes")),
)


class DiambraGame(Game):
    """Once it is open, it owns `link`. `agents` is 1 against the CPU, or 2.

    The engine tells of one frame in `step_ratio`, so rows and pictures change only that often. It
    skips all between two rounds, which shows here as one frame.
    """

    def __init__(
        self, link: Link, game_id: str, agents: int, step_ratio: int = 1, shape: FrameShape = NATIVE
    ) -> None:
        self._link, self._agents, self._step_ratio = link, agents, step_ratio
        settings = wire.EnvSettings(
            game_id=game_id,
            frame_shape=wire.FrameShape(h=shape.height, w=shape.width, c=int(shape.grey)),
            step_ratio=step_ratio,
            n_players=agents,
            disable_keyboard=True,
            disable_joystick=True,
            action_spaces=[wire.MULTI_DISCRETE] * agents,
            episode_settings=EpisodeSettings(),
        )
        response = link.call(f"/{SERVICE}/EnvInit", settings, wire.EnvInitResponse, _ANSWER_SECONDS)
        self.spec = _spec(game_id, response)
        self._shape = (self.spec.height, self.spec.width, response.frame_shape.c)
        self._attacks = {pad: place for place, pad in enumerate(self.spec.attack_pads)}
        self.env_done = False  # the engine wants no more episodes

    def reset(self, setup: Setup) -> None:
        self.check_setup(setup)
        seats = [seat for seat in (0, 1) if not setup.seats[seat].cpu]
        if len(seats) != self._agents and self.spec.cpu_levels:
            raise UsageError(
                f"{self._link.name} was opened for {self._agents} agent(s), not {len(seats)}."
            )
        for seat in setup.seats:
            if seat.outfit or (seat.cpu and seat.characters):
                raise UsageError(
                    "DIAMBRA's protocol cannot name an outfit, or the CPU's characters. "
                    "Leave them out."
                )
        self._seats, self._mode = seats[: self._agents], setup.mode
        draw = random.Random(setup.seed)
        episode = EpisodeSettings(
            random_seed=setup.seed % 2**31,
            difficulty=max(seat.cpu for seat in setup.seats) or min(self.spec.cpu_levels or [0]),
            continue_game=setup.continues,
            show_final=bool(setup.options.get("show_final")),
            tower=setup.options.get("tower", 2) + 1,
            player_settings=[self._player(seat, setup.seats[seat], draw) for seat in self._seats],
        )
        self._reply = self._call("Reset", episode)
        self._row = self._row_of(self._reply)
        self._frame, self._left = self._reply.observation.frame, 0

    def advance(self, pads: Pads, frames: int) -> Rows:
        rows = np.empty(frames, self.spec.row_type)
        phase, count = self._row["phase"][0], 0
        while count < frames and self._row["phase"][0] == phase != Phase.OVER:
            self._row = self._next_row(pads)
            rows[count] = self._row[0]
            count += 1
        return rows[:count].copy()

    def state(self) -> Row:
        row: Row = self._row[0]
        return row

    def picture(self, shape: FrameShape = NATIVE) -> Picture:
        picture = np.frombuffer(bytearray(self._frame), np.uint8).reshape(self._shape)
        height, width, channels = shape.array_shape(self.spec)
        if picture.shape == (height, width, channels):
            return picture
        picture = resized(picture, (height, width, int(shape.grey)))
        return picture.repeat(channels // picture.shape[2], axis=2)

    def close(self) -> None:
        with suppress(KumiteError):
            self._link.call(f"/{SERVICE}/Close", wire.Empty(), wire.Empty, 2)
        self._link.close()

    def _next_row(self, pads: Pads) -> Rows:
        row = self._row.copy()
        row["flags"] = row["reward"] = 0
        if row["phase"][0] == Phase.ROUND_END:
            row["phase"], row["pad"] = Phase.FIGHT, 0
            return row
        if not self._left:
            actions = wire.Actions()
            for seat in self._seats:
                buttons = pads[seat] & ~STICK  # of several that are no attack together, the first
                attack = self._attacks.get(buttons, self._attacks.get(buttons & -buttons, 0))
                actions.actions.add(move=move_of(pads[seat]), attack=attack)
            self._reply, self._left = self._call("Step", actions), self._step_ratio
        self._left -= 1
        if not self._left:
            row, self._frame = self._row_of(self._reply), self._reply.observation.frame
            self._set_outcome(row)
        row["pad"] = [pads[seat] if seat in self._seats else 0 for seat in (0, 1)]
        return row

    def _set_outcome(self, row: Rows) -> None:
        reply, first = self._reply, self._seats[0]
        flags = sum(bit for number, bit in FLAGS.items() if reply.info.game_states.get(number))
        versus = self._mode is Mode.VERSUS
        if flags & (Flag.STAGE_DONE | Flag.GAME_DONE if versus else Flag.EPISODE_DONE):
            row["winner"] = first if flags & Flag.STAGE_DONE else 1 - first
            timed_out = self.spec.has("timer") and row["timer"][0] == 0
            row["phase"], row["finish"] = Phase.OVER, Finish.TIME if timed_out else Finish.KNOCKOUT
            wins = row["wins"][0].tolist() if self.spec.has("wins") else None
            if wins and wins[0] == wins[1] > 0:
                row["winner"], row["finish"] = NOBODY, Finish.DRAW
            flags = _ENDED if versus else flags
        elif flags:
            row["phase"] = Phase.ROUND_END
        row["flags"], row["reward"] = flags, -reply.reward if first else reply.reward

    def _row_of(self, reply: wire.StepResetResponse) -> Rows:
        row = np.zeros(1, self.spec.row_type)
        row["phase"], row["winner"] = Phase.FIGHT, NOBODY
        categories = reply.observation.ram_states_categories
        for field in self.spec.own_fields:
            number = STATES[field.name if field.group == "basic" else "health_1"]
            if field.per_seat:
                row[field.name] = [categories[role].ram_states.get(number, 0) for role in ROLES]
            else:
                row[field.name] = categories[wire.common].ram_states.get(number, 0)
        return row

    def _call(self, method: str, request: EpisodeSettings | wire.Actions) -> wire.StepResetResponse:
        path = f"/{SERVICE}/{method}"
        reply = self._link.call(path, request, wire.StepResetResponse, _ANSWER_SECONDS)
        height, width, channels = self._shape
        if len(reply.observation.frame) != height * width * channels:
            raise EngineError(f"{self._link.name} sent a frame that is not of the size it named.")
        self.env_done = reply.info.game_states.get(wire.env_done, False)
        return reply

    def _player(self, seat: int, chosen: SeatSetup, draw: random.Random) -> PlayerSettings:
        spec = self.spec
        names = [spec.characters[spec.character_index(name)].name for name in chosen.characters]
        others = [each.name for each in spec.characters if each.selectable]
        others = [name for name in draw.sample(others, len(others)) if name not in names]
        most = {"super_art": 3, "fighting_style": 2, "speed_mode": 2}
        options = {name: chosen.options.get(name, draw.randrange(most[name])) + 1 for name in most}
        dash, evade, bar = (chosen.options.get(name, 0) + 1 for name in ULTIMATE_OPTIONS)
        return PlayerSettings(
            role=ROLES[seat],
            characters=(names + others)[: spec.characters_per_seat],
            outfits=chosen.outfits,
            super_art=options["super_art"],
            fighting_style=options["fighting_style"],
            speed_mode=options["speed_mode"],
            ultimate_style=PlayerSettings.UltimateStyle(dash=dash, evade=evade, bar=bar),
        )


def _spec(game_id: str, response: wire.EnvInitResponse) -> GameSpec:
    stock = stock_profile(game_id).spec if game_id in STOCK_IDS else None
    attacks = _attacks(response.available_actions, stock)
    roster, size = response.characters_info, response.frame_shape
    levels = response.difficulty_bounds
    if min(size.h, size.w) < 1 or size.c not in (1, 3):
        raise EngineError(f"The engine named an impossible frame: {size.h}x{size.w}x{size.c}.")
    fields = {field.name: field for field in _fields(response)}
    if "health" not in fields and (first := fields.get("health_1")):  # rewards are scaled by it
        fields["health"] = Field("health", first.low, first.high, per_seat=True)
    cpu_levels = tuple(range(max(levels.min, 1), levels.max + 1))
    most_wins = fields["wins"].high if "wins" in fields else 1
    return GameSpec(
        id=game_id,
        title=stock.title if stock else game_id.capitalize(),
        version="diambra",
        buttons=tuple(attack[0] for attack in attacks if len(attack) == 1),
        attacks=attacks,
        fields=tuple(fields.values()),
        height=size.h,
        width=size.w,
        aspect=stock.aspect if stock else size.w / size.h,
        frame_rate=stock.frame_rate if stock else 60,
        characters=tuple(
            Character(name, outfits=_OUTFITS, selectable=name not in roster.char_forbidden_list)
            for name in roster.char_list
        ),
        characters_per_seat=roster.chars_to_select,
        modes=(Mode.VERSUS, Mode.ARCADE) if cpu_levels else (Mode.VERSUS,),
        options=_OPTIONS,
        cpu_levels=cpu_levels,
        rounds_to_win=stock.rounds_to_win if stock else most_wins,
        stages=fields["stage"].high if "stage" in fields else 1,
        rated=False,
    )


def _attacks(
    actions: wire.EnvInitResponse.AvailableActions, stock: GameSpec | None
) -> tuple[tuple[str, ...], ...]:
    if stock and len(stock.attacks) == actions.n_attacks:
        return stock.attacks
    singles = enumerate(actions.attacks[1 : actions.n_attacks_no_comb], 1)
    names = {str(number): button.label or button.key for number, button in singles}
    with suppress(KeyError):
        numbers = (re.findall(r"\d+", button.key) for button in actions.attacks[1:])
        attacks = ((), *(tuple(names[number] for number in each) for each in numbers))
        if len(set(attacks)) == actions.n_attacks:
            return attacks
    raise EngineError("The engine does not say which buttons its attacks press.")


def _fields(response: wire.EnvInitResponse) -> list[Field]:
    fields = []
    for category in (wire.common, wire.P1):
        for number, state in sorted(response.ram_states_categories[category].ram_states.items()):
            if number in _NAMES and state.type in _KINDS:
                name, kind = _NAMES[number], _KINDS[state.type]
                labels = response.characters_info.char_list if name.startswith("character") else ()
                per_seat = category == wire.P1
                fields.append(
                    Field(name, state.min, state.max, per_seat, 1, kind, tuple(labels), "basic")
                )
    return fields
