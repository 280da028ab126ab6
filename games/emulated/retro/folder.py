"""Reads the JSON files of one of stable-retro's game folders."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple, TypeVar

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from kumite.errors import KumiteError, unknown
from kumite.games.emulated.gamefiles.number_types import retro_type
from kumite.games.emulated.gamefiles.tables import Address, Amount, Mask, OneOrMore, Weight
from kumite.system.tables import BadValue, checked

_Model = TypeVar("_Model", bound=BaseModel)
_STATE = ".state"
_TWO_PLAYERS = re.compile(r"(?<![a-z0-9])2p(layers?)?(?![a-z0-9])", re.IGNORECASE)


class RetroFolderError(KumiteError):
    """Names the folder, the file and the key. It holds no path, since a game's notes repeat it."""


def _known_type(text: str) -> str:
    if not retro_type(text):
        raise ValueError(f"{text!r} is no type. Write an order, a form and a size, as in '>u2'")
    return text


class _Object(BaseModel):
    """Keeps unknown keys, which stable-retro allows, so that the game's notes can name them."""

    model_config = ConfigDict(extra="allow", defer_build=True)


class Variable(_Object):
    address: Address
    type: Annotated[str, AfterValidator(_known_type)]
    mask: Mask = -1


class _Data(_Object):
    info: dict[str, Variable]


class Term(_Object):
    op: Literal[
        "",
        "equal",
        "negative-equal",
        "not-equal",
        "less-than",
        "greater-than",
        "less-or-equal",
        "greater-or-equal",
        "nonzero",
        "zero",
        "negative",
        "positive",
        "sign",
    ] = ""
    measurement: Literal["", "absolute", "delta"] = ""
    reference: Amount = 0
    reward: Weight = 0
    penalty: Weight = 0


class RewardNode(_Object):
    variables: dict[str, Term] = {}
    time: Term | None = None
    script: str = ""


class DoneNode(_Object):
    condition: Literal["any", "all"] = "any"
    variables: dict[str, Term] = {}
    nodes: dict[str, "DoneNode"] = {}
    script: str = ""


_Size = Annotated[int, Field(ge=0, le=2048)]


class Scenario(_Object):
    reward: RewardNode = Field(default_factory=RewardNode)
    rewards: tuple[RewardNode, ...] = ()
    done: DoneNode = Field(default_factory=DoneNode)
    crop: tuple[_Size, _Size, _Size, _Size] = (0, 0, 0, 0)
    scripts: OneOrMore[str] = ()

    @property
    def first_reward(self) -> RewardNode:
        return self.rewards[0] if self.rewards else self.reward


class _Metadata(_Object):
    default_state: str | None = None
    default_player_state: OneOrMore[str] = ()


class RetroFolder(NamedTuple):
    name: str
    variables: dict[str, Variable]
    scenario: Scenario


class RetroStates(NamedTuple):
    """Each kind has its default first."""

    one_player: dict[str, Path]
    two_players: dict[str, Path]


def read_folder(folder: Path) -> RetroFolder:
    variables: dict[str, Variable] = {}
    for layer in _layers(folder):
        if data := _read(layer, "data.json", _Data):
            variables |= {name: each for name, each in data.info.items() if name not in variables}
    scenario = _read(folder, "scenario.json", Scenario) or Scenario()
    for key, name in _named_variables(scenario):
        if name not in variables:
            fault = unknown("variable of data.json", name, variables)
            raise RetroFolderError(f"{folder.name}/scenario.json: {key}: {fault}")
    return RetroFolder(folder.name, variables, scenario)


def variable_names(folder: Path) -> list[str]:
    """A folder that cannot be read has none."""
    names: list[str] = []
    for layer in _layers(folder):
        with suppress(OSError, ValueError, TypeError, KeyError, AttributeError, RecursionError):
            names += json.loads((layer / "data.json").read_bytes())["info"].keys()
    return names


def read_states(folder: Path) -> RetroStates:
    states = {
        name[: -len(_STATE)]: layer / name
        for layer in reversed(_layers(folder))
        for name in _names_in(layer)
        if name.lower().endswith(_STATE) and not name.startswith(".") and name.isprintable()
    }
    metadata = _read(folder, "metadata.json", _Metadata) or _Metadata()
    default = (metadata.default_state or "").removesuffix(_STATE)
    if default and states and default not in states:
        fault = unknown("state", default, sorted(states))
        raise RetroFolderError(f"{folder.name}/metadata.json: default_state: {fault}")
    by_players = [name.removesuffix(_STATE) for name in metadata.default_player_state]
    found = RetroStates({}, {})
    for name in (*by_players[:2], default, *sorted(states)):
        if name in states:
            is_for_two = name in by_players[1:2] or _TWO_PLAYERS.search(name)
            (found.two_players if is_for_two else found.one_player)[name] = states[name]
    return found


def unknown_keys(folder: RetroFolder) -> list[str]:
    """Lists the keys that Kumite does not use."""
    found: set[str] = set()
    pending: list[Any] = [folder.scenario, folder.variables]
    for each in pending:
        if isinstance(each, BaseModel):
            found.update(each.model_extra or ())
            pending += vars(each).values()
        elif isinstance(each, dict | tuple):
            pending += each.values() if isinstance(each, dict) else each
    return sorted(found)


def _layers(folder: Path) -> list[Path]:
    """A folder in `experimental` adds to its namesake in `stable`."""
    if folder.parent.name != "stable":
        return [folder]
    namesake = folder.parent.parent / "experimental" / folder.name.removesuffix("-v0")
    return [folder, namesake] if namesake.is_dir() else [folder]


def _names_in(folder: Path) -> list[str]:
    try:
        return os.listdir(folder)  # noqa: PTH208 - several times as fast, for a thousand folders
    except OSError as error:
        raise RetroFolderError(f"{folder.name} cannot be read: {error.strerror}.") from error


def _read(folder: Path, name: str, model: type[_Model]) -> _Model | None:
    """Allows a key that is set twice, as stable-retro does: one of its own folders has one."""
    where = f"{folder.name}/{name}"
    try:
        content = json.loads((folder / name).read_bytes())
    except FileNotFoundError:
        return None
    except OSError as error:
        raise RetroFolderError(f"{where} cannot be read: {error.strerror}.") from error
    except (ValueError, RecursionError) as error:
        raise RetroFolderError(f"{where} is not valid JSON: {error}. Correct it.") from error
    if not isinstance(content, dict):
        raise RetroFolderError(f"{where} must hold one object, in braces.")
    try:
        return checked(model, content)
    except BadValue as error:
        raise RetroFolderError(f"{where}: {error}") from None


def _named_variables(scenario: Scenario) -> Iterator[tuple[str, str]]:
    yield from (("reward", name) for name in scenario.first_reward.variables)
    nodes = [scenario.done]
    for node in nodes:
        yield from (("done", name) for name in node.variables)
        nodes += node.nodes.values()
