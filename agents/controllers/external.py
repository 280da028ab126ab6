"""An agent with a loop of its own, which plays through a seat address."""

import logging
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Literal

from kumite.agents.controller import Answer, Forfeit, Printed
from kumite.agents.controllers.base import UserAgent
from kumite.agents.files.formats import lfs_note
from kumite.agents.files.source import AgentSource
from kumite.agents.files.variables import variables_of
from kumite.agents.script.console import OutputBuffer
from kumite.agents.seat_server.diambra import DiambraSeat
from kumite.agents.seat_server.native import SEAT_VARIABLE, seat_service
from kumite.agents.seat_server.turns import Turn, TurnChannel
from kumite.engine.remote.diambra.service import env_server
from kumite.engine.remote.transport import rpc
from kumite.engine.remote.transport.addresses import LOOPBACK, address_of
from kumite.engine.rows import Flag
from kumite.engine.spec import GameSpec
from kumite.engine.view import Observation, View, ViewSettings
from kumite.errors import AgentError

_GRACE_SECONDS = 2.0  # after the last turn, for a program to print or save its results
_JOIN_SECONDS = 1.0

# A seat's refusals reach the user through the match, so they are not printed a second time.
rpc.log.addHandler(logging.NullHandler())


class ExternalAgent(UserAgent, ABC):
    def __init__(self, source: AgentSource) -> None:
        super().__init__(source)
        self._console = OutputBuffer()
        self._server: rpc.RpcServer | None = None
        self._view: View | None = None
        self._threads: list[threading.Thread] = []

    @abstractmethod
    def _start(self, port: int) -> None:
        """Starts the agent for the seat at this port of the loopback address."""

    @abstractmethod
    def _stop(self) -> None:
        """Ends all that `_start` began, however far that got."""

    def launch(self, spec: GameSpec, seat: int, seed: int) -> None:
        manifest = self._manifest
        self._variables, self._console.secrets = variables_of(self.source)
        self._channel = channel = TurnChannel(spec, seat, seed, manifest.stand_in, manifest.mirror)
        self._server, port = rpc.listen([env_server(DiambraSeat(channel)), seat_service(channel)])
        self._server.start()
        self._start(port)

    def wait_ready(self, seconds: float) -> bool:
        channel = self._channel
        if self.settings is None:
            channel.wait_for(lambda: channel.request, seconds)
            if channel.request:
                self._take_seat(*channel.request)
            elif channel.failure:
                self._fail_to_join(channel.failure)
        return self.settings is not None

    def follow(self, view: View) -> None:
        self._view = view

    def ask(self, observation: Observation) -> None:
        self._console.begin_decision()
        self._channel.offer(self._turn(observation))

    def answer(self, seconds: float) -> Answer | None:
        answer = self._channel.take_answer(seconds)
        if answer is None and (failure := self._channel.failure):
            raise failure if isinstance(failure, Forfeit) else Forfeit("crash", str(failure))
        return answer and answer._replace(thought=self._console.masked_thought(answer.thought))

    def printed(self) -> list[Printed]:
        return self._console.take()

    def close(self) -> None:
        server, self._server = self._server, None
        if server is None:
            return
        try:
            if self._view is not None and self._view.done:
                self._channel.offer(self._turn(self._view.observe()))
                self._channel.wait_for(lambda: False, _GRACE_SECONDS)
        finally:
            self._stop()
            self._channel.close()
            server.stop()
            for thread in self._threads:
                thread.join(_JOIN_SECONDS)
            self._console.end_lines()
            self._end_file_log()

    def _take_seat(self, settings: ViewSettings, characters: tuple[str, ...]) -> None:
        self.characters = self.characters or characters
        # DIAMBRA's client draws its role anew each time, which makes no new version.
        self._set_version(settings.changed({"role": "", "mirror": False}))
        self.settings = settings

    def _fail_to_join(self, failure: Exception) -> None:
        cause = self._console.masked(str(failure))
        raise AgentError(f"Cannot load {self.name}: {cause}{lfs_note(self._digests)}")

    def _turn(self, observation: Observation) -> Turn:
        view = self._view
        assert view is not None
        won = view.done and view.row["winner"] == view.seat
        flags = view.flags | Flag.STAGE_DONE if won else view.flags
        return Turn(observation, view.row, view.reward, view.game_reward, int(flags), view.done)

    def _environment(self, port: int) -> dict[str, str]:
        """`port` is the seat's, as the agent reaches it."""
        address = address_of(LOOPBACK, port)
        usual = {"PYTHONUNBUFFERED": "1", "PYTHONIOENCODING": "utf-8:backslashreplace"}
        seat = {"DIAMBRA_ENVS": address, SEAT_VARIABLE: address, "no_grpc_proxy": LOOPBACK}
        return usual | self._variables | seat

    def _on_output(self, stream: Literal["stdout", "stderr"], data: bytes) -> None:
        self._console.write(stream, data)
        if flood := self._console.flood:
            self._channel.fail(Forfeit("illegal", f"Printed more than {flood}. Print less."))

    def _in_background(self, work: Callable[[], object]) -> threading.Thread:
        thread = threading.Thread(target=work, name=self.name, daemon=True)
        thread.start()
        self._threads.append(thread)
        return thread
