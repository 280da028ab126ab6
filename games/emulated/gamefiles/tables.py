"""The tables of a game file. docs/game-files.md explains every key."""

from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    model_validator,
)

from kumite.games.emulated.gamefiles.number_types import check_type, in_byte_order, retro_type

_Item = TypeVar("_Item")
_LARGEST = 2**31 - 1


def _number(value: Any) -> Any:
    """TOML writers turn 0x92 into 146, so an address may also be the text "0x92"."""
    if isinstance(value, bool):
        raise ValueError("write a number")
    return int(value, 16) if isinstance(value, str) and value[:2].lower() == "0x" else value


def _listed(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


def _lower(value: Any) -> Any:
    return value.lower() if isinstance(value, str) else value


def _mame_button(value: Any) -> Any:
    if _lower(value) != "start" and (type(value) is not int or not 1 <= value <= 16):
        raise ValueError(f'it must be a number from 1 to 16, or "start", not {value!r}')
    return _lower(value)


OneOrMore = Annotated[tuple[_Item, ...], BeforeValidator(_listed)]
Address = Annotated[int, BeforeValidator(_number), Field(ge=0, lt=2**32)]
Amount = Annotated[int, BeforeValidator(_number), Field(ge=-_LARGEST, le=_LARGEST)]
Mask = Annotated[int, BeforeValidator(_number), Field(ge=-(2**63), lt=2**64)]
Name = Annotated[str, Field(pattern=r"^[a-z][a-z0-9_]*$")]
SetName = Annotated[str, Field(pattern=r"^[a-z0-9_]+$")]
Line = Annotated[str, Field(pattern=r"^[^\r\n]+$")]
NumberType = Annotated[str, BeforeValidator(_lower), AfterValidator(check_type)]
Weight = Annotated[float, Field(allow_inf_nan=False, ge=-_LARGEST, le=_LARGEST)]
StartPath = Literal["versus", "p1", "p2"]


class GameFileTable(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    def _refuse_idle(self, keys: str, when: str) -> None:
        """Those of the space-separated `keys` that are not at their default."""
        for key in keys.split():
            if getattr(self, key) != type(self).model_fields[key].default:
                raise ValueError(f"{key} has no effect {when}. Remove it")


class ScreenTable(GameFileTable):
    width: int = Field(gt=0, le=2048)
    height: int = Field(gt=0, le=2048)
    frame_rate: float = Field(ge=20, le=240)
    aspect: float = Field(default=4 / 3, ge=0.25, le=4)


class Member(GameFileTable):
    """One chip of a set, or a whole cartridge."""

    name: str = Field(pattern=r"^[^/\\]+$")
    size: int = Field(default=0, ge=0)
    crc: Annotated[str, BeforeValidator(_lower), Field(pattern=r"^([0-9a-f]{8})?$")] = ""
    sha1: Annotated[str, BeforeValidator(_lower), Field(pattern=r"^([0-9a-f]{40})?$")] = ""
    bios: str = ""  # the BIOS or device set that it comes in
    parent: str = ""  # the parent set that it comes in

    @property
    def key(self) -> tuple[int, str]:
        """What a scan knows it by. A cartridge's `sha1` alone leaves out any header."""
        return self.size, self.crc or self.sha1

    @model_validator(mode="after")
    def _check(self) -> Self:
        if bool(self.size) != bool(self.crc) or not (self.crc or self.sha1):
            raise ValueError("give its size and crc, or for a cartridge its sha1 alone")
        return self


class Revision(GameFileTable):
    """Another dump of the game, as its differences from the first."""

    title: str
    unusable: str = ""  # why it cannot run
    without: tuple[str, ...] = ()
    members: tuple[Member, ...] = ()


class Rom(GameFileTable):
    name: SetName
    title: str = ""
    members: tuple[Member, ...] = Field(min_length=1)
    revisions: dict[SetName, Revision] = {}
    diambra_sha256: str = ""


class Ram(GameFileTable):
    start: Address
    size: Annotated[int, BeforeValidator(_number), Field(gt=0, le=2**25)]
    byte_order: Literal["little", "big"] = "little"
    step: Literal[1, 8] = 1  # from one byte's address to the next: some CPUs address bits


class Backend(GameFileTable):
    inputs: dict[Name, Line] = {}
    crop: tuple[Annotated[int, Field(ge=0)], Annotated[int, Field(ge=0)]] | None = None


class Mame(Backend):
    buttons: tuple[Annotated[int | str, BeforeValidator(_mame_button)], ...]
    system: SetName | None = None  # a console; the ROM is then its cartridge
    cpu: Line = ":maincpu"
    snapshots: bool = True


class Libretro(Backend):
    cores: Annotated[OneOrMore[SetName], Field(min_length=1)]
    buttons: tuple[str, ...]
    options: dict[str, str] = {}
    swapped_bytes: bool = False


class Number(GameFileTable):
    """A number in RAM: one address, or one for each seat."""

    address: Annotated[OneOrMore[Address], Field(max_length=2)] = ()
    pointer: Annotated[OneOrMore[Address], Field(max_length=2)] = ()
    type: NumberType = "u8"
    mask: Address = 0
    and_mask: Mask = -1  # stable-retro's: it does not shift
    times: Amount = 1

    @property
    def seats(self) -> int:
        return max(len(self.address), len(self.pointer))

    @model_validator(mode="after")
    def _check_mask(self) -> Self:
        if self.mask and retro_type(self.type):
            raise ValueError(f"mask is for Kumite's own types. With {self.type}, use and_mask")
        return self


class RamField(Number):
    range: tuple[Amount, Amount] | None = None
    plus: OneOrMore[Number] = ()
    divide: int = Field(default=1, ge=1)
    add: Amount = 0
    counts_up: bool = False  # RAM holds the damage taken, and the field is what is left
    true_between: tuple[Amount, Amount] | None = None
    codes: Literal["characters"] | tuple[Amount, ...] | None = None
    sum: tuple[str, ...] = ()
    kind: Literal["amount", "choice", "switch"] = "amount"
    hidden: bool = False

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.range and self.range[0] > self.range[1]:
            raise ValueError("range must be [lowest, highest]")
        if any(not part.address or part.seats != self.seats for part in self.plus):
            raise ValueError("each part under plus needs as many addresses as the field has")
        if self.counts_up and not self.range:
            raise ValueError("counts_up needs `range = [0, the damage that knocks out]`")
        if self.pointer and not self.address:
            raise ValueError("a pointer needs an address: the distance from where it points")
        if self.sum:
            self._refuse_idle("address type mask and_mask times plus divide add", "beside sum")
            self._refuse_idle("counts_up true_between codes", "beside sum")
        if self.true_between:
            self._refuse_idle("codes range", "beside true_between")
        if self.codes:
            self._refuse_idle("range", "beside codes")
        implied = "choice" if self.codes else "switch" if self.true_between else self.kind
        if self.kind != implied:
            self._refuse_idle("kind", f"on a field that is a {implied} already")
        return self


class Write(GameFileTable):
    address: Address
    value: Annotated[int, BeforeValidator(_number)]
    type: NumberType = "u8"

    @model_validator(mode="after")
    def _check(self) -> Self:
        low, high = in_byte_order(self.type, "little").range
        if not low <= self.value <= high:
            raise ValueError(f"a value of type {self.type} is from {low} to {high}")
        return self


class MenuStep(GameFileTable):
    """Waits, then presses; `times` over, or until the conditions hold."""

    wait: int = Field(default=0, ge=0, le=100_000)
    press: str = ""
    hold: int = Field(default=4, ge=1, le=100_000)
    times: int = Field(default=1, ge=1, le=1000)
    until: OneOrMore[str] = ()
    random_wait: int = Field(default=0, ge=0, le=1000)
    choose: str = ""
    seat: Literal["p1", "p2"] = "p1"
    slot: int = Field(default=1, ge=1, le=3)
    write: OneOrMore[Write] = ()  # before each of the step's frames

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.until:
            self._refuse_idle("times", "beside until")
        if not (self.press or self.choose):
            self._refuse_idle("hold seat", "without press or choose")
        if self.choose != "character":
            self._refuse_idle("slot", 'without choose = "character"')
        return self


Steps = tuple[MenuStep, ...]


class Start(GameFileTable):
    """The ways into a fight. `boot` comes before `versus`, `p1` and `p2`."""

    boot: Steps = ()
    versus: Steps | None = None
    p1: Steps | None = None
    p2: Steps | None = None
    next_round: Steps = ()
    next_stage: Steps = ()
    continue_: Steps | None = Field(default=None, alias="continue")
    states: dict[StartPath, Line] = {}
    stable_retro: bool = False  # whether the ROM's stable-retro folder gives further states


class Reward(GameFileTable):
    """Pays for a field's change, for its value, or for each frame on which a condition holds."""

    field: str = ""
    rise: Weight = 0
    fall: Weight = 0
    absolute: bool = False
    when: str = ""
    each_frame: Weight = 0

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.field:
            self._refuse_idle("when each_frame", "beside field")
        else:
            self._refuse_idle("rise fall absolute", "without field")
        if not (self.rise or self.fall or self.each_frame):
            raise ValueError("give a field with its rise or fall, or give each_frame")
        return self


class RulesTable(GameFileTable):
    fighting: OneOrMore[str] = ()
    knockout: OneOrMore[str] = ()
    time_up: OneOrMore[str] = ()
    winner: tuple[str, str] | None = None  # a condition for each seat
    lives: str = ""  # the name of a field
    refill: bool = False
    game_over: OneOrMore[str] = ()
    rewards: OneOrMore[Reward] = ()
    rounds_to_win: int = Field(default=1, ge=1, le=9)
    stages: int = Field(default=1, ge=1, le=99)
    drawn_round: Literal["both", "nobody"] = "both"
    longest_round: int = Field(default=600, ge=1)  # seconds
    longest_wait: int = Field(default=180, ge=1)


class MenuChoice(GameFileTable):
    """A menu: the cursor moves that lead to each of its entries."""

    moves: tuple[str, ...] = Field(min_length=1)
    labels: tuple[str, ...] = ()
    default: int = Field(default=0, ge=0)
    per_seat: bool = False
    stages: tuple[Annotated[int, Field(ge=1)], ...] = ()

    @model_validator(mode="after")
    def _check(self) -> Self:
        if any(len(listed) not in (0, len(self.moves)) for listed in (self.labels, self.stages)):
            raise ValueError("labels and stages need one entry for each of the moves")
        if self.default >= len(self.moves):
            raise ValueError(f"default counts from 0, so it must be under {len(self.moves)}")
        return self


class CharacterTable(GameFileTable):
    name: Line
    code: Amount | None = None
    moves: Annotated[OneOrMore[str], Field(max_length=2)] = ()  # from P1's cursor, and P2's
    selectable: bool = True


class Diambra(GameFileTable):
    """What DIAMBRA Arena promises for the game, where the rest of the file cannot say it."""

    frame: tuple[int, int]
    difficulties: int
    easy_medium_hard: tuple[int, int, int]
    outfits: int
    most_wins: int
    twins: tuple[tuple[str, str], ...] = ()
