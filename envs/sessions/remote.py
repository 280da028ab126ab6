"""Environments whose game runs on one of the engines in `DIAMBRA_ENVS`."""

from typing import Any, NoReturn

from kumite.agents.spec import AgentSpec
from kumite.engine.game import FrameShape
from kumite.engine.registry import GameEntry
from kumite.engine.remote.diambra.client import DiambraGame
from kumite.engine.remote.launchers.connecting import open_over
from kumite.engine.remote.transport.link import Link
from kumite.engine.view import ViewSettings
from kumite.engine.view.layout import drawn_shape
from kumite.envs.info import Info
from kumite.envs.sessions.session import Session
from kumite.envs.settings import AnySettings
from kumite.errors import UsageError

_NO_PIXELS = FrameShape(8, 8, grey=True)  # DIAMBRA's protocol always sends a frame
_ONE_EACH = "An engine serves one environment: make another, with another rank."


def remote_entry(address: str, settings: AnySettings, view: ViewSettings) -> GameEntry:
    """Opens the game at once, since only the engine knows its spec."""
    opponent = str(getattr(settings, "opponent", None) or "cpu")
    against_cpu = settings.n_players == 1 and AgentSpec.parse(opponent).is_cpu
    shape = _NO_PIXELS if view.frame_shape is None else drawn_shape(view)
    link = Link(address)
    try:
        link.reach(int(settings.grpc_timeout))
        game_id = str(settings.game_id).casefold()
        game = open_over(link, game_id, 1 if against_cpu else 2, view.step_ratio, shape)
    except BaseException:
        link.close()
        raise
    return GameEntry(game.spec, lambda: game)


class RemoteSession(Session):
    def __init__(self, entry: GameEntry, *others: Any) -> None:
        super().__init__(entry, *others)
        self._game, self._opened = entry.open(), True

    def info(self, agent: int) -> Info:
        info = super().info(agent)
        info["env_done"] = isinstance(self._game, DiambraGame) and self._game.env_done
        return info

    def after_fork(self) -> None:
        self._closed, self._started, self._is_inherited = True, False, True

    def __reduce__(self) -> NoReturn:
        raise UsageError(f"This environment cannot be copied. {_ONE_EACH}")

    def _not_running(self) -> UsageError:
        if self._is_inherited:
            return UsageError(f"This process is a fork, and its parent has the engine. {_ONE_EACH}")
        return super()._not_running()
