"""Starts a new agent's folder."""

import json
from pathlib import Path

from kumite.agents.files.manifest import LONGEST_NAME
from kumite.agents.files.reading import beside
from kumite.agents.text import printable
from kumite.errors import AgentError, UsageError, unknown
from kumite.resources import RESOURCES

TEMPLATES = {
    "scripted": "Rules in Python. It plays at once: edit agent.py",
    "program": "A script with its own Gymnasium loop. It plays at once: edit agent.py",
    "onnx": "A small network. Run train.py to make its policy.onnx",
    "sb3": "A Stable-Baselines3 model. Run train.py to make its model.zip",
}
_ENDING = ".template"


def create(folder: Path, template: str) -> list[Path]:
    """Writes nothing at all if one of the template's files is there already."""
    if template.casefold() not in TEMPLATES:
        raise unknown("template", template, TEMPLATES)
    originals = sorted((RESOURCES / "templates" / template.casefold()).glob(f"*{_ENDING}"))
    names = [path.name.removesuffix(_ENDING) for path in originals]
    if folder.is_dir() and (taken := [name for name in names if beside(folder, name.casefold())]):
        raise UsageError(f"{folder} already has {', '.join(taken)}. Choose a new or empty folder.")
    name = json.dumps(printable(folder.resolve().name)[:LONGEST_NAME], ensure_ascii=False)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for original, file_name in zip(originals, names, strict=True):
            with (folder / file_name).open("x", encoding="utf-8") as file:
                file.write(original.read_text(encoding="utf-8").replace('"$name"', name))
    except OSError as error:
        raise AgentError(f"Cannot write to {folder}: {error.strerror}.") from error
    return [folder / file_name for file_name in names]
