"""The user's settings: one versioned JSON file in the home folder, which survives damage."""

from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from kumite.errors import KumiteError
from kumite.system.files import write_whole
from kumite.system.home import home
from kumite.system.parsing import parse_json

VERSION = 1
DIRECTIONS = ("up", "down", "left", "right")
# In the order of a pad's bits. A game uses as many of the buttons as it has.
CONTROLS = (*DIRECTIONS, *(f"button_{number}" for number in range(1, 9)))
DEFAULT_KEYS = (
    ("W", "S", "A", "D", "R", "T", "Y", "F", "G", "H", "V", "B"),
    ("Up", "Down", "Left", "Right", "U", "I", "O", "J", "K", "L", "P", "N"),
)
_BUTTONS = ("x", "y", "rightshoulder", "a", "b", "righttrigger", "leftshoulder", "lefttrigger")
DEFAULT_GAMEPAD = (*(f"dp{direction}" for direction in DIRECTIONS), *_BUTTONS)

Percent = Annotated[int, Field(ge=0, le=100)]
Bindings = Annotated[list[str], Field(min_length=len(CONTROLS), max_length=len(CONTROLS))]


class SeatChoice(BaseModel):
    agent: str = ""
    character: str | None = None  # empty has the seed draw one; None is not chosen yet
    outfit: int | None = None


class Settings(BaseModel):
    model_config = ConfigDict(extra="allow")

    version: int = VERSION
    volume: Percent = 70
    track_volumes: dict[str, Percent] = Field(default_factory=lambda: {"music": 60})
    muted: bool = False
    # For each seat, what is bound to each of `CONTROLS`; an empty name is unbound.
    keys: tuple[Bindings, Bindings] = (list(DEFAULT_KEYS[0]), list(DEFAULT_KEYS[1]))
    gamepad: tuple[Bindings, Bindings] = (list(DEFAULT_GAMEPAD), list(DEFAULT_GAMEPAD))
    first_gamepad_seat: Annotated[int, Field(ge=0, le=1)] = 0
    dead_zone: Annotated[int, Field(ge=5, le=90)] = 35
    overlays: dict[str, bool] = Field(default_factory=dict)  # only those that were switched
    style_model: str = ""  # the path of an ONNX file
    styled: bool = False
    game: str = ""
    seats: tuple[SeatChoice, SeatChoice] = (SeatChoice(), SeatChoice())
    scripts: list[str] = Field(default_factory=list)  # the latest first
    engine: str = ""  # where matches run; empty is in the app
    engines: list[str] = Field(default_factory=list)  # addresses that were attached to


class SettingsFile:
    """`values` is always usable; `problem` says what was wrong with the file, if anything."""

    def __init__(self) -> None:
        self.path = home() / "settings.json"
        self.problem = ""
        self._writable = True
        self.values = self._read()

    def save(self) -> str:
        """Writes the values, and returns what went wrong, if anything."""
        if not self._writable:
            return ""
        try:
            write_whole(self.path, self.values.model_dump_json(indent=2))
        except KumiteError as error:
            return f"Cannot save the settings. {error}"
        return ""

    def _read(self) -> Settings:
        try:
            content = self.path.read_bytes()
        except FileNotFoundError:
            return Settings()
        except OSError as error:
            return self._leave_alone(f"Cannot read {self.path}: {error.strerror}.", Settings())
        try:
            stored = parse_json(content, "It")
        except ValueError as error:
            values = self._set_aside(content, "all settings", Settings())
            self.problem += f" {error}"
            return values
        if not isinstance(stored, dict):
            return self._set_aside(content, "all settings", Settings())
        try:
            values, wrong = Settings.model_validate(stored), []
        except ValidationError as error:
            wrong = sorted({str(detail["loc"][0]) for detail in error.errors()})
            values = Settings.model_validate({k: v for k, v in stored.items() if k not in wrong})
        if values.version > VERSION:
            return self._leave_alone(f"{self.path} is from a newer Kumite.", values)
        return self._set_aside(content, ", ".join(wrong), values) if wrong else values

    def _leave_alone(self, reason: str, values: Settings) -> Settings:
        self._writable = False
        self.problem = f"{reason} Changes to the settings will last only until you quit."
        return values

    def _set_aside(self, content: bytes, lost: str, values: Settings) -> Settings:
        copy: Path = self.path.with_name("settings.damaged.json")
        try:
            copy.write_bytes(content)
        except OSError:
            return self._leave_alone(f"{self.path} is damaged.", values)
        self.problem = (
            f"The settings file was damaged, so Kumite reset {lost}. A copy is at {copy}."
        )
        self.values = values
        self.save()
        return values


def rebind(bindings: list[list[str]], seat: int, control: int, name: str) -> None:
    """Binds `name`. A control that already had it gets the replaced binding in exchange."""
    replaced = bindings[seat][control]
    for names in bindings:
        names[:] = [replaced if each == name else each for each in names]
    bindings[seat][control] = name
