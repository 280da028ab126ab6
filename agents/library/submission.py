"""DIAMBRA's submission manifest, as the keys of an `agent.toml`."""

from pathlib import Path
from typing import Any

from kumite.agents.files.manifest import checked_manifest
from kumite.agents.files.reading import read_yaml
from kumite.errors import AgentError, unknown

SUFFIXES = (".yaml", ".yml")
_KEPT = ("image", "command", "args", "env", "sources")
_OF_AN_EVALUATION = ("mode", "difficulty", "version")  # here, the match and its engine decide these


def read_submission(path: Path) -> dict[str, Any]:
    table = read_yaml(path, as_text=True)
    if "settings" in table:
        raise AgentError(
            f"{path} is a training configuration. Add the model's .zip, with this as its "
            "training YAML (`kumite agent add --config`)."
        )
    if not table.get("image"):
        raise AgentError(f"{path} is not a submission manifest: it names no image.")
    if others := table.keys() - {*_KEPT, *_OF_AN_EVALUATION}:
        raise AgentError(f"{path}: {unknown('key', min(others), (*_KEPT, *_OF_AN_EVALUATION))}")
    kept = {key: table[key] for key in _KEPT if table.get(key) not in (None, "", "null", "~")}
    return checked_manifest(kept, path).given()
