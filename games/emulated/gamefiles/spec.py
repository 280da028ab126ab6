"""The `GameSpec` that a game file describes."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from kumite.engine.registry import DiambraProfile
from kumite.engine.rows import Field
from kumite.engine.spec import Capability, Character, GameSpec, Mode, Option
from kumite.games.emulated.gamefiles.model import GameFile

SOUND_RATE = 48_000
_LARGEST = 2**31 - 1
_POSITION = ("x", "y", "facing")


def value_range(file: GameFile, name: str) -> tuple[int, int]:
    field = file.fields[name]
    if field.codes:
        return 0, len(file.characters if field.codes == "characters" else field.codes) - 1
    if field.true_between:
        return 0, 1
    if field.sum and not field.range:
        lows, highs = zip(*(value_range(file, part) for part in field.sum), strict=True)
        return sum(lows), sum(highs)
    return field.range or (-_LARGEST, _LARGEST)


def paths(file: GameFile) -> list[str]:
    """Which of the ways into a fight the file has. One that needs a start runs from power-on."""
    return [path for path in ("versus", "p1", "p2") if file.has_start(path)] or ["versus"]


def most_stages(file: GameFile) -> int:
    return max([file.rules.stages, *(n for choice in file.choices.values() for n in choice.stages)])


def field_of(file: GameFile, name: str) -> Field:
    field = file.fields[name]
    names = tuple(fighter.name for fighter in file.characters)
    switch = field.true_between or name == "side"
    return Field(
        name,
        *value_range(file, name),
        per_seat=file.is_per_seat(name),
        kind="choice" if field.codes else "switch" if switch else field.kind,
        labels=names if field.codes == "characters" else (),
        group="hidden" if field.hidden else "position" if name in _POSITION else "basic",
    )


def _fields(file: GameFile) -> tuple[Field, ...]:
    """Lists what Kumite counts, then what RAM holds, then the side."""
    counted = (
        Field("stage", 1, most_stages(file), group="basic"),
        Field("round", 1, _LARGEST),
        Field("wins", 0, file.rules.rounds_to_win, per_seat=True, group="basic"),
    )
    side = Field("side", 0, 1, per_seat=True, kind="switch", group="basic")
    return (
        *(counted if file.score else ()),
        *(field_of(file, name) for name in file.mapped),
        *((side,) if "x" in file.mapped and "side" not in file.mapped else ()),
    )


def rules_version(file: GameFile) -> str:
    """The file's version, followed by a digest of the start states that it names."""
    if not (file.start.states or file.retro_states):
        return file.version
    digest = hashlib.sha256()
    for _, name in sorted(file.start.states.items()):
        with suppress(OSError, ValueError):  # a match says what is wrong with the file
            digest.update(file.state_path(name).read_bytes())
    for kind, states in sorted(file.retro_states.items()):
        for name, path in states.items():
            digest.update(f"{kind} {name} ".encode() + _gzip_checksum(path))
    return f"{file.version}+{digest.hexdigest()[:8]}"


def _gzip_checksum(path: Path) -> bytes:
    """A gzip file ends with its content's CRC and size, so a list of games need not read it all."""
    with suppress(OSError), path.open("rb", buffering=0) as stream:
        stream.seek(-8, os.SEEK_END)
        return stream.read()
    return b""


def _options(file: GameFile) -> Iterator[Option]:
    for name, choice in file.choices.items():
        if name not in ("level", "outfit"):
            numbers = tuple(str(n + 1) for n in range(len(choice.moves)))
            yield Option(name, choice.labels or numbers, choice.per_seat)
    if file.start_choices:
        yield Option("start", file.start_choices)


def game_spec(file: GameFile, emulator: str, rated: bool) -> GameSpec:
    capabilities = {
        Capability.SNAPSHOTS: emulator == "libretro" or bool(file.mame and file.mame.snapshots),
        Capability.SOUND: True,
        Capability.MEMORY: bool(file.ram),
    }
    cpu_seats = tuple(seat for seat, path in enumerate(("p2", "p1")) if path in paths(file))
    levels, outfits = (
        len(file.choices[name].moves) if name in file.choices else 1 for name in ("level", "outfit")
    )
    has_ladder = cpu_seats and file.score in ("health", "points") and most_stages(file) > 1
    return GameSpec(
        id=file.id,
        title=file.title,
        version=rules_version(file),
        former_version=file.version if file.start.states else "",
        buttons=file.buttons,
        attacks=(
            (),
            *((button,) for button in file.buttons),
            *(tuple(combination.split("+")) for combination in file.combinations),
        ),
        switches=tuple(file.switch_inputs(emulator, 0)) if emulator in file.backends else (),
        fields=_fields(file),
        height=file.screen.height,
        width=file.screen.width,
        aspect=file.screen.aspect,
        frame_rate=file.screen.frame_rate,
        capabilities=tuple(capability for capability, has in capabilities.items() if has),
        characters=tuple(
            Character(c.name, outfits=outfits, selectable=c.selectable and bool(c.moves))
            for c in file.characters
        ),
        characters_per_seat=file.characters_per_seat,
        modes=(Mode.VERSUS, Mode.ARCADE) if has_ladder else (Mode.VERSUS,),
        options=tuple(_options(file)),
        cpu_seats=cpu_seats,
        cpu_levels=tuple(range(1, levels + 1)) if cpu_seats else (),
        rounds_to_win=file.rules.rounds_to_win,
        stages=most_stages(file),
        sound_rate=SOUND_RATE,
        sound_tracks=("effects",),
        rated=rated and not file.needs_start,
    )


def diambra_profile(file: GameFile) -> DiambraProfile | None:
    """Has every field that the file declares, whether or not its address is known."""
    if (table := file.diambra) is None:
        return None
    fields = {
        "stage": Field("stage", 1, most_stages(file)),
        "wins": Field("wins", 0, table.most_wins),
        "side": Field("side", 0, 1, kind="switch"),
        **{name: field_of(file, name) for name in file.fields},
    }
    if "health_1" in fields:
        fields.pop("health", None)  # the team's sum
    spec = replace(
        game_spec(file, "mame", rated=False),
        height=table.frame[0],
        width=table.frame[1],
        cpu_levels=tuple(range(1, table.difficulties + 1)),
        characters=tuple(Character(c.name, selectable=c.selectable) for c in file.characters),
        fields=tuple(fields.values()),
    )
    return DiambraProfile(spec, table.twins, table.outfits, table.easy_medium_hard)
