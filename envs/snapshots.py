"""What `snapshot()` returns."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kumite.agents.controller import Controller
from kumite.engine.batch import EpisodeSetup
from kumite.engine.spec import GameSpec
from kumite.engine.view import ViewSettings
from kumite.envs.settings import AnySettings
from kumite.errors import UsageError

OTHER_SETTINGS = (
    "This snapshot comes from an environment with other settings or wrappers. "
    "Restore it in one that is made the same way."
)


@dataclass(frozen=True, eq=False)
class EnvSnapshot:
    """A moment of an episode, for `restore`."""

    game: str
    version: str  # of the rules
    _views: tuple[ViewSettings, ...] = field(repr=False)
    _game: bytes = field(repr=False)
    _memories: tuple[dict[str, Any], ...] = field(repr=False)
    _agent: str = field(repr=False)  # the opponent's spec
    _opponent: Controller | None = field(repr=False)
    _episode: EpisodeSetup = field(repr=False)
    _settings: AnySettings = field(repr=False)
    _steps: int = field(repr=False)
    _next_seed: int = field(repr=False)
    _place_in_pool: int = field(default=0, repr=False)


@dataclass(frozen=True, eq=False)
class VectorSnapshot:
    """A moment of every match of a vector environment, for its `restore`."""

    game: str
    version: str  # of the rules
    _form: tuple[Any, ...] = field(repr=False)  # what two vectors must share to exchange snapshots
    _matches: Any = field(repr=False)
    _ended: NDArray[np.bool_] = field(repr=False)


def require_same_rules(snapshot: EnvSnapshot | VectorSnapshot, spec: GameSpec) -> None:
    if (snapshot.game, snapshot.version) != (spec.id, spec.version):
        raise UsageError(
            f"This snapshot is of {snapshot.game}, rules version {snapshot.version}, and this "
            f"is {spec.id}, version {spec.version}. Take a new snapshot."
        )
