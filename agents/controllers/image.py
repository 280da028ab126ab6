"""An image in a seat."""

import threading
from contextlib import ExitStack, closing

from kumite.agents.controller import LEAST_VIEW, Forfeit, Printed
from kumite.agents.controllers.external import ExternalAgent
from kumite.agents.files.downloads import sources_folder
from kumite.agents.sandbox import container
from kumite.agents.sandbox.limits import SandboxLimits, chosen_limits
from kumite.agents.sandbox.relay import PORT, Relay
from kumite.agents.script.process import REPEATABLE
from kumite.agents.text import printable
from kumite.engine.view import ViewSettings
from kumite.errors import AgentError, EngineError, KumiteError
from kumite.system.containers.attached import STDOUT, AttachedContainer
from kumite.system.containers.daemon import docker_client, remove_when_free, sweep
from kumite.system.log_tail import LogTail

_POLL_SECONDS = 0.05


class ImageAgent(ExternalAgent):
    """Once its container runs, whatever goes wrong is the agent's doing, and forfeits."""

    _container_thread: threading.Thread | None = None
    _container: AttachedContainer | None = None

    def printed(self) -> list[Printed]:
        lines = super().printed()  # with its secrets hidden
        if self._container is not None:
            self._container.log([line.text for line in lines])
        return lines

    def stop_waiting(self, seconds: float) -> None:
        if self._container is None:
            raise AgentError(f"Docker has not started {self.name} after {seconds:g} s. Try again.")
        text = f"It did not connect to DIAMBRA_ENVS and reset within {seconds:g} s."
        self._channel.fail(Forfeit("timeout", text))

    def _fail_to_join(self, failure: Exception) -> None:
        if not isinstance(failure, Forfeit):
            super()._fail_to_join(failure)
        self._take_seat(LEAST_VIEW, ())

    def _start(self, port: int) -> None:
        self._hash_files()
        self._stopping = threading.Event()
        limits = chosen_limits()
        self._container_thread = self._in_background(lambda: self._run_containers(port, limits))

    def _stop(self) -> None:
        if self._container_thread is not None:
            self._stopping.set()
            self._container_thread.join()

    def _set_version(self, settings: ViewSettings, **more: str) -> None:
        """Leaves out the view, so that a match in which it never joined has the same version."""
        super()._set_version(LEAST_VIEW, image=self._image["Id"])

    def _run_containers(self, port: int, limits: SandboxLimits) -> None:
        """Holds the containers until the seat is closed."""
        try:
            with ExitStack() as held:
                self._build_sandbox(held, port, limits)
                self._stopping.wait()
        except KumiteError as error:
            self._channel.fail(error)

    def _build_sandbox(self, held: ExitStack, port: int, limits: SandboxLimits) -> None:
        client = held.enter_context(closing(docker_client()))
        self._image = container.inspect_image(client, self._manifest.image)
        container.check_limits_hold(client)
        sweep(client)
        last = held.enter_context(ExitStack())  # the relay's end takes every process with it
        relay = Relay(client, port, self.name)
        held.callback(relay.container.close)
        last.callback(remove_when_free, client, relay.container.id)
        tunnel = self._in_background(relay.serve)
        while not relay.listening.wait(_POLL_SECONDS):
            if self._stopping.is_set():
                return
            if not tunnel.is_alive():
                raise EngineError(f"The sandbox's relay did not start. {relay.complaint}".strip())
        sources = sources_folder(self.source) if self._digests else None
        variables = REPEATABLE | self._environment(PORT)
        agent = container.start_agent(
            client, self._image, self.source, relay.container.id, variables, sources, limits
        )
        last.callback(agent.close)
        self._container = agent

        def watch() -> None:
            errors = LogTail()
            for stream, data in agent.output():
                if stream != STDOUT:
                    errors.add(data)
                self._on_output("stdout" if stream == STDOUT else "stderr", data)
            if not self._stopping.is_set():
                ending = container.ending_of(client, agent.id, limits)
                self._channel.fail(self._crash(ending, errors.text()))

        self._in_background(watch)

    def _crash(self, ending: str, errors: str) -> Forfeit:
        words = self._console.masked(errors).strip()
        last_line = printable(words.rpartition("\n")[2])[:300]
        quoted = f" Its last words: {last_line}" if last_line and "exited" in ending else ""
        return Forfeit("crash", f"Its container {ending}.{quoted}")
