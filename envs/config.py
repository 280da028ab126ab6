"""All that an environment is made from, checked once. A worker process is sent one of these."""

import os
from collections.abc import Mapping
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import gymnasium
from gymnasium.envs.registration import EnvSpec

from kumite._gymnasium import ENTRY_POINT, gymnasium_id
from kumite.engine import checks
from kumite.engine.registry import GameEntry, playable_game
from kumite.engine.view import ViewSettings
from kumite.envs.episodes import EpisodeSampler, view_settings
from kumite.envs.gym_envs import RENDER_MODES, GameEnv, OnePlayerEnv, TwoPlayerEnv
from kumite.envs.sessions.session import Session
from kumite.envs.sessions.shaping import Shaping
from kumite.envs.settings import (
    PER_AGENT,
    AnySettings,
    EnvironmentSettings,
    EnvironmentSettingsMultiAgent,
    RecordingSettings,
    WrappersSettings,
)
from kumite.errors import UsageError, unknown


@dataclass(frozen=True)
class EnvConfig:
    settings: AnySettings
    wrappers: WrappersSettings
    recording: RecordingSettings
    address: str = ""  # of the engine that runs the game, if this process does not

    @classmethod
    def of(
        cls,
        game_id: str,
        env_settings: AnySettings | None,
        wrappers_settings: WrappersSettings | None,
        recording_settings: RecordingSettings | None,
        render_mode: str | None,
        rank: int = 0,
    ) -> Self:
        """Takes copies, so that settings can be changed and used again."""
        kinds = (EnvironmentSettings, EnvironmentSettingsMultiAgent)
        settings = _checked_copy("env_settings", env_settings, *kinds)
        settings.game_id = game_id
        settings.render_mode = render_mode or settings.render_mode
        settings.rank = checks.whole("rank", rank or settings.rank, 0, 2**31 - 1)
        if settings.render_mode not in (None, *RENDER_MODES):
            raise unknown("render_mode", settings.render_mode, (None, *RENDER_MODES))
        wrappers = _checked_copy("wrappers_settings", wrappers_settings, WrappersSettings)
        recording = _checked_copy(
            "episode_recording_settings", recording_settings, RecordingSettings
        )
        return cls(settings, wrappers, recording)

    def on_its_engine(self) -> Self:
        """Sets the address: the one in `DIAMBRA_ENVS` that its rank picks, or `env_address`."""
        addresses, rank = engine_addresses(), self.settings.rank
        if addresses and rank >= len(addresses):
            raise UsageError(
                f"rank={rank} needs {rank + 1} engines, and DIAMBRA_ENVS has {len(addresses)}. "
                f"Start more with `kumite run -s {rank + 1}`."
            )
        return replace(
            self, address=addresses[rank] if addresses else self.settings.env_address or ""
        )

    @cached_property
    def entry(self) -> GameEntry:
        if self.address:
            from kumite.envs.sessions.remote import remote_entry

            return remote_entry(self.address, self.settings, self.views[0])
        return playable_game(self.settings.game_id)

    @property
    def views(self) -> list[ViewSettings]:
        return view_settings(self.settings, self.wrappers)

    def sampler(self) -> EpisodeSampler:
        return EpisodeSampler.of(self.entry.spec, self.settings)

    def shaping(self) -> Shaping | None:
        function = self.wrappers.reward_shaping
        return None if function is None else Shaping(self.entry.spec, function)

    def for_two(self) -> Self:
        """Turns the settings of one agent into those of two. It becomes the first of them."""
        one = self.settings
        if isinstance(one, EnvironmentSettingsMultiAgent):
            return self
        if one.opponent is not None:
            raise UsageError("With agents in both seats there is no opponent. Set opponent=None.")
        both = EnvironmentSettingsMultiAgent()
        for name in vars(both):
            value = getattr(one, name)
            setattr(both, name, (value, value) if name in PER_AGENT else value)
        both.n_players = 2 if one.n_players == 1 else one.n_players
        both.role = (one.role, None)
        both.characters = (one.characters, one.opponent_characters)
        return replace(self, settings=both)

    def session(self, views: list[ViewSettings] | None = None) -> Session:
        kind: type[Session] = Session
        if self.address:
            from kumite.envs.sessions.remote import RemoteSession

            kind = RemoteSession
        return kind(self.entry, self.sampler(), views or self.views, self.shaping(), self.recording)

    def env(self) -> gymnasium.Env[Any, Any]:
        views = self.views
        game_env: GameEnv
        if address := os.environ.get("KUMITE_SEAT"):  # a match runs this program as an agent
            from kumite.envs.sessions.seated import SeatedSession

            session = SeatedSession(address, self.settings, views[0])
            game_env = OnePlayerEnv(session)
            game_env.action_space.seed(session.seed)
        elif len(views) == 1:
            game_env = OnePlayerEnv(self.session())
        elif views[0].delay != views[1].delay:
            raise UsageError(
                "Both agents share this environment's observation, so they have one delay. For "
                "two, use kumite.parallel_env, or make_vec with both_seats."
            )
        elif views[0].face_right or views[0].action_masks:
            raise UsageError(
                "face_right and action_masks need an observation for each agent. Use "
                "kumite.parallel_env, or make_vec with both_seats."
            )
        else:
            whole = [replace(view, flatten=False) for view in views]
            game_env = TwoPlayerEnv(self.session(whole), views[0])
        game_env.spec = self.env_spec()
        env: gymnasium.Env[Any, Any] = game_env
        for wrapper, arguments in self.wrappers.wrappers:
            env = wrapper(env, **arguments)
        return env

    def env_spec(self) -> EnvSpec:
        """Tells Gymnasium how to make the same environment again."""
        arguments = {
            "game_id": self.settings.game_id,
            "env_settings": replace(self.settings, render_mode=None),
            "wrappers_settings": replace(self.wrappers, wrappers=[]),
            "render_mode": self.settings.render_mode,
            "rank": self.settings.rank,
        }
        return EnvSpec(gymnasium_id(self.settings.game_id), ENTRY_POINT, kwargs=arguments)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "entry"}


def engine_addresses() -> list[str]:
    return os.environ.get("DIAMBRA_ENVS", "").split()


def _checked_copy(name: str, given: Any, *kinds: type) -> Any:
    if given is None:
        return kinds[0]()
    if not isinstance(given, kinds):
        valid = " or ".join(f"kumite.{kind.__name__}" for kind in kinds)
        message = f"{name} must be {valid}, not {type(given).__name__}."
        if isinstance(given, Mapping):
            message += " load_settings_flat_dict makes one from a dictionary."
        raise UsageError(message)
    checks.checked_fields(given)
    return copy(given)
