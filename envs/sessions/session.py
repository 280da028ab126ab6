"""A game with one or two learning agents in it. Every kind of environment is built on this."""

import secrets
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from typing import Any

from kumite.engine.batch import NEXT_SEED, EpisodeSetup, derive_seed
from kumite.engine.game import Game, Picture
from kumite.engine.registry import GameEntry, playable_game
from kumite.engine.rows import Flag, Row, Rows
from kumite.engine.spec import Capability
from kumite.engine.view import View, ViewSettings
from kumite.engine.view.view import UNTIL_THE_PHASE_CHANGES
from kumite.envs.episodes import ROLES, EpisodeSampler, checked_seed, seed_at_reset
from kumite.envs.forks import FORKED, follow_forks, leave_to_parent
from kumite.envs.info import Info
from kumite.envs.sessions.opponent import Opponent, check_opponent
from kumite.envs.sessions.recording import EpisodeRecorder, check_recording, players_of
from kumite.envs.sessions.shaping import Shaping
from kumite.envs.sessions.shared_agents import SharedAgents
from kumite.envs.sessions.window import Window
from kumite.envs.settings import AnySettings, RecordingSettings, RewardShaping
from kumite.envs.snapshots import OTHER_SETTINGS, EnvSnapshot, require_same_rules
from kumite.envs.starts import begin
from kumite.errors import EngineError, UsageError

_STAGE_DONE = int(Flag.STAGE_DONE)
FLAG_INFO = [
    {**{str(flag.name).lower(): bool(flags & flag) for flag in Flag}, "env_done": False}
    for flags in range(2 ** len(Flag))
]


class Session:
    _game: Game
    _episode: EpisodeSetup
    _drawn_settings: AnySettings

    def __init__(
        self,
        entry: GameEntry,
        sampler: EpisodeSampler,
        settings: Sequence[ViewSettings],
        shaping: Shaping | None,
        recording: RecordingSettings,
    ) -> None:
        self.spec = entry.spec
        self.sampler = sampler
        self._entry = entry
        self._views_by_seat = [[View(self.spec, one, seat) for seat in (0, 1)] for one in settings]
        self.views = [views[agent] for agent, views in enumerate(self._views_by_seat)]
        self._shaping = shaping
        self._max_steps = sampler.settings.max_episode_steps
        self._next_seed = self._first_seed(sampler.settings.seed)
        self._steps = 0
        self._started = self._opened = self._closed = False
        self._window: Window | None = None
        self._step_states: tuple[Row, Row] | None = None
        self._opponent: Opponent | None = None
        self._own_agents = SharedAgents()
        self.shared_agents = self._own_agents  # a vector's worker puts its own here
        self._place_in_pool = 0
        self._recording_settings = recording
        self._check_sampler(sampler)
        self._recording = EpisodeRecorder.wanted(recording)
        self._was_reset = self._is_inherited = False
        follow_forks(self)

    @property
    def terminated(self) -> bool:
        return self.views[0].done

    @property
    def truncated(self) -> bool:
        return self._steps == self._max_steps and not self.views[0].done

    def reset(self, seed: int | None, options: Mapping[str, Any] | None) -> None:
        if self._closed:
            raise self._not_running()
        if (sampler := self.sampler.with_options(options)) is not self.sampler:
            self._check_sampler(sampler)
        seed = seed_at_reset(seed, options)
        seed = self._next_seed if seed is None else self._first_seed(seed)
        self.sampler, self._next_seed = sampler, derive_seed(seed, NEXT_SEED)
        self._started, self._steps, self._was_reset = False, 0, True
        if self._is_inherited:
            self._recording = EpisodeRecorder.wanted(self._recording_settings)
            self._is_inherited = False
        self._begin_episode(seed, idle_seed=seed)
        if self.views[0].done:  # with little health, the idle steps of `no_op_max` can lose it
            self._begin_episode(seed, idle_seed=0)

    def _begin_episode(self, seed: int, idle_seed: int) -> None:
        sampler = self.sampler
        if self._recording:
            self._recording.abandon()
        is_first = not self._opened
        if is_first:
            self._game, self._opened = self._entry.open(), True
        self._place_in_pool = sampler.place_in_pool(seed)
        opposition = sampler.pool[self._place_in_pool]
        setup, seat = opposition.draw(seed)
        self._face(opposition.agent)
        if self._opponent:
            setup = self._opponent.load(self._game.spec, setup, 1 - seat)
        self._take_seats(EpisodeSetup(setup, seat))
        state = opposition.start_state(seed)
        if is_first or not state:
            self._game.reset(state.setup if state else setup)
        if state:
            begin(self._game, state, setup)
        row = self._game.state()
        self._drawn_settings = sampler.as_drawn(self._episode, row)
        for view in self.views:
            view.start(row, self._game, idle_seed)
        if self._opponent:
            self._opponent.join(self._game, seed)
        if self._recording or sampler.settings.render_mode == "human":
            self._begin_recording_and_window(row)
        self._started = True
        if not self.views[0].due:
            self._play()

    def before_step(self) -> None:
        """A vector's worker calls this for all its matches, and then steps each."""
        if self._started and self._opponent:
            self._opponent.ask_early()

    def step(self, actions: Sequence[object]) -> None:
        views = self.views
        if not self._started or views[0].done or self._steps == self._max_steps:
            raise self._not_running()
        if len(views) > 1:  # so that a wrong action changes nothing
            views[1].actions.read(actions[1])
        for view, action in zip(views, actions, strict=True):
            view.act(action)
        self._steps += 1
        if self._shaping:
            before = self._game.state()
            self._step_states = before, self._play()[-1]
        else:
            self._play()
        if self._recording:
            self._record_the_end(self._recording)

    def require_running(self) -> None:
        if not self._started:
            raise self._not_running()

    def reward(self, agent: int) -> float:
        view = self.views[agent]
        if self._shaping and self._step_states:
            return view.reward + self._shaping.bonus(*self._step_states, view.seat)
        return view.reward

    def info(self, agent: int) -> Info:
        view = self.views[agent]
        flags = view.flags
        if view.done and self._game.state()["winner"] == view.seat:
            flags |= _STAGE_DONE
        info = Info(FLAG_INFO[flags], role=int(ROLES[view.seat]))
        info.settings = self._drawn_settings
        if self.sampler.has_pool:
            info["opponent"] = self._place_in_pool
        return info

    def render(self) -> Picture | None:
        self.require_running()
        return self._game.picture() if self.sampler.settings.render_mode == "rgb_array" else None

    def snapshot(self) -> EnvSnapshot:
        self._check_snapshots()
        self.require_running()
        views = self._all_views()
        return EnvSnapshot(
            self.spec.id,
            self._game.spec.version,
            tuple(view.settings for view in self.views),
            self._game.save(),
            tuple(view.memory() for view in views),
            self._opponent.agent if self._opponent else "",
            self._opponent.snapshot() if self._opponent else None,
            self._episode,
            self._drawn_settings,
            self._steps,
            self._next_seed,
            self._place_in_pool,
        )

    def restore(self, snapshot: EnvSnapshot, seed: int | None = None) -> None:
        """With a seed, all chance from that moment on is the seed's."""
        self.check_restore(snapshot, seed)
        self._load(snapshot)
        if seed is not None:
            self._reseed(self._first_seed(seed))

    def check_restore(self, snapshot: EnvSnapshot, seed: int | None) -> None:
        self._check_snapshots()
        if self._recording:
            raise UsageError("A recorded episode cannot go back in time. Turn recording off.")
        if not isinstance(snapshot, EnvSnapshot):
            raise UsageError("This is not a snapshot. Pass what `snapshot()` returned.")
        self.require_running()
        require_same_rules(snapshot, self._game.spec)
        if snapshot._views != tuple(view.settings for view in self.views) or (
            snapshot._agent and snapshot._agent not in self.sampler.agents
        ):
            raise UsageError(OTHER_SETTINGS)
        if seed is not None:
            checked_seed(seed)
            if type(self._game).reseed is Game.reseed:
                self._game.reseed(seed)  # which refuses

    def _reseed(self, seed: int) -> None:
        self._game.reseed(seed)
        self._next_seed = derive_seed(seed, NEXT_SEED)
        if self._opponent:
            self._opponent.reseed(seed)

    def _load(self, snapshot: EnvSnapshot) -> None:
        self._game.load(snapshot._game)
        self._take_seats(snapshot._episode)
        setup, seat = self._episode
        if snapshot._agent != (self._opponent.agent if self._opponent else ""):
            self._face(snapshot._agent)
            if self._opponent:
                self._opponent.load(self._game.spec, setup, 1 - seat)
                self._opponent.join(self._game, setup.seed)
        if self._opponent:
            self._opponent.restore(snapshot._opponent, self._game, setup, 1 - seat)
        for view, memory in zip(self._all_views(), snapshot._memories, strict=True):
            view.recall(memory)
        self._drawn_settings, self._place_in_pool = snapshot._settings, snapshot._place_in_pool
        self._steps, self._next_seed = snapshot._steps, snapshot._next_seed

    def close(self) -> None:
        if self._closed:
            return
        self._closed, self._started = True, False
        with ExitStack() as stack:
            game = self._game if self._opened else None
            for part in (game, self._own_agents, self._opponent, self._window, self._recording):
                if part:
                    stack.callback(part.close)

    def after_fork(self) -> None:
        """An episode goes on in a fork only if it needs no thread, file or other process."""
        leave_to_parent(self.shared_agents, self._own_agents)
        self.shared_agents = self._own_agents = SharedAgents()
        game = self._game if self._opened else None
        is_emulated = game is not None and bool(game.spec.emulation)
        has_outside_opponent = self._opponent is not None and not self._opponent.survives_fork
        if is_emulated or has_outside_opponent or self._recording or self._window:
            leave_to_parent(game, self._opponent, self._recording, self._window)
            self._opponent = self._recording = self._window = None
            self._started = self._opened = False
            self._is_inherited = True

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy has a game of its own, and goes on from the same moment."""
        if self._closed:
            raise self._not_running()
        obstacle = self._copying_obstacle() if self._started else ""
        if obstacle and not (self.terminated or self.truncated):
            raise UsageError(
                f"This environment cannot be copied in mid-episode, since {obstacle}. Copy it "
                "before reset(), or make another. snapshot() and restore() go back to a moment."
            )
        views = [view.settings for view in self.views]
        shaping = self._shaping.function if self._shaping else None
        snapshot = self.snapshot() if self._started and not obstacle else None
        # Copies of an environment that has no seed yet must not all play the same episodes.
        next_seed = self._next_seed if self._was_reset else None
        made_from = self.sampler.settings, views, shaping, self._recording_settings
        return _new_session, made_from, (next_seed, snapshot)

    def __setstate__(self, state: tuple[int | None, EnvSnapshot | None]) -> None:
        next_seed, snapshot = state
        if next_seed is not None:
            self._next_seed, self._was_reset = next_seed, True
        if snapshot:
            self._game, self._opened = self._entry.open(), True
            self._game.reset(snapshot._episode.setup)
            self._load(snapshot)
            self._started = True

    def _copying_obstacle(self) -> str:
        if not self._game.spec.can(Capability.SNAPSHOTS):
            return f"{self.spec.title} offers no snapshots"
        if self._opponent and not self._opponent.can_be_copied:
            return f"the memory of {self._opponent.agent} is in another process"
        return "it is being recorded" if self._recording else ""

    def _check_sampler(self, sampler: EpisodeSampler) -> None:
        check_recording(sampler, self._recording_settings)
        for agent in sampler.agents:
            check_opponent(agent, self.spec)

    def _face(self, agent: str) -> None:
        """Puts this agent, or none, in the other seat. It is yet to be loaded."""
        if self._opponent:
            self._opponent.close()
        delay = self.sampler.opponent_delay
        self._opponent = Opponent(agent, self.shared_agents, delay) if agent else None

    def _first_seed(self, seed: int | None) -> int:
        return (
            secrets.randbits(63) if seed is None else checked_seed(seed, self.sampler.settings.rank)
        )

    def _take_seats(self, episode: EpisodeSetup) -> None:
        self._episode = episode
        self.views = [
            views[episode.seat ^ agent] for agent, views in enumerate(self._views_by_seat)
        ]

    def _all_views(self) -> list[View]:
        return [*self.views, self._opponent.view] if self._opponent else self.views

    def _begin_recording_and_window(self, row: Row) -> None:
        opponent = self._opponent.player if self._opponent else None
        username = self._recording.username if self._recording else None
        players = players_of(self.spec, self._episode.setup, row, self.views, opponent, username)
        if self._recording:
            self._recording.begin(self._game, self._episode.setup, players)
        if self.sampler.settings.render_mode == "human" and not self._window:
            # The window outlives this episode, and the next may have other seats and levels.
            fixed = sum(len(each.menu) for each in self.sampler.pool) == 1
            names = (players[0].name, players[1].name) if fixed else ("", "")
            self._window = Window(self._game.spec, names)

    def _play(self) -> Rows:
        """Goes on to the agents' next decision. Returns the last rows that began in a fight."""
        game, lead, views, opponent = self._game, self.views[0], self._all_views(), self._opponent
        window = self._window if self._window and self._window.is_open else None
        pads = [0, 0]
        fought = None
        self._started = False  # if the game or the opponent fails, only a reset can go on
        while True:
            if opponent and opponent.view.due:
                opponent.decide()
            frames = 1 if window else UNTIL_THE_PHASE_CHANGES
            for view in views:
                pads[view.seat] = view.pad
                frames = min(frames, view.frames_ahead)
            rows = game.advance((pads[0], pads[1]), frames)
            if not len(rows):
                raise EngineError(f"{self.spec.title} stopped before the episode was decided.")
            if fought is None or lead.fighting:
                fought = rows
            for view in views:
                view.take(rows, game)
            if self._recording:
                self._recording.add(rows, game)
            if window and window.is_open:
                window.show(rows, game.picture())
            if lead.due or lead.done:
                self._started = True
                return fought

    def _record_the_end(self, recording: EpisodeRecorder) -> None:
        if self.truncated:
            recording.abandon()
        elif self.terminated:
            while len(rows := self._game.advance((0, 0), UNTIL_THE_PHASE_CHANGES)):
                recording.add(rows, self._game)
            recording.finish(self._game.state())

    def _check_snapshots(self) -> None:
        if not (self._game.spec if self._opened else self.spec).can(Capability.SNAPSHOTS):
            raise UsageError(f"{self.spec.title} does not offer snapshots.")

    def _not_running(self) -> UsageError:
        if self._closed:
            return UsageError("This environment is closed. Make a new one.")
        if self._is_inherited:
            return UsageError(FORKED)
        cause = "The episode is over" if self._started else "No episode is running"
        return UsageError(f"{cause}. Call reset() first.")


def _new_session(
    settings: AnySettings,
    views: Sequence[ViewSettings],
    function: RewardShaping | None,
    recording: RecordingSettings,
) -> Session:
    entry = playable_game(settings.game_id)
    shaping = None if function is None else Shaping(entry.spec, function)
    return Session(entry, EpisodeSampler.of(entry.spec, settings), views, shaping, recording)
