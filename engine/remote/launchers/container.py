"""An engine in a container: Kumite's own, or DIAMBRA's official one."""

import os
import secrets
import socket
import sys
from abc import abstractmethod
from collections.abc import Mapping
from contextlib import closing
from pathlib import Path
from typing import Any

from docker.types import LogConfig

from kumite.engine.registry import find_game, rom_folders, user_games_folder
from kumite.engine.remote.launchers.choices import DIAMBRA, DIAMBRA_TOKEN_VARIABLE, DOCKER
from kumite.engine.remote.launchers.engine import Engine
from kumite.engine.remote.launchers.forwarding import (
    Forwarder,
    TokenUpstream,
    TunnelUpstream,
    Upstream,
)
from kumite.engine.remote.launchers.instances import RunningEngine
from kumite.engine.remote.serving.host import MODULE
from kumite.engine.remote.transport.addresses import LOOPBACK, TOKEN_VARIABLE, address_of
from kumite.engine.remote.transport.link import Link, token_name
from kumite.errors import EngineError
from kumite.system.background import in_background
from kumite.system.containers import daemon, images
from kumite.system.containers.attached import AttachedContainer
from kumite.system.keyring import find_secret

_PORT = 50051
_SCRATCH = {"/tmp/kumite": "mode=1777"}  # its home folder
_OFFICIAL_IMAGE = "diambra/engine:v2.2"


def _is_rootless(host: Mapping[str, Any]) -> bool:
    return "rootless" in str(host.get("SecurityOptions"))


class _ContainerEngine(Engine):
    _kind: str

    def _start(self) -> None:
        self._client = self._cleanup.enter_context(closing(daemon.docker_client()))
        daemon.sweep(self._client)
        self._container = self._cleanup.enter_context(closing(self._create()))
        pieces = (piece for _, piece in self._container.output())
        in_background("engine log", lambda: self._read(pieces))

    def _note(self, line: str) -> None:
        super()._note(line)
        self._container.log([line])

    @abstractmethod
    def _create(self) -> AttachedContainer: ...

    @abstractmethod
    def _connect(self) -> Upstream:
        """Connects to the engine for one client of its listed address."""

    def _attach(
        self, image: str, mounts: Mapping[str, Path], host: dict[str, Any], **options: Any
    ) -> AttachedContainer:
        host = host | {"log_config": LogConfig(type="none")}  # its output is read as it comes
        return AttachedContainer(self._client, image, "engine", host, mounts=mounts, **options)

    def _instance(self) -> RunningEngine:
        """A container cannot tell which user calls, so this process does."""
        address = self._cleanup.enter_context(closing(Forwarder(self._connect))).address
        return RunningEngine(
            address, self._kind, self._config.purpose, container=self._container.id
        )

    def _user(self) -> tuple[int, int]:
        """Returns the ids that can read this user's files from inside the container."""
        if sys.platform != "linux":
            return 1000, 1000
        with daemon.explained("describe itself"):
            rootless = _is_rootless(self._client.api.info())
        return (0, 0) if rootless else (os.getuid(), os.getgid())

    def _rom_folders(self) -> list[Path]:
        folders = dict.fromkeys((*self._config.roms, *rom_folders()))
        return [folder.resolve() for folder in folders if folder.is_dir()]


class DockerEngine(_ContainerEngine):
    """Any user can reach its published port, so it wants a token that only this process has."""

    name, _kind = "The engine's container", DOCKER

    def _create(self) -> AttachedContainer:
        roms, image = self._roms(), images.engine_image()
        if not images.has_image(self._client, image):
            raise EngineError(
                f"The engine's image, {image}, is not built yet. Press Build image under "
                "Containers on the Agents page (`kumite engine build`)."
            )
        folder = user_games_folder()
        own_games = {"/tmp/kumite/games": folder} if folder.is_dir() else {}
        self._token = secrets.token_hex(32)
        listen = ["--host", "0.0.0.0", "--port", str(_PORT)]
        return self._attach(
            image,
            {**roms, **own_games},
            {
                "cap_drop": ["ALL"],
                "security_opt": ["no-new-privileges"],
                "tmpfs": _SCRATCH,
                "port_bindings": {_PORT: (LOOPBACK,)},
            },
            ports=[_PORT],
            command=["python3", "-m", MODULE, *listen, *self._config.arguments],
            environment={"KUMITE_ROMS": "/roms" if roms else "", TOKEN_VARIABLE: self._token},
            user="{}:{}".format(*self._user()),
        )

    def _instance(self) -> RunningEngine:
        with daemon.explained("find the engine's port"):
            network = self._client.api.inspect_container(self._container.id)["NetworkSettings"]
            host = self._client.api.info()
        published = (network["Ports"] or {}).get(f"{_PORT}/tcp")
        if not published:
            raise EngineError(f"{self.name} stopped while it started.{self.log_tail()}")
        self._endpoint = LOOPBACK, int(published[0]["HostPort"])
        # Docker's own proxy is a detour, where the container's address is on this machine.
        own_address = network["Networks"].get("bridge", {}).get("IPAddress")
        if own_address and host["Name"] == socket.gethostname() and not _is_rootless(host):
            self._endpoint = own_address, _PORT
        return super()._instance()

    def _connect(self) -> Upstream:
        return TokenUpstream(self._endpoint, self._token)

    def link(self) -> Link:
        return Link(address_of(*self._endpoint), self.name, self.log_tail, self.close, self._token)

    def _roms(self) -> dict[str, Path]:
        """Mounts only a known game's own files, since a new container would scan them all."""
        if not self._config.game:
            return {f"/roms/{place}": folder for place, folder in enumerate(self._rom_folders())}
        paths = find_game(self._config.game).rom_files()
        folders = list(dict.fromkeys(path.parent for path in paths))
        return {f"/roms/{folders.index(path.parent)}/{path.name}": path.resolve() for path in paths}


class DiambraEngine(_ContainerEngine):
    """It neither says when it listens nor ends with its input, so a killed app leaves it until
    the next sweep. It takes no token from clients, so it listens on its container's loopback.
    """

    name, _kind = "DIAMBRA's engine", DIAMBRA

    def _create(self) -> AttachedContainer:
        image = os.environ.get("KUMITE_DIAMBRA_IMAGE") or _OFFICIAL_IMAGE
        if not images.has_image(self._client, image):
            raise EngineError(
                f"DIAMBRA's engine is not on this machine. Run `docker pull {image}`."
            )
        token = find_secret(token_name(DIAMBRA), DIAMBRA_TOKEN_VARIABLE)
        if not token:
            raise EngineError(
                f"DIAMBRA's engine needs your token. Run `kumite engine login {DIAMBRA}`, "
                f"or set {DIAMBRA_TOKEN_VARIABLE}."
            )
        wanted = f"{self._config.game or '*'}.zip"
        folder = next((each for each in self._rom_folders() if any(each.glob(wanted))), None)
        if folder is None:
            raise EngineError(f"No ROM folder holds {wanted}. Add one on the Games page.")
        images.python_image(self._client)  # so that a failure to fetch it shows now
        listen = ["--envAddress", f"{LOOPBACK}:{_PORT}"]
        container = self._attach(
            image,
            {"/opt/diambraArena/roms": folder},
            {"security_opt": ["seccomp=unconfined"]},
            files={"tmp/.diambra/credentials": token.encode()},
            command=[*listen, "--lockFps"] if self._config.real_time else listen,
            user="{}:{}".format(*self._user()),
        )
        self._started.set()
        return container

    def _connect(self) -> Upstream:
        return TunnelUpstream(self._client, self._container.id, _PORT)
