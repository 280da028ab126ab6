"""A seat as DIAMBRA's engine would show a one-player game."""

from kumite.agents.controller import Answer
from kumite.agents.seat_server.turns import Turn, TurnChannel
from kumite.engine.remote.diambra import wire_pb2 as wire
from kumite.engine.remote.diambra.service import EpisodeSettings
from kumite.engine.remote.diambra.translator import DiambraTranslator
from kumite.engine.remote.transport.rpc import OutOfOrder
from kumite.engine.view import ViewSettings
from kumite.errors import UsageError


class DiambraSeat:
    def __init__(self, channel: TurnChannel) -> None:
        self._channel = channel
        self._translator: DiambraTranslator | None = None
        self._settings = ViewSettings()
        self._role = channel.seat

    def init(self, settings: wire.EnvSettings) -> wire.EnvInitResponse:
        spec = self._channel.spec
        with self._channel.catching_bad_requests():
            self._channel.admit(settings.game_id)
            translator = DiambraTranslator(spec, settings.game_id)
            shape = translator.read_settings(settings)
            if settings.n_players != 1:
                raise UsageError("It plays both fighters, and a seat is for one. Set n_players=1.")
            size = (0, 0) if shape[:2] == (spec.height, spec.width) else shape[:2]
            self._settings = ViewSettings(
                step_ratio=settings.step_ratio, frame_shape=(*size, int(shape.grey))
            )
            self._translator = translator
            return translator.init_response(shape)

    def reset(self, episode: EpisodeSettings) -> bytes:
        with self._channel.catching_bad_requests():
            ((self._role, choices),) = self._ready().read_players(episode, 1)
            settings = self._settings.changed({"role": f"P{self._role + 1}"})
            turn = self._channel.reset(settings, choices.characters)
        return self._reply(turn._replace(game_reward=0, flags=0))

    def step(self, actions: wire.Actions) -> bytes:
        with self._channel.catching_bad_requests():
            (action,) = self._ready().read_actions(actions, 1)
            return self._reply(self._channel.step(Answer(action, 0)))

    def close(self) -> None:
        """The program's exit is what ends its part."""

    def _ready(self) -> DiambraTranslator:
        if self._translator is None:
            raise OutOfOrder("EnvInit must come first.")
        return self._translator

    def _reply(self, turn: Turn) -> bytes:
        return self._ready().reply(
            turn.row,
            turn.observation["frame"],
            turn.game_reward,
            turn.flags,
            swapped=self._role != self._channel.seat,
            env_done=turn.last,
        )
