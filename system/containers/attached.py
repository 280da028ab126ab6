"""A container whose standard streams are held by this process."""

import io
import socket
import struct
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import docker
from docker.types import Mount

from kumite.errors import EngineError
from kumite.system.containers.daemon import FAILURES, explained, is_podman, labels, remove
from kumite.system.containers.images import pack
from kumite.system.containers.logs import add_to_log

STDOUT, STDERR = 1, 2
_HEADER = struct.Struct(">BxxxL")
_BROKEN = (*FAILURES, RuntimeError)  # the last is from a named pipe that has been closed


def _read_only(client: docker.DockerClient, paths: Mapping[str, Path]) -> dict[str, Any]:
    """A bind's path cannot hold a colon, and Podman splits a mount's at each comma."""
    binds, mounts, on_podman = [], [], is_podman(client)
    for at, path in paths.items():
        spelling = at + str(path).removeprefix(path.drive)
        if not on_podman or {",", '"'}.isdisjoint(spelling):
            mounts.append(Mount(at, str(path), "bind", read_only=True))
        elif ":" not in spelling:
            binds.append(f"{path}:{at}:ro")
        else:
            raise EngineError(f"Podman cannot mount {path}. Take the colon out of that path.")
    return {"binds": binds, "mounts": mounts}


class AttachedContainer:
    """Its input ends when this process does, however that happens. If its program exits then,
    Docker removes it.

    `host` and `options` are the arguments of Docker's `create_host_config` and `create_container`.
    `files` are put into it before it starts, by their paths from its root. `label` names the agent
    that it is for. `mounts` are this machine's paths that it may read, by where it finds them.
    """

    def __init__(
        self,
        client: docker.DockerClient,
        image: str,
        role: str,
        host: dict[str, Any],
        files: Mapping[str, bytes] | None = None,
        label: str = "",
        mounts: Mapping[str, Path] | None = None,
        **options: Any,
    ) -> None:
        self._client = client
        self._stream: Any = None
        self._is_closed = False
        with explained(f"start {image}"):
            if mounts:
                # SELinux, which Podman obeys by default, would hide the user's files.
                security = [*host.get("security_opt", ()), "label=disable"]
                host = host | _read_only(client, mounts) | {"security_opt": security}
            self.id: str = client.api.create_container(
                image,
                stdin_open=True,
                detach=False,  # makes the input close with the first attachment
                labels=labels(role, label),
                host_config=client.api.create_host_config(auto_remove=True, **host),
                **options,
            )["Id"]
            try:
                if files:
                    archive = io.BytesIO()
                    pack(files, archive)
                    client.api.put_archive(self.id, "/", archive.getvalue())
                streams = {"stdin": 1, "stdout": 1, "stderr": 1, "stream": 1}
                self._stream = client.api.attach_socket(self.id, streams)
                self._socket: Any = getattr(self._stream, "_sock", self._stream)
                self._socket.settimeout(None)
                client.api.start(self.id)
            except BaseException:
                self.close()
                raise

    def write(self, data: bytes) -> None:
        """Raises `OSError` once the connection is broken, on every system."""
        try:
            self._socket.sendall(data)
        except _BROKEN as error:
            raise BrokenPipeError(f"The container's input is closed: {error}") from error

    def output(self) -> Iterator[tuple[int, bytes]]:
        """Yields pieces of `STDOUT` and `STDERR`, until the container ends."""
        # Through a file, because the `recv` of Docker's named pipe is not safe beside a write.
        with suppress(*_BROKEN, ValueError), self._socket.makefile("rb") as file:
            while len(header := file.read(_HEADER.size)) == _HEADER.size:
                stream, length = _HEADER.unpack(header)
                yield stream, file.read(length)

    def log(self, lines: list[str]) -> None:
        if lines and not self._is_closed:
            add_to_log(self.id, lines)

    def close(self) -> None:
        self._is_closed = True
        remove(self._client, self.id)
        if self._stream is not None:
            with suppress(*_BROKEN, AttributeError):
                self._socket.shutdown(socket.SHUT_RDWR)
            with suppress(*_BROKEN, AttributeError):
                # From Python 3.13, a reply whose socket was closed first prints an error.
                self._stream._response.close()
            with suppress(*_BROKEN):
                self._socket.close()
                self._stream.close()
