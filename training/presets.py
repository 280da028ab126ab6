"""The configs that come with Kumite."""

from kumite.errors import UsageError, unknown
from kumite.resources import RESOURCES
from kumite.system.files import expanded
from kumite.training.config import TrainingConfig, read_config

DEFAULT = "quick"
_FOLDER = RESOURCES / "training"


def presets() -> dict[str, TrainingConfig]:
    """Returns the presets by name, with the default first."""
    paths = sorted(_FOLDER.glob("*.toml"), key=lambda path: (path.stem != DEFAULT, path.stem))
    return {path.stem: read_config(path) for path in paths}


def config_for(given: str) -> TrainingConfig:
    """Reads a preset or a file. The config's name is filled in, but may be taken."""
    known = presets()
    if preset := known.get(given.strip().casefold()):
        return preset.changed(name=preset.name or given.strip().casefold())
    path = expanded(given)
    if not (path.suffix or len(path.parts) > 1):
        raise unknown("preset", given, [*known, "FILE.toml"])
    config = read_config(path)
    if not config.given():
        raise UsageError(f"{path} is empty. A config needs at least one key, such as: minutes = 3")
    return config.changed(name=config.name or path.stem[:40])
