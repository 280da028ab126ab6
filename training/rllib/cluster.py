"""The way into Ray for people who drive RLlib themselves."""

from typing import Any

from kumite.matches.executors.on_ray import LOCAL, connect


def connect_ray(address: str = LOCAL, cores: int | None = None) -> Any:
    """Returns `ray`, joined to the cluster at HOST:PORT or to a private one with `cores` cores.

    The private one is on loopback alone, and asks no cloud where it runs. Call this before
    anything imports Ray, which reads its network settings as it loads.
    """
    return connect(address, cores)
