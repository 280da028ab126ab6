"""Finds Docker or Podman, and removes what a killed Kumite left there."""

import os
import shutil
import sys
import time
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import docker
from docker.auth import load_config
from docker.context import ContextAPI
from docker.credentials.errors import StoreError
from docker.errors import APIError, DockerException, NotFound

from kumite.errors import EngineError
from kumite.system.containers.logs import remove_log
from kumite.system.containers.owners import is_dead, this_owner

if sys.platform == "win32":
    from pywintypes import error as PipeError
else:

    class PipeError(Exception):
        """What a named pipe raises on Windows, where it is no `OSError`."""


FAILURES = (DockerException, OSError, PipeError)  # of any call to Docker
OWNER_LABEL = "kumite.owner"
ROLE_LABEL = "kumite.role"
NAME_LABEL = "kumite.name"
_ANSWER_SECONDS = 60
_REMOVAL_SECONDS = 10
_WITHOUT = "Whatever needs no container works without it."


class NoDocker(EngineError):
    """Docker is missing, stopped or forbidden."""


def docker_client() -> docker.DockerClient:
    """Returns a client of the first daemon that answers. Close it after use."""
    return _connect()[1]


def docker_host() -> str:
    """Returns the address of the first daemon that answers."""
    host, client = _connect()
    client.close()
    return host


def _connect() -> tuple[str, docker.DockerClient]:
    _complete_path()
    failures = []
    for host in _hosts():
        try:
            environment = {**os.environ, "DOCKER_HOST": host}
            return host, docker.from_env(environment=environment, timeout=_ANSWER_SECONDS)
        except FAILURES as error:
            failures.append((host, error))
    # Podman has no daemon until its socket is started, and root's socket is closed to users.
    if not os.environ.get("DOCKER_HOST") and _has_only_podman():
        start = "systemctl --user enable --now podman.socket"
        raise NoDocker(
            "Podman is installed, but not running. Start it with "
            f"`{start if sys.platform == 'linux' else 'podman machine start'}`. {_WITHOUT}"
        )
    for host, failure in failures:
        if any(words in str(failure) for words in ("Permission denied", "Access is denied")):
            group = "docker-users" if sys.platform == "win32" else "docker"
            raise NoDocker(
                f"You are not allowed to use Docker at {host}. Add yourself to the {group} group "
                f"and log in again, or use rootless Docker or Podman. {_WITHOUT}"
            )
    if os.environ.get("DOCKER_HOST"):
        raise NoDocker(
            f"Docker does not answer at {os.environ['DOCKER_HOST']}. "
            f"Start it, or correct DOCKER_HOST. {_WITHOUT}"
        )
    if shutil.which("docker"):
        raise NoDocker(
            "Docker is installed, but not running. Start Docker Desktop, the docker service or "
            f"Podman's socket. {_WITHOUT}"
        )
    raise NoDocker(
        f"Docker is not installed. Install Docker Desktop, Docker Engine or Podman. {_WITHOUT}"
    )


def _has_only_podman() -> bool:
    return bool(shutil.which("podman")) and not shutil.which("docker")


def _complete_path() -> None:
    """The library looks for Docker's credential helpers on this process's PATH alone."""
    listed = os.get_exec_path()
    missing = [each for each in usual_program_folders() if each not in listed]
    if found := [each for each in missing if Path(each).is_dir()]:
        os.environ["PATH"] = os.pathsep.join([*listed, *found])


def usual_program_folders() -> list[str]:
    """An app that the Finder starts has only the system's folders on its PATH."""
    folders = (
        *("/usr/local/bin", "/opt/homebrew/bin", "/opt/podman/bin", "~/.docker/bin", "~/.rd/bin"),
        *("~/.orbstack/bin", "/Applications/Docker.app/Contents/Resources/bin"),
    )
    return [str(Path(each).expanduser()) for each in folders if sys.platform == "darwin"]


def check_credentials() -> None:
    """Every build begins by asking the credential helper for all of the user's logins."""
    with explained("read its logins"), warnings.catch_warnings(action="ignore"):
        load_config().get_all_credentials()  # type: ignore[no-untyped-call]


def is_podman(client: docker.DockerClient) -> bool:
    """By a ping, since Podman runs the package manager to tell its version."""
    reply = client.api.get(f"{client.api.base_url}/_ping", timeout=client.api.timeout)
    return "Libpod-Api-Version" in reply.headers


def product_name(client: docker.DockerClient) -> str:
    return "Podman" if is_podman(client) else "Docker"


def _hosts() -> list[str]:
    if chosen := os.environ.get("DOCKER_HOST"):
        return [chosen]
    hosts = []
    with suppress(Exception):  # a damaged configuration only means no chosen context
        context = ContextAPI.get_context(os.environ.get("DOCKER_CONTEXT"))
        if context and context.Name != "default" and context.Host:
            hosts.append(context.Host)
    return hosts + usual_hosts()


def usual_hosts() -> list[str]:
    if sys.platform == "win32":
        pipes = ("docker_engine", "dockerDesktopLinuxEngine", "podman-machine-default")
        return [f"npipe:////./pipe/{name}" for name in pipes]
    runtime = Path(os.environ.get("XDG_RUNTIME_DIR") or f"/run/user/{os.getuid()}")
    sockets = (
        Path("/var/run/docker.sock"),
        runtime / "docker.sock",
        Path.home() / ".docker/run/docker.sock",
        Path.home() / ".docker/desktop/docker.sock",
        Path.home() / ".colima/default/docker.sock",
        runtime / "podman/podman.sock",
        Path.home() / ".local/share/containers/podman/machine/podman.sock",
        Path("/run/podman/podman.sock"),
    )
    return [f"unix://{path}" for path in sockets]


@contextmanager
def explained(doing: str) -> Iterator[None]:
    """Turns Docker's failures into an `EngineError`. `doing` follows "could not"."""
    try:
        yield
    except APIError as error:
        raise EngineError(f"Docker could not {doing}: {error.explanation or error}") from error
    except (*FAILURES, StoreError) as error:
        cause = error if isinstance(error, StoreError) else error.__cause__
        if isinstance(cause, StoreError):
            raise EngineError(
                f"Docker could not {doing}, because its credential helper failed: "
                f"{cause}. Put the helper on the PATH, "
                "or remove `credsStore` and `credHelpers` from ~/.docker/config.json."
            ) from error
        raise EngineError(f"Docker could not {doing}. Is it still running? ({error})") from error


def labels(role: str, name: str = "") -> dict[str, str]:
    """Returns the labels for a container that this process makes."""
    return {OWNER_LABEL: this_owner(), ROLE_LABEL: role, NAME_LABEL: name}


def remove(client: docker.DockerClient, container_id: str) -> None:
    """Ends and removes a container, and waits for that if Docker has begun it already."""
    with suppress(*FAILURES):  # if Docker is gone, the next sweep finds the rest
        try:
            client.api.remove_container(container_id, v=True, force=True)
        except APIError as error:
            if error.status_code == 409:
                client.api.wait(container_id, timeout=_REMOVAL_SECONDS, condition="removed")
    remove_log(container_id)


def remove_when_free(client: docker.DockerClient, container_id: str) -> None:
    """Podman keeps a container until each one that shared its namespaces is wholly gone."""
    deadline = time.monotonic() + _REMOVAL_SECONDS
    with suppress(*FAILURES):
        while time.monotonic() < deadline:
            try:
                client.api.remove_container(container_id, v=True, force=True)
            except NotFound:
                return
            except APIError:
                time.sleep(0.1)


def sweep(client: docker.DockerClient) -> int:
    """Removes the containers whose owner has died, and no other. Returns how many."""
    with explained("list its containers"):
        ours = client.api.containers(all=True, filters={"label": OWNER_LABEL})
    left = [each["Id"] for each in ours if is_dead(each["Labels"][OWNER_LABEL])]
    for container_id in left:
        remove(client, container_id)
    return len(left)
