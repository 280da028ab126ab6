"""`agent.toml`, which says what an agent's folder holds and how it is run."""

import re
from pathlib import Path, PurePosixPath
from typing import Any, Literal, Self, TypeAlias

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

from kumite.agents.files.addresses import SourceAddress
from kumite.agents.language.endpoint import Endpoint
from kumite.errors import AgentError
from kumite.system.files import write_whole
from kumite.system.tables import (
    BadValue,
    checked,
    folded_keys,
    read_keys,
    refuse_newer,
    toml_over,
    toml_text,
)

MANIFEST = "agent.toml"
LONGEST_NAME = 80
BODIES = ("script", "model", "image", "llm", "link")
PATH_KEYS = ("script", "model", "link", "config", "vecnormalize")
Output: TypeAlias = Literal["action", "logits", "probabilities", "q_values"]

_FORMAT = 1
_IMAGE = re.compile(r"[A-Za-z0-9][\w.\-/:@]*", re.ASCII)
_NOT_IN_FILE_NAMES = re.compile(r'[\\:*?"<>|\x00-\x1f]')


def is_inner_path(name: str) -> bool:
    """Tells whether the name stays within the folder that it is joined to, on every system."""
    return not _NOT_IN_FILE_NAMES.search(name) and all(part.strip(". ") for part in name.split("/"))


class Manifest(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, frozen=True, hide_input_in_errors=True)

    format: int = _FORMAT
    name: str = Field(default="", max_length=LONGEST_NAME)
    owner: str = Field(default="", max_length=LONGEST_NAME)
    description: str = Field(default="", max_length=500)
    games: list[str] = []  # none means any that it fits
    characters: list[str] = []  # unless the match names others

    # At most one of these five; with none, the script is `agent.py`.
    script: str = ""
    model: str = ""
    image: str = ""
    llm: Endpoint | None = None
    link: str = ""  # another agent's folder, whose keys hold unless they are set here

    view: dict[str, Any] = {}
    config: str = ""  # the YAML that trained a Stable-Baselines3 model
    vecnormalize: str = ""  # the statistics that such a model's observations were scaled by
    output: Output | None = None  # what an ONNX model's output is, if its name does not say
    deterministic: bool = False  # a model takes its likeliest action
    python: str = ""
    command: list[str] = []  # in place of an image's entry point
    args: list[str] = []
    env: dict[str, str] = {}
    sources: dict[str, str] = {}  # names of files or folders, and their addresses
    stand_in: bool = False
    mirror: bool = False

    @field_validator("name", "owner", "description", "python", "image", *PATH_KEYS, mode="before")
    @classmethod
    def _stripped(cls, value: object) -> object:
        return value.strip() if isinstance(value, str) else value

    @field_validator("llm", "view", mode="before")
    @classmethod
    def _in_any_case(cls, table: object) -> object:
        return folded_keys(table)

    @field_validator("image")
    @classmethod
    def _is_an_image(cls, image: str) -> str:
        if image and (not _IMAGE.fullmatch(image) or ".." in image):
            raise ValueError(f"{image!r} is not an image's name, such as me/fighter:latest")
        return image

    @field_validator("env")
    @classmethod
    def _are_variables(cls, variables: dict[str, str]) -> dict[str, str]:
        for name in variables:
            if not name or "=" in name:
                raise ValueError(f"{name!r} is not a variable's name")
        return variables

    @field_validator("sources")
    @classmethod
    def _are_downloads(cls, sources: dict[str, str]) -> dict[str, str]:
        sources = {PurePosixPath(name).as_posix(): address for name, address in sources.items()}
        for name, address in sources.items():
            if name != "." and not is_inner_path(name):
                raise ValueError(f"{name!r} is not a file name within /sources")
            try:
                kind = SourceAddress.parse(address).kind
            except ValueError as error:
                raise ValueError(f"the address of {name} {error}") from None
            if name == "." and kind == "file":
                raise ValueError("only a repository or an archive can be all of /sources")
        return sources

    @model_validator(mode="after")
    def _is_one_agent(self) -> Self:
        if len(bodies := [key for key in BODIES if getattr(self, key)]) > 1:
            raise ValueError(f"an agent has only one of {' and '.join(bodies)}")
        paths = (getattr(self, key) for key in (*PATH_KEYS, "python"))
        texts = (*paths, *self.command, *self.args, *self.env, *self.env.values())
        if any("\0" in text for text in texts):
            raise ValueError("a value holds a null character")
        return self

    def given(self) -> dict[str, Any]:
        """Returns the keys that were set, and their values."""
        return self.model_dump(exclude_unset=True)


def checked_manifest(table: dict[str, Any], origin: object) -> Manifest:
    try:
        return _checked(table)
    except BadValue as error:
        raise AgentError(f"{origin}: {error}") from error


def read_manifest(path: Path) -> Manifest:
    return read_keys(path, _checked, AgentError)


def _checked(table: dict[str, Any]) -> Manifest:
    refuse_newer(table, _FORMAT)
    return checked(Manifest, table)


def manifest_text(table: dict[str, Any]) -> bytes:
    try:
        return toml_text({"format": _FORMAT} | table).encode()
    except UnicodeError as error:
        raise AgentError("A path or name of this agent is not valid Unicode. Rename it.") from error


def write_manifest(path: Path, table: dict[str, Any], keep_comments: bool = False) -> None:
    table = checked_manifest(table, "The agent").given()
    content = manifest_text(table)
    if keep_comments:
        content = toml_over(path, {"format": _FORMAT} | table).encode()
    write_whole(path, content, AgentError)
