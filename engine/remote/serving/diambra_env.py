"""An engine's one DIAMBRA environment. No call carries an id, so there is one to a port."""

import threading

from kumite.engine.game import Game
from kumite.engine.pad import NEUTRAL, Pads
from kumite.engine.remote.diambra import options_of
from kumite.engine.remote.diambra import wire_pb2 as wire
from kumite.engine.remote.diambra.service import EpisodeSettings
from kumite.engine.remote.diambra.translator import DiambraTranslator
from kumite.engine.remote.serving.activity import Activity
from kumite.engine.remote.serving.resolver import GameResolver
from kumite.engine.remote.transport.rpc import OutOfOrder, log
from kumite.engine.rows import Flag
from kumite.engine.setup import SeatSetup, Setup
from kumite.engine.spec import Mode
from kumite.engine.view import View, ViewSettings
from kumite.errors import EngineError


class _Episodes:
    """The episodes from one `EnvInit` to the next."""

    _view: View  # of the first agent

    def __init__(self, game: Game, settings: wire.EnvSettings, activity: Activity) -> None:
        self.game, self._activity = game, activity
        self._translator = DiambraTranslator(game.spec, settings.game_id.casefold())
        self._shape = self._translator.read_settings(settings)
        self._agents = settings.n_players
        # The view gives only the timing, rewards and flags. The last action keeps it from being
        # empty in a game with no known state.
        self._view_settings = ViewSettings(
            step_ratio=settings.step_ratio, frame_shape=None, add_last_action=True
        )
        self.init_response = self._translator.init_response(self._shape, self._agents)
        self._running = self._swapped = False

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
        self._swapped = seat != role
        self._view = View(spec, self._view_settings, seat)
        self._view.start(self.game.state(), self.game)
        return self._reply()

    def step(self, actions: wire.Actions) -> bytes:
        if not self._running:
            raise OutOfOrder("No episode is running. Call Reset first.")
        pads = [0, 0]
        for agent, action in enumerate(self._translator.read_actions(actions, self._agents)):
            pads[self._view.seat ^ agent] = self.game.spec.pad_of(*action)
        self._running = False
        self._advance((pads[0], pads[1]))
        return self._reply()

    def _advance(self, pads: Pads) -> None:
        rows = self._activity.advance(self.game, pads, self._view.frames_ahead)
        if not len(rows):
            raise EngineError(f"{self.game.spec.title} stopped before the episode was decided.")
        self._view.take(rows, self.game)

    def _reply(self) -> bytes:
        """Plays on to the next decision, and describes it."""
        view = self._view
        while not (view.due or view.done):
            self._advance(NEUTRAL)
        row, flags = self.game.state(), view.flags
        self._running = not view.done
        if view.done and row["winner"] == view.seat:
            flags |= int(Flag.STAGE_DONE)
        picture = self.game.picture(self._shape)
        return self._translator.reply(row, picture, view.game_reward, flags, swapped=self._swapped)


class DiambraEnvironment:
    def __init__(self, resolver: GameResolver, activity: Activity) -> None:
        self._resolver, self._activity = resolver, activity
        self._episodes: _Episodes | None = None
        self._lock = threading.RLock()

    def init(self, settings: wire.EnvSettings) -> wire.EnvInitResponse:
        """A refused one leaves the environment as it was."""
        with self._lock:
            game = self._resolver.open(settings.game_id)
            try:
                episodes = _Episodes(game, settings, self._activity)
            except BaseException:
                game.close()
                raise
            self.close()
            self._episodes = episodes
            log.info("Opened %s for %d DIAMBRA agent(s).", game.spec.title, settings.n_players)
            return episodes.init_response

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
