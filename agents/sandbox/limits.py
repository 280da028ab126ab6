"""What a sandbox allows. The limits are the machine owner's to set, never the agent's."""

from typing import Any

from docker.types import LogConfig, Ulimit
from pydantic import Field

from kumite.system.home import home
from kumite.system.tables import Table, checked, read_keys, refuse_newer

LIMITS_FILE = "sandbox.toml"
_FORMAT = 1


class SandboxLimits(Table):
    """The limits of each sandboxed agent.

    Attributes:
        format: The version of the file.
        memory_mb: Its memory, with no swap. The files that it writes count too.
        cpus: The cores that it may keep busy.
        processes: The most processes and threads.
        disk_mb: The size of each folder that it can write to.
    """

    format: int = Field(default=_FORMAT, ge=1)
    memory_mb: int = Field(default=2048, ge=16, le=2**24)
    cpus: float = Field(default=1, ge=0.01, le=1024)
    processes: int = Field(default=256, ge=1, le=2**20)
    disk_mb: int = Field(default=128, ge=1, le=2**24)


def chosen_limits() -> SandboxLimits:
    path = home() / LIMITS_FILE
    return read_keys(path, _checked) if path.exists() else SandboxLimits()


def _checked(table: dict[str, Any]) -> SandboxLimits:
    refuse_newer(table, _FORMAT)
    return checked(SandboxLimits, table)


def confined(limits: SandboxLimits) -> dict[str, Any]:
    """Returns the arguments for Docker's `create_host_config` that apply the limits."""
    memory = limits.memory_mb * 2**20
    return {
        "read_only": True,
        "cap_drop": ["ALL"],
        "security_opt": ["no-new-privileges"],
        "mem_limit": memory,
        "memswap_limit": memory,  # no swap
        "cpu_period": 100_000,
        "cpu_quota": round(limits.cpus * 100_000),
        "pids_limit": limits.processes,
        "ipc_mode": "private",
        "shm_size": limits.disk_mb * 2**20,
        "ulimits": [Ulimit(name="core", soft=0, hard=0)],
        "log_config": LogConfig(type="none"),  # what it prints goes to the console, which is capped
    }
