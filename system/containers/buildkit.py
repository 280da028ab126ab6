"""Builds with Docker's own command, since its library for Python has only the legacy builder."""

import os
import re
import subprocess
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import IO, Any

from kumite.errors import EngineError
from kumite.system.containers.daemon import docker_host

_NO_WINDOW = getattr(subprocess, "CREATE_NO_WINDOW", 0)
_ONLY_IN_BUILDKIT = re.compile(
    rb"""^\s*(\#\s*syntax\s*=
    | RUN[\s\\]+--
    | (COPY|ADD)\s+(--\S+\s+)*--(?!from=|chown=)
    | (RUN|COPY)\s.*<<-?["']?[a-z_]
    | FROM\s+--platform=\$)""",
    re.IGNORECASE | re.MULTILINE | re.VERBOSE,
)


def needs_buildkit(dockerfile: bytes) -> bool:
    return bool(_ONLY_IN_BUILDKIT.search(dockerfile))


def check_buildkit() -> None:
    """A `docker` with BuildKit offers `--secret`, be it built in or a plug-in."""
    with suppress(OSError, subprocess.SubprocessError):
        usage = subprocess.check_output(
            ["docker", "build", "--help"],
            stdin=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            env=os.environ | {"DOCKER_BUILDKIT": "1"},
            timeout=30,
            creationflags=_NO_WINDOW,
        )
        if b"--secret" in usage:
            return
    raise EngineError(
        "A Dockerfile with `RUN --mount` or the like needs BuildKit. Install the `docker` command "
        "and its buildx plug-in."
    )


def build_with_buildkit(
    context: IO[bytes],
    tag: str,
    arguments: Mapping[str, str],
    labels: Mapping[str, str],
    platform: str,
) -> Iterator[dict[str, Any]]:
    """Yields the log in the form that the library's own build does."""
    check_buildkit()
    command = ["docker", "build", f"--tag={tag}", *([f"--platform={platform}"] if platform else [])]
    command += [f"--build-arg={name}={value}" for name, value in arguments.items()]
    command += [f"--label={name}={value}" for name, value in labels.items()]
    chosen = {"DOCKER_HOST": docker_host(), "DOCKER_BUILDKIT": "1", "BUILDKIT_PROGRESS": "plain"}
    with subprocess.Popen(
        [*command, "-"],
        stdin=context,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        env=os.environ | chosen | {"DOCKER_CONTEXT": ""},
        creationflags=_NO_WINDOW,
    ) as build:
        assert build.stdout is not None
        try:
            for line in build.stdout:
                yield {"stream": line.decode(errors="replace")}
            if code := build.wait():
                yield {"error": f"`docker build` exited with code {code}."}
        finally:
            build.terminate()  # if the build was cancelled
