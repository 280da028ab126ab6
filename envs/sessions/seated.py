"""The environment of a program that a match has started as an agent: its seat."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NoReturn

from kumite.agents.controller import Answer
from kumite.agents.reports import take_report
from kumite.agents.script.seeding import seed_everything
from kumite.agents.seat_server.native import SeatClient
from kumite.engine.batch import EpisodeSetup
from kumite.engine.game import Picture
from kumite.engine.setup import Setup
from kumite.engine.view import Observation, View, ViewSettings
from kumite.envs.episodes import (
    ROLES,
    EpisodeSampler,
    Opposition,
    chosen_characters,
    chosen_seat,
    settings_after,
)
from kumite.envs.info import Info
from kumite.envs.sessions.session import FLAG_INFO, Session
from kumite.envs.settings import AnySettings, EnvironmentSettings
from kumite.errors import UsageError


class _RemoteView(View):
    """Stands in for the runner's view: it has the same spaces, and shows what that one sent."""

    turn: dict[str, Any]

    def observe(self) -> Observation:
        return dict(self.turn["observation"])


class SeatedSession(Session):
    """The match decides the opponent, the seed and the rules, and makes the recording."""

    def __init__(self, address: str, settings: AnySettings, view: ViewSettings) -> None:
        if not isinstance(settings, EnvironmentSettings):
            raise UsageError("A seat in a match is for one agent. Use EnvironmentSettings.")
        self._client = client = SeatClient(address, settings.game_id)
        self.spec = client.spec
        self._view = _RemoteView(client.spec, view, client.seat)
        self.views = [self._view]
        self._settings = settings
        opposition = Opposition(None, "", (EpisodeSetup(Setup(), client.seat),))
        self.sampler = EpisodeSampler(client.spec, settings, (opposition,))
        self._role: int | None = None
        self.seed = client.seed
        self._check(settings)
        seed_everything(self.seed)  # as for a script, the match's seed decides what the agent draws

    @property
    def terminated(self) -> bool:
        return bool(self._view.turn["last"])

    @property
    def truncated(self) -> bool:
        return False

    def reset(self, seed: int | None, options: Mapping[str, Any] | None) -> None:
        settings = settings_after(self._settings, options)
        assert isinstance(settings, EnvironmentSettings)
        self._check(settings)
        if self._role is not None and self._choices(settings) != self._choices(self._settings):
            raise UsageError("In a match, only the first reset can choose role and characters.")
        self._settings = settings
        if self._role is None:
            role = chosen_seat(self._settings.role)
            self._role = self._client.seat if role is None else role
        view = self._view.settings
        if self._settings.role is not None:
            view = replace(view, role=ROLES[self._role].name)
        characters = chosen_characters(self.spec, self._settings.characters)
        self._view.turn = self._client.reset(view, characters) | {"flags": 0}

    def step(self, actions: Sequence[object]) -> None:
        self.require_running()
        action = self._view.actions.read(actions[0])
        self._view.turn = self._client.step(Answer(action, 0, thought=take_report()))

    def before_step(self) -> None:
        """The match runs the opponent."""

    def require_running(self) -> None:
        if self._role is None:
            raise UsageError("Call reset before step.")

    def reward(self, agent: int) -> float:
        return float(self._view.turn["reward"])

    def info(self, agent: int) -> Info:
        turn, role = self._view.turn, ROLES[self._role or 0]
        info = Info(FLAG_INFO[int(turn["flags"])], env_done=turn["last"], role=int(role))
        info.settings = replace(self._settings, role=role)
        return info

    def __reduce__(self) -> NoReturn:
        raise UsageError("A seat in a match cannot be copied. Use the one environment throughout.")

    def render(self) -> Picture | None:
        return None

    def close(self) -> None:
        self._client.close()

    def _check(self, settings: EnvironmentSettings) -> None:
        """Refuses what `make` would refuse outside a match. A stand-in cannot judge that."""
        if self.spec.suits_agents_of(settings.game_id):
            EpisodeSampler.of(self.spec, settings)

    def _choices(self, settings: EnvironmentSettings) -> tuple[object, ...]:
        return chosen_seat(settings.role), chosen_characters(self.spec, settings.characters)

    def _check_snapshots(self) -> None:
        raise UsageError("A seat in a match has no snapshots.")
