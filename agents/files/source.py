"""Resolves a file, a folder or an image's name to an agent's source."""

import shutil
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from kumite.agents.files.code import defines_act
from kumite.agents.files.folders import name_from
from kumite.agents.files.formats import EXPORT_FIX, WEIGHTS_SUFFIXES, misnamed
from kumite.agents.files.manifest import (
    BODIES,
    MANIFEST,
    PATH_KEYS,
    Manifest,
    checked_manifest,
    read_manifest,
)
from kumite.agents.files.model_files import onnx_weights, vecnormalize_files
from kumite.agents.files.reading import beside
from kumite.agents.kinds import FILE_SUFFIXES, KINDS, KINDS_BY_SUFFIX
from kumite.agents.language import endpoint
from kumite.agents.spec import AgentSpec, SpecForm
from kumite.agents.text import printable
from kumite.engine.spec import GameSpec
from kumite.errors import AgentError, UsageError, invisible_cause
from kumite.system.files import expanded

_PYTHONS_IN_A_FOLDER = ("bin/python", "Scripts/python.exe", "python.exe")


@dataclass(frozen=True)
class AgentSource:
    name: str
    spec: str  # gives this agent again, from any working folder
    manifest: Manifest  # with its link followed, and its paths absolute
    folder: Path | None = None  # that holds its files, if it is a folder

    @property
    def file(self) -> Path:
        """The script or the model."""
        return Path(self.manifest.script or self.manifest.model)

    @property
    def has_file(self) -> bool:
        return not (self.manifest.image or self.manifest.llm)

    @cached_property
    def kind(self) -> str:
        """Its name in `KINDS`."""
        if self.manifest.llm:
            return "llm"
        if self.manifest.image:
            return "image"
        if self.manifest.model:
            return KINDS_BY_SUFFIX[self.file.suffix.casefold()]
        return "script" if defines_act(self.file) else "program"

    @property
    def config(self) -> Path | None:
        """The model's YAML: the one that its manifest names, or the one of its own name."""
        if self.manifest.config:
            return Path(self.manifest.config)
        names = (self.file.stem.casefold() + end for end in (".yaml", ".yml"))
        return next(filter(None, (beside(self.file.parent, name) for name in names)), None)

    @property
    def own_folder(self) -> Path | None:
        """The folder that is the agent. A lone script or model has none."""
        return self.folder if self.folder and self.file.is_relative_to(self.folder) else None

    @cached_property
    def settings_files(self) -> dict[str, Path]:
        """The other files that a Stable-Baselines3 model needs, by their manifest keys."""
        if self.kind != "sb3":
            return {}
        files = {"config": self.config} if self.config else {}
        named = self.manifest.vecnormalize
        statistics = [Path(named)] if named else vecnormalize_files(self.file)
        return files | {"vecnormalize": statistics[0]} if len(statistics) == 1 else files

    @property
    def portable_manifest(self) -> Manifest:
        """The manifest, with relative paths to the agent's files in its arguments and variables."""
        manifest = self.manifest
        changes: dict[str, Any] = {}
        if self.has_file and manifest.args:
            changes["args"] = list(map(self._relative, manifest.args))
        if self.has_file and manifest.env:
            changes["env"] = {name: self._relative(text) for name, text in manifest.env.items()}
        return manifest.model_copy(update=changes)

    def _relative(self, word: str) -> str:
        flag, equals, value = word.rpartition("=")
        if not Path(value).is_relative_to(self.own_folder or self.file.parent):
            return word
        return flag + equals + name_from(self.file.parent, Path(value))

    def misnamed_file(self) -> str:
        """Names a file of a model that is not what its name says, or returns an empty string."""
        if not self.manifest.model:
            return ""
        weights = onnx_weights(self.file) if self.kind == "onnx" else []
        paths = (self.file, *weights, *self.settings_files.values())
        return next(filter(None, map(misnamed, paths)), "")

    def unused_key_note(self) -> str:
        """Names a key of its manifest that has no effect on it, or returns an empty string."""
        for key in Manifest.model_fields:
            kinds = [name for name, kind in KINDS.items() if key in kind.keys]
            if kinds and getattr(self.manifest, key) and self.kind not in kinds:
                return (
                    f"`{key}` has no effect on {self.name}, whose kind is {self.kind}. It is for "
                    f"the kinds {', '.join(kinds)}. Leave it out."
                )
        return ""

    def plays(self, game: GameSpec) -> bool:
        return not self.manifest.games or any(map(game.suits_agents_of, self.manifest.games))

    def python(self) -> str | None:
        """Returns the interpreter that it names."""
        named = self.manifest.python
        if not named:
            return None
        # Not resolved: a virtual environment's Python is a link to the system's.
        path = (self.folder or self.file.parent) / expanded(named.replace("\\", "/"))
        for candidate in (path, *(path / name for name in _PYTHONS_IN_A_FOLDER)):
            if candidate.is_file():
                return str(candidate)
        if found := shutil.which(named):
            return found
        raise AgentError(
            f"{self.name} names the Python {named}, which is not there. "
            f"Set `python` in its {MANIFEST} to an interpreter or a virtual environment's folder."
        )


def source_of(spec: AgentSpec) -> AgentSource | None:
    """Resolves an image, a language model or a path. Returns None for a bare name."""
    if spec.form is SpecForm.IMAGE:
        return _from_image(spec.value)
    if spec.form is SpecForm.LANGUAGE_MODEL:
        llm = (manifest := _typed_manifest(llm=endpoint.keys_of(spec.value))).llm
        assert llm is not None
        return AgentSource(llm.model, llm.spec, manifest)
    try:
        path = expanded(spec.text)
        exists = bool(spec.text.strip()) and path.exists()
    except OSError as error:
        raise UsageError(f"Cannot read the agent {spec.text!r}: {error}") from error
    if exists:
        return source_at(path)
    if path.suffix or len(path.parts) > 1:
        cause = invisible_cause(str(path))
        raise UsageError(f"There is no agent at {path.absolute()}.{cause} Check the path.")
    return None


def source_at(given: Path) -> AgentSource:
    path = given.resolve()
    if path.name.casefold() == MANIFEST:
        path = path.parent
    if path.is_dir():
        return _from_folder(path)
    suffix = path.suffix.casefold()
    if suffix in WEIGHTS_SUFFIXES:
        raise UsageError(misnamed(path) or f"{path} is not an agent, but weights. {EXPORT_FIX}")
    if suffix != ".py" and suffix not in KINDS_BY_SUFFIX:
        raise UsageError(
            f"{path} is not an agent. Give a script or a model ({', '.join(FILE_SUFFIXES)}), "
            f"or a folder with an {MANIFEST}. For an exported agent or a submission "
            "manifest, add it on the Agents page first (`kumite agent add`)."
        )
    manifest = Manifest.model_validate({"script" if suffix == ".py" else "model": str(path)})
    return AgentSource(printable(path.stem), str(path), manifest)


def _from_image(image: str) -> AgentSource:
    if not image:
        raise UsageError("docker: needs an image's name after it, as in docker:me/fighter:latest.")
    return AgentSource(image, SpecForm.IMAGE.spec(image), _typed_manifest(image=image))


def _typed_manifest(**keys: object) -> Manifest:
    """The keys come from a spec, so a fault in them is one of usage."""
    try:
        return checked_manifest(keys, "The agent")
    except AgentError as error:
        raise UsageError(str(error)) from error


def _from_folder(own_folder: Path) -> AgentSource:
    folder, table = own_folder, _table_in(own_folder)
    if link := table.pop("link", ""):
        folder = Path(link)
        if not folder.is_dir():
            raise AgentError(f"{folder} is gone. Put it back, or add the agent from its new place.")
        table = _table_in(folder) | table
        if table.get("link"):
            raise AgentError(f"{own_folder} links to {folder}, which is itself only a link.")
    if not any(map(table.get, BODIES)):
        table["script"] = str(folder / "agent.py")
    manifest = checked_manifest(table, folder / MANIFEST)
    name = printable(manifest.name or own_folder.name)
    source = AgentSource(name, str(own_folder), manifest, folder)
    if source.has_file and not source.file.is_file():
        if manifest.model and (folder / "train.py").exists():
            raise AgentError(f"{folder} has no {source.file.name} yet. Run its train.py.")
        raise AgentError(
            f"{source.file.parent} has no {source.file.name}. Add it, or name the agent's file in "
            f'{folder / MANIFEST}: script = "my_bot.py", or model = "policy.onnx".'
        )
    if manifest.model and source.file.suffix.casefold() not in KINDS_BY_SUFFIX:
        raise AgentError(f"{folder / MANIFEST}: model must end in {' or '.join(KINDS_BY_SUFFIX)}.")
    return source


def _table_in(folder: Path) -> dict[str, Any]:
    path = beside(folder, MANIFEST)
    table = read_manifest(path).given() if path else {}
    for key in PATH_KEYS:
        if table.get(key):
            table[key] = str((folder / table[key].replace("\\", "/")).resolve())
    return table
