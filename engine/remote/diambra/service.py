"""DIAMBRA's service, `interface.EnvServer`, in front of anything that answers its calls."""

from typing import Any, Protocol, TypeAlias

import grpc

from kumite.engine.remote.diambra import wire_pb2 as wire
from kumite.engine.remote.transport.rpc import unary

SERVICE = "interface.EnvServer"

EpisodeSettings: TypeAlias = wire.EnvSettings.EpisodeSettings
PlayerSettings: TypeAlias = wire.EnvSettings.EpisodeSettings.PlayerSettings


class Environment(Protocol):
    """Calls may come on several threads at once. A `KumiteError` becomes the call's status.

    `reset` and `step` return a serialized `StepResetResponse`.
    """

    def init(self, settings: wire.EnvSettings, /) -> wire.EnvInitResponse: ...
    def reset(self, episode: EpisodeSettings, /) -> bytes: ...
    def step(self, actions: wire.Actions, /) -> bytes: ...
    def close(self) -> None: ...


def env_server(environment: Environment) -> Any:
    """A handler for `rpc.listen`."""

    def close(nothing: wire.Empty) -> wire.Empty:
        environment.close()
        return nothing

    return grpc.method_handlers_generic_handler(
        SERVICE,
        {
            "EnvInit": unary(environment.init, wire.EnvSettings),
            "Reset": unary(environment.reset, EpisodeSettings),
            "Step": unary(environment.step, wire.Actions),
            "Close": unary(close, wire.Empty),
            "Shutdown": unary(close, wire.Empty),
        },
    )
