"""Builds with Docker's own command, since its library for Python has only the legacy builder."""

import re
import shutil
import subprocess
from collections.abc import Iterator, Mapping
from contextlib import closing, suppress
from typing import IO, Any

from kumite.errors import EngineError
from kumite.system.child_process import ChildProcess
from kumite.system.containers.daemon import docker_host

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
    command, variables = ["docker", "build", "--help"], {"DOCKER_BUILDKIT": "1"}
    with (
        suppress(OSError),
        closing(ChildProcess(command, variables, stderr=subprocess.DEVNULL)) as usage,
    ):
        if b"--secret" in usage.stdout.read():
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
    build = ChildProcess([*command, "-"], chosen | {"DOCKER_CONTEXT": ""}, stderr=subprocess.STDOUT)

    def send_context() -> None:
        with suppress(OSError, ValueError), build.stdin:  # a build that fails stops reading
            shutil.copyfileobj(context, build.stdin)

    with closing(build):
        build.start_thread(send_context)
        for line in build.stdout:
            yield {"stream": line.decode(errors="replace")}
        if code := build.wait():
            yield {"error": f"`docker build` exited with code {code}."}
