"""An engine's one DIAMBRA environment. No call carries an id, so there is one to a port."""

import threading

from kumite.engine.game import Game
from kumite.engine.pad import NEUTRAL
from kumite.engine.remote.diambra import options_of
from kumite.engine.remote.diambra import wire_pb2 as wire
from kumite.engine.remote.diambra.service import EpisodeSettings
from kumite.engine.remote.diambra.translator import DiambraTranslator
from kumite.engine.remote.serving.activity import Activity
from kumite.engine.remote.serving.resolver import GameResolver
from kumite.engine.remote.transport.rpc import OutOfOrder, log
from kumite.engine.rows import Flag, Phase, Rows, as_table
from kumite.engine.setup import SeatSetup, Setup
from kumite.engine.spec import Mode
from kumite.engine.view.layout import column_of
from kumite.engine.view.view import UNTIL_THE_PHASE_CHANGES
from kumite.errors import EngineError

_FIGHT, _EPISODE_DONE, _STAGE_DONE = int(Phase.FIGHT), int(Flag.EPISODE_DONE), int(Flag.STAGE_DONE)


class _Episodes:
    """From one `EnvInit` to the next."""

    def __init__(self, game: Game, settings: wire.EnvSettings, activity: Activity) -> None:
        self.game, self._activity = game, activity
        self._translator = DiambraTranslator(game.spec, settings.game_id.casefold())
        self._shape = self._translator.read_settings(settings)
        self._agents, self._step_ratio = settings.n_players, settings.step_ratio
        self.greeting = self._translator.greeting(self._shape, self._agents)
        self._outcome = slice(column_of(game.spec, "phase"), column_of(game.spec, "reward") + 1)
        self._running = self._swapped = False
        self._seat = self._phase = self._flags = self._reward = 0

    def reset(self, episode: EpisodeSettings) -> bytes:
        spec, players = self.game.spec, self._translator.read_players(episode, self._agents)
        role, own = players[0]
        seat, mode = role, Mode.VERSUS
        if self._agents == 2:
            other = players[1][1]
        else:
            other = SeatSetup(cpu=self._translator.read_level(episode.difficulty))
            if 1 - seat not in (spec.cpu_seats or (1,)):  # the agent keeps its role in name only
                seat = 1 - seat
            if Mode.ARCADE in spec.modes:
                mode = Mode.ARCADE
        setup = Setup(
            episode.random_seed,
            (other, own) if seat else (own, other),
            mode,
            episode.continue_game if mode is Mode.ARCADE else 0.0,
            options=options_of(
                spec, {"tower": episode.tower, "show_final": 1 + episode.show_final}
            ),
        )
        self._activity.reset(self.game, setup)
        self._seat, self._swapped = seat, seat != role
        self._phase, self._flags, self._reward = int(self.game.state()["phase"]), 0, 0
        return self._reply()

    def step(self, actions: wire.Actions) -> bytes:
        if not self._running:
            raise OutOfOrder("No episode is running. Call Reset first.")
        pads = [0, 0]
        for agent, action in enumerate(self._translator.read_actions(actions, self._agents)):
            pads[self._seat ^ agent] = self.game.spec.pad_of(*action)
        self._running, self._flags, self._reward = False, 0, 0
        self._take(self._activity.advance(self.game, (pads[0], pads[1]), self._step_ratio))
        return self._reply()

    def _take(self, rows: Rows) -> None:
        if not len(rows):
            raise EngineError(f"{self.game.spec.title} stopped before the episode was decided.")
        for phase, flags, reward in as_table(rows)[:, self._outcome].tolist():
            self._phase = phase
            self._flags |= flags
            self._reward += reward

    def _reply(self) -> bytes:
        """Of the next moment at which there is something to decide."""
        game = self.game
        while self._phase != _FIGHT and not self._flags & _EPISODE_DONE:
            self._take(self._activity.advance(game, NEUTRAL, UNTIL_THE_PHASE_CHANGES))
        row, flags = game.state(), self._flags
        self._running = not flags & _EPISODE_DONE
        if not self._running and row["winner"] == self._seat:
            flags |= _STAGE_DONE
        reward = -self._reward if self._seat else self._reward
        picture = game.picture(self._shape)
        return self._translator.reply(row, picture, reward, flags, swapped=self._swapped)


class DiambraEnvironment:
    def __init__(self, offer: GameResolver, activity: Activity) -> None:
        self._offer, self._activity = offer, activity
        self._episodes: _Episodes | None = None
        self._lock = threading.RLock()

    def init(self, settings: wire.EnvSettings) -> wire.EnvInitResponse:
        """A refused one leaves the environment as it was."""
        with self._lock:
            game = self._offer.open(settings.game_id)
            try:
                episodes = _Episodes(game, settings, self._activity)
            except BaseException:
                game.close()
                raise
            self.close()
            self._episodes = episodes
            log.info("Opened %s for %d DIAMBRA agent(s).", game.spec.title, settings.n_players)
            return episodes.greeting

    def reset(self, episode: EpisodeSettings) -> bytes:
        with self._lock:
            return self._opened().reset(episode)

    def step(self, actions: wire.Actions) -> bytes:
        with self._lock:
            return self._opened().step(actions)

    def close(self) -> None:
        with self._lock:
            if self._episodes is not None:
                self._activity.end(self._episodes.game)
                log.info("Closed %s.", self._episodes.game.spec.title)
            self._episodes = None

    def _opened(self) -> _Episodes:
        if self._episodes is None:
            raise OutOfOrder("There is no environment. Call EnvInit first.")
        return self._episodes
