"""The tables of a game file. The manual's reference is made from their docstrings."""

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
    """The game's picture.

    Attributes:
        width: Its width in pixels.
        height: Its height in pixels.
        frame_rate: Its frames a second.
        aspect: Its width over its height on screen. By default it is 4/3.
    """

    width: int = Field(gt=0, le=2048)
    height: int = Field(gt=0, le=2048)
    frame_rate: float = Field(ge=20, le=240)
    aspect: float = Field(default=4 / 3, ge=0.25, le=4)


class Member(GameFileTable):
    """One chip of a set, or a whole cartridge.

    Attributes:
        name: The file's name.
        size: Its length in bytes.
        crc: Its CRC-32, as hex digits.
        sha1: Its SHA-1. A cartridge may give this alone.
        bios: The BIOS or device set that it comes in.
        parent: The parent set that it comes in.
    """

    name: str = Field(pattern=r"^[^/\\]+$")
    size: int = Field(default=0, ge=0)
    crc: Annotated[str, BeforeValidator(_lower), Field(pattern=r"^([0-9a-f]{8})?$")] = ""
    sha1: Annotated[str, BeforeValidator(_lower), Field(pattern=r"^([0-9a-f]{40})?$")] = ""
    bios: str = ""
    parent: str = ""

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
    """Another dump of the game, as its differences from the first.

    Attributes:
        title: Its title.
        unusable: Why it cannot run, if it cannot.
        without: The first dump's members that it lacks.
        members: Its own members.
    """

    title: str
    unusable: str = ""
    without: tuple[str, ...] = ()
    members: tuple[Member, ...] = ()


class Rom(GameFileTable):
    """The ROM that the file describes.

    Attributes:
        name: The name of its set.
        title: The title of this dump.
        members: Its chips, or its cartridge.
        revisions: Other dumps, by the names of their sets.
        diambra_sha256: The hash by which DIAMBRA knows its zip file.
    """

    name: SetName
    title: str = ""
    members: tuple[Member, ...] = Field(min_length=1)
    revisions: dict[SetName, Revision] = {}
    diambra_sha256: str = ""


class Ram(GameFileTable):
    """The memory that the mapper searches.

    Attributes:
        start: Its first address.
        size: Its length in bytes.
        byte_order: `"little"` or `"big"`.
        step: The distance from one byte's address to the next. It is 8 for a CPU that addresses
            bits.
    """

    start: Address
    size: Annotated[int, BeforeValidator(_number), Field(gt=0, le=2**25)]
    byte_order: Literal["little", "big"] = "little"
    step: Literal[1, 8] = 1


class Backend(GameFileTable):
    inputs: dict[Name, Line] = {}
    crop: tuple[Annotated[int, Field(ge=0)], Annotated[int, Field(ge=0)]] | None = None


class Mame(Backend):
    """How MAME runs the game.

    Attributes:
        buttons: MAME's number of each button, or `"start"`.
        system: The console's name, if the ROM is a cartridge.
        cpu: The CPU whose memory is read.
        snapshots: Whether the board can save its state.
        inputs: Further switches by MAME's field name or type token, as in
            `{ reset = "Reset Game" }`. `coin1`, `coin2`, `start1`, `start2` and `service` are there
            already.
        crop: The picture's left and top edge.
    """

    buttons: tuple[Annotated[int | str, BeforeValidator(_mame_button)], ...]
    system: SetName | None = None
    cpu: Line = ":maincpu"
    snapshots: bool = True


class Libretro(Backend):
    """How a libretro core runs the game.

    Attributes:
        cores: The cores to try, in order.
        buttons: The joypad's name of each button, such as `"B"` or `"START"`.
        options: A core's options by name, as in `{ genesis_plus_gx_addr_error = "disabled" }`.
        swapped_bytes: Whether the core keeps each two bytes of RAM swapped.
        inputs: Further switches, as in `{ start1 = "p1.START" }`.
        crop: The picture's left and top edge.
    """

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
    """One field of the state. A field holds 32 bits with a sign, and a larger number is clamped.

    Attributes:
        address: One address, or a list of P1's and P2's. Without it, the field still needs mapping.
        type: `u8`, `s8`, `u16`, `s16`, `u32` or `s32`, or `bcd8` or `bcd16` for decimal digits.
            These follow `ram.byte_order`. stable-retro's types, such as `">d3"`, work too. They
            have an order (`>` big, `<` little, `=` this computer's, `|` for one byte, or `><`,
            `<>`, `>=` and `<=` for two halves), a form (`u` unsigned, `i` signed, `d` two decimal
            digits to a byte, `n` one) and 1 to 8 bytes.
        range: `[lowest, highest]`. A value outside it is clamped.
        pointer: Where a 32-bit pointer lies. `address` then counts from its target.
        mask: Keeps these bits before the number is decoded, and shifts them down.
        and_mask: Keeps these bits of the decoded number where they are, as stable-retro's `mask`
            does.
        times: Multiplies the number. `plus`, `divide` and `add` follow in that order.
        plus: Adds other numbers from RAM.
        divide: Divides it, rounding up.
        add: Adds a constant.
        counts_up: RAM holds the damage taken, and the field is the top of its `range` minus that.
        true_between: `[a, b]` makes the field 1 within those values, and 0 outside them.
        codes: Makes the field an index into this list of RAM values, or into `"characters"`.
        sum: Other per-seat fields to add up, as for a team's health.
        kind: `"amount"`, `"choice"` or `"switch"`.
        hidden: Agents never see it.
    """

    range: tuple[Amount, Amount] | None = None
    plus: OneOrMore[Number] = ()
    divide: int = Field(default=1, ge=1)
    add: Amount = 0
    counts_up: bool = False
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
    """Waits, then presses; `times` over, or until the conditions hold.

    Attributes:
        press: Inputs one after another, with `+` for together, as in `"coin1 start1"` or
            `"p2.left+p2.LP"`.
        wait: The frames before each press.
        hold: The frames for which each is held.
        times: Repeats the step this often.
        until: Repeats the step until all these conditions hold.
        random_wait: Waits up to this many frames, drawn from the match's seed.
        choose: Before `press`, makes the moves of the chosen `"character"`, or of a menu under
            `[choices]`.
        seat: Whose pad and choice it is.
        slot: Which member of a team is chosen.
        write: Puts numbers in RAM before each of the step's frames, as in
            `{ address = 0x2FE4FC, type = "u32", value = 1 }`, or a list of those.
    """

    wait: int = Field(default=0, ge=0, le=100_000)
    press: str = ""
    hold: int = Field(default=4, ge=1, le=100_000)
    times: int = Field(default=1, ge=1, le=1000)
    until: OneOrMore[str] = ()
    random_wait: int = Field(default=0, ge=0, le=1000)
    choose: str = ""
    seat: Literal["p1", "p2"] = "p1"
    slot: int = Field(default=1, ge=1, le=3)
    write: OneOrMore[Write] = ()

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
    """The ways into a fight. The first seven keys are lists of steps.

    Attributes:
        boot: It runs first, before `versus`, `p1` or `p2`.
        versus: It leads to a fight for two players.
        p1: It leads to a fight of P1 against the CPU.
        p2: It leads to a fight of P2 against the CPU.
        next_round: It runs after a round.
        next_stage: It runs after a won match.
        continue: It runs after a lost match, to go on.
        states: Maps `versus`, `p1` or `p2` to a start state, which replaces its steps.
        stable_retro: Takes the states of the ROM's stable-retro folder, for the kinds of match that
            have neither steps nor a state.
    """

    boot: Steps = ()
    versus: Steps | None = None
    p1: Steps | None = None
    p2: Steps | None = None
    next_round: Steps = ()
    next_stage: Steps = ()
    continue_: Steps | None = Field(default=None, alias="continue")
    states: dict[StartPath, Line] = {}
    stable_retro: bool = False


class Reward(GameFileTable):
    """Pays for a field's change, for its value, or for each frame on which a condition holds.

    A row holds a reward of at most 32,767, and the rest follows in later rows.

    Attributes:
        field: The field to watch.
        rise: The reward for each point that it rises.
        fall: The cost of each point that it falls.
        absolute: Pays for the field's value on every frame, in place of its change.
        when: A condition, in place of `field`.
        each_frame: The reward for each frame on which it holds.
    """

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
    """When rounds start and end.

    A condition compares a field with a number, as in `"timer == 0"` or `"health.p1 < 0"`. One on a
    per-seat field holds if it holds for either seat. In `game_over` and a reward's `when`, `and`
    joins conditions, and `delta(lives)` is a field's change since the frame before.

    Attributes:
        fighting: A round starts when all of these hold, and no ending does.
        knockout: A round ends when any of these holds, or when `win_counter` rises.
        time_up: A round ends on time when any of these holds.
        winner: A condition for each seat. A seat wins the round when its own comes true.
        lives: The name of a per-seat field. A seat that has none left is knocked out, so leave
            health out of `knockout`. A life is worth a full health bar, or 1 if there is none.
        refill: Holds the next round back until both healths are full. It is for games with no
            in-fight flag.
        game_over: The match ends when any of these holds.
        rewards: What P1 earns, beside any lead in health or points. P2 earns the opposite.
        rounds_to_win: The rounds that win a match.
        stages: More than one gives the arcade mode.
        drawn_round: Who gets a drawn round, `"both"` or `"nobody"`.
        longest_round: The seconds after which the match is decided as it stands.
        longest_wait: The seconds without a fight after which the match is an `engine_error`.
    """

    fighting: OneOrMore[str] = ()
    knockout: OneOrMore[str] = ()
    time_up: OneOrMore[str] = ()
    winner: tuple[str, str] | None = None
    lives: str = ""
    refill: bool = False
    game_over: OneOrMore[str] = ()
    rewards: OneOrMore[Reward] = ()
    rounds_to_win: int = Field(default=1, ge=1, le=9)
    stages: int = Field(default=1, ge=1, le=99)
    drawn_round: Literal["both", "nobody"] = "both"
    longest_round: int = Field(default=600, ge=1)
    longest_wait: int = Field(default=180, ge=1)


class MenuChoice(GameFileTable):
    """A menu. `level` gives the CPU's levels, `outfit` the outfits, and any other a game option.

    DIAMBRA's settings choose in the menus named `tower`, `show_final`, `super_art`,
    `fighting_style`, `speed_mode`, `ultimate_dash`, `ultimate_evade` and `ultimate_bar`.

    Attributes:
        moves: The cursor moves that lead to each entry.
        labels: The name of each entry.
        default: The usual entry, counted from 0.
        per_seat: Each seat chooses for itself.
        stages: The number of stages for each entry.
    """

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
    """One fighter of the roster.

    Attributes:
        name: The fighter's name.
        code: Its number in RAM.
        moves: The cursor moves that lead to it from P1's cursor, and from P2's.
        selectable: Whether a player can choose it.
    """

    name: Line
    code: Amount | None = None
    moves: Annotated[OneOrMore[str], Field(max_length=2)] = ()
    selectable: bool = True


class Diambra(GameFileTable):
    """What DIAMBRA Arena promises for the game, where the rest of the file cannot say it.

    Attributes:
        frame: The size of its picture.
        difficulties: The number of its CPU levels.
        easy_medium_hard: The three levels of an arcade run.
        outfits: The number of its outfits.
        most_wins: The top of the range of `wins`.
        twins: Pairs of fighters that no team has both of.
    """

    frame: tuple[int, int]
    difficulties: int
    easy_medium_hard: tuple[int, int, int]
    outfits: int
    most_wins: int
    twins: tuple[tuple[str, str], ...] = ()
