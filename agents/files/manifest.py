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
    """Every key is optional, and paths start from the agent's folder.

    An agent has at most one of `script`, `model`, `image`, `llm` and `link`.

    Attributes:
        format: The version of the file.
        name: By default it is the folder's.
        owner: The name under which leaderboards group agents.
        description: A line for the agent's card.
        games: The ids of the games that it plays. By default it plays any that it fits.
        characters: Whom it plays, unless the match names others.
        script: A Python file. By default it is `agent.py`.
        model: An `.onnx` file, or a Stable-Baselines3 `.zip`.
        image: The name of a Docker image.
        llm: The table of a language model.
        link: Another agent's folder, whose keys hold unless they are set here.
        view: View settings, over those of the script or the model.
        config: The YAML that trained a Stable-Baselines3 model.
        vecnormalize: The statistics that such a model's observations were scaled by.
        output: What an ONNX model gives, if its name does not say: `"action"`, `"logits"`,
            `"probabilities"` or `"q_values"`.
        deterministic: A model takes its likeliest action. By default it draws one by the match's
            seed.
        python: An interpreter, or a virtual environment's folder. A script with `act` or a model
            needs Python 3.10 and NumPy there, but not Kumite.
        command: It replaces an image's entry point.
        args: The arguments of a script, a program or an image.
        env: Environment variables. A value may hold `{{ .Secrets.NAME }}`.
        sources: The names of an image's files or folders, and the addresses to download them from.
        stand_in: Lets any game stand in for the DIAMBRA game that a program or a model asks for.
        mirror: In the seat that it did not ask for, its picture, `side` and moves are flipped. This
            does not work with `extras`.
    """

    model_config = ConfigDict(extra="forbid", strict=True, frozen=True, hide_input_in_errors=True)

    format: int = _FORMAT
    name: str = Field(default="", max_length=LONGEST_NAME)
    owner: str = Field(default="", max_length=LONGEST_NAME)
    description: str = Field(default="", max_length=500)
    games: list[str] = []
    characters: list[str] = []

    script: str = ""
    model: str = ""
    image: str = ""
    llm: Endpoint | None = None
    link: str = ""

    view: dict[str, Any] = {}
    config: str = ""
    vecnormalize: str = ""
    output: Output | None = None
    deterministic: bool = False
    python: str = ""
    command: list[str] = []
    args: list[str] = []
    env: dict[str, str] = {}
    sources: dict[str, str] = {}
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
