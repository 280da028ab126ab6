"""The user's settings: one versioned JSON file in the home folder, which survives damage."""

from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from kumite.engine.pad import SWITCHES
from kumite.errors import KumiteError
from kumite.system.files import write_whole
from kumite.system.home import home
from kumite.system.parsing import parse_json

VERSION = 1
LONGEST_NAME = 20
DIRECTIONS = ("up", "down", "left", "right")
# In the order of a pad's bits. A game uses as many of the buttons as it has.
CONTROLS = (*DIRECTIONS, *(f"button_{number}" for number in range(1, 9)))
DEFAULT_KEYS = (
    ("W", "S", "A", "D", "R", "T", "Y", "F", "G", "H", "V", "B"),
    ("Up", "Down", "Left", "Right", "U", "I", "O", "J", "K", "L", "P", "N"),
)
_BUTTONS = ("x", "y", "rightshoulder", "a", "b", "righttrigger", "leftshoulder", "lefttrigger")
DEFAULT_GAMEPAD = (*(f"dp{direction}" for direction in DIRECTIONS), *_BUTTONS)
# In the order of `SWITCHES`. No machine has both Select and Coin, so those two may share a binding.
_SWITCH_KEYS = (("Return", "Backspace", "5"), ("0", "9", "6"))
_SWITCH_BUTTONS = ("rightstick", "leftstick", "leftstick")
BINDABLE = (*CONTROLS, *SWITCHES)
_SHARING = {BINDABLE.index("select"), BINDABLE.index("coin")}

Device = Literal["keys", "gamepad"]

Percent = Annotated[int, Field(ge=0, le=100)]
Bindings = Annotated[list[str], Field(min_length=len(CONTROLS), max_length=len(CONTROLS))]
Switches = Annotated[list[str], Field(min_length=len(SWITCHES), max_length=len(SWITCHES))]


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
    switch_keys: tuple[Switches, Switches] = (list(_SWITCH_KEYS[0]), list(_SWITCH_KEYS[1]))
    switch_gamepad: tuple[Switches, Switches] = (list(_SWITCH_BUTTONS), list(_SWITCH_BUTTONS))
    first_gamepad_seat: Annotated[int, Field(ge=0, le=1)] = 0
    dead_zone: Annotated[int, Field(ge=5, le=90)] = 35
    # Only the overlays that were switched, for live matches and for replays.
    overlays: dict[str, bool] = Field(default_factory=dict)
    review_overlays: dict[str, bool] = Field(default_factory=dict)
    style_model: str = ""  # the path of an ONNX file
    styled: bool = False
    player_name: Annotated[str, Field(max_length=LONGEST_NAME)] = ""
    one_button_specials: bool = False
    cleared_trials: list[str] = Field(default_factory=list)
    climbs_rivals: bool = False  # the Play page shows the ladder of rivals
    game: str = ""
    seats: tuple[SeatChoice, SeatChoice] = (SeatChoice(), SeatChoice())
    scripts: list[str] = Field(default_factory=list)  # the latest first
    engine: str = ""  # where matches run; empty is in the app
    engines: list[str] = Field(default_factory=list)  # addresses that were attached to

    @model_validator(mode="after")
    def _free_taken_switches(self) -> Self:
        """A default for a switch gives way where the user has bound the same key to a control."""
        keys = [*self.keys[0], *self.keys[1]]
        for seat, buttons in enumerate(self.gamepad):
            for switches, taken in ((self.switch_keys, keys), (self.switch_gamepad, buttons)):
                switches[seat][:] = ["" if name in taken else name for name in switches[seat]]
        return self

    @model_validator(mode="after")
    def _start_reviews_alike(self) -> Self:
        if "review_overlays" not in self.model_fields_set:
            self.review_overlays = dict(self.overlays)
        return self

    def bindings(self, device: Device, seat: int) -> list[str]:
        """Returns what is bound to each of `BINDABLE`."""
        controls, switches = self._lists(device, seat)
        return controls + switches

    def rebind(self, device: Device, seat: int, control: int, name: str) -> None:
        """Binds `name`. A control that already had it gets the replaced binding in exchange."""
        seats = (0, 1) if device == "keys" else (seat,)  # both seats share one keyboard
        bound = {each: self.bindings(device, each) for each in seats}
        replaced, bound[seat][control] = bound[seat][control], name
        kept = _SHARING if control in _SHARING else {control}
        if any(bound[seat][other] == replaced for other in kept):
            replaced = ""  # it is still in use
        for each, names in bound.items():
            for other in range(len(names)):
                if names[other] == name and not (each == seat and other in kept):
                    names[other] = replaced
            controls, switches = self._lists(device, each)
            controls[:], switches[:] = names[: len(CONTROLS)], names[len(CONTROLS) :]

    def reset_bindings(self) -> None:
        defaults = Settings()
        self.keys, self.gamepad = defaults.keys, defaults.gamepad
        self.switch_keys, self.switch_gamepad = defaults.switch_keys, defaults.switch_gamepad

    def _lists(self, device: Device, seat: int) -> tuple[list[str], list[str]]:
        if device == "keys":
            return self.keys[seat], self.switch_keys[seat]
        return self.gamepad[seat], self.switch_gamepad[seat]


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
