"""Which keys an observation has, and the form of each."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from kumite.engine.game import FrameShape
from kumite.engine.rows import Field
from kumite.engine.spec import Capability, GameSpec
from kumite.engine.view.actions import Actions
from kumite.engine.view.settings import EXTRAS, ViewSettings
from kumite.errors import UsageError, unknown

Observation: TypeAlias = dict[str, Any]
Path: TypeAlias = tuple[str, ...]

_SIDEWAYS, _SIDEWAYS_ENDINGS = ("side", "x", "vx", "facing"), ("_x", "_vx", "_heading")


class SeatStates(NamedTuple):
    """What one agent of some matches is shown, with a line for each match."""

    rows: NDArray[np.int32]  # as a table
    seats: NDArray[np.int32]
    begins_round: NDArray[np.bool_]


class Source(IntEnum):
    ROW = 0
    DISTANCE = 1  # between the entry's column and the next
    ACTION = 2
    FRAME = 3
    SOUND = 4
    MASK = 5


class Encoding(IntEnum):
    AMOUNT = 0  # an array of the source's own numbers
    FRACTION = 1  # the same, from 0 to 1
    INDEX = 2  # one int
    INDICES = 3
    ONE_HOT = 4  # one for each of the entry's sizes, end to end
    PLAIN = 5
    MARKS = 6  # an array of zeros and ones


@dataclass(frozen=True)
class ObservationKey:
    path: Path
    source: Source
    form: Encoding
    shape: tuple[int, ...]  # of the numbers that it is made from
    low: int
    high: int
    column: int = 0  # of the row as a table
    sizes: tuple[int, ...] = ()  # of the choices that it holds
    labels: tuple[str, ...] = ()

    @property
    def span(self) -> int:
        return max(self.high - self.low, 1)

    @property
    def array_shape(self) -> tuple[int, ...]:
        if self.form is Encoding.ONE_HOT:
            return (sum(self.sizes),)
        return () if self.form is Encoding.INDEX else self.shape

    @property
    def dtype(self) -> np.dtype[Any]:
        if self.form is Encoding.FRACTION:
            return np.dtype(np.float32)
        if self.form in (Encoding.ONE_HOT, Encoding.MARKS):
            return np.dtype(np.int8)
        if self.sizes:
            return np.dtype(np.int64)
        if self.source is Source.FRAME:
            return np.dtype(np.uint8)
        return np.dtype(np.int16 if self.low >= -(2**15) and self.high < 2**15 else np.int32)


class Layout:
    """The entries of one seat's observation, sorted by key as Gymnasium sorts a space's."""

    def __init__(self, spec: GameSpec, settings: ViewSettings, seat: int) -> None:
        self.actions = Actions(spec, settings)
        entries = [*_state_entries(spec, settings, seat), *_other_entries(spec, settings)]
        if settings.add_last_action:
            entries.append(_action_entry(self.actions, settings))
        if settings.action_masks:
            entries.append(_mask_entry(spec, self.actions))
        if not entries:
            raise UsageError(f"{spec.title} has no known state. Set a frame_shape to see pixels.")
        self.entries = arranged(entries, settings)
        # With `face_right`, these columns of a row are turned round, each within its range.
        self.sideways = _sideways_columns(spec) if settings.face_right else {}
        self.side_column = column_of(spec, "side") + seat if settings.face_right else 0
        self.paths = [entry.path for entry in self.entries]

    def find(self, source: Source) -> ObservationKey | None:
        return next((entry for entry in self.entries if entry.source is source), None)


def arranged(entries: Iterable[ObservationKey], settings: ViewSettings) -> list[ObservationKey]:
    """Flattens, filters and sorts the keys as the settings ask."""
    if settings.flatten:
        by_key = {"_".join(entry.path): entry for entry in entries}
        for key in settings.filter_keys:
            if key not in by_key:
                raise unknown("key in filter_keys", key, sorted(by_key))
        kept = {*(settings.filter_keys or by_key), "frame", "action_mask"}
        entries = [replace(entry, path=(key,)) for key, entry in by_key.items() if key in kept]
    return sorted(entries, key=lambda entry: entry.path)


def nested(paths: Sequence[Path], values: Iterable[Any]) -> Observation:
    tree: Observation = {}
    for path, value in zip(paths, values, strict=True):
        branch = tree
        for key in path[:-1]:
            branch = branch.setdefault(key, {})
        branch[path[-1]] = value
    return tree


def extras_of(spec: GameSpec) -> list[str]:
    """Lists the extras for which the game has a field."""
    return [extra for extra in EXTRAS if any(field.group == extra for field in spec.fields)]


def drawn_shape(settings: ViewSettings) -> FrameShape:
    height, width, grey = settings.frame_shape or (0, 0, 0)
    return FrameShape(height, width, bool(grey))


def samples_in(spec: GameSpec, frames: int) -> int:
    return round(spec.sound_rate / spec.frame_rate * frames)


def column_of(spec: GameSpec, name: str) -> int:
    """Where a field starts in a row that is read as a plain table."""
    assert spec.row_type.fields is not None
    return spec.row_type.fields[name][1] // 4


def _amount_form(settings: ViewSettings) -> Encoding:
    if settings.plain:
        return Encoding.PLAIN
    return Encoding.FRACTION if settings.scale else Encoding.AMOUNT


def _choice_form(settings: ViewSettings, sizes: tuple[int, ...]) -> Encoding:
    if settings.plain:
        return Encoding.PLAIN
    if settings.scale and (sizes != (2,) or settings.process_discrete_binary):
        return Encoding.ONE_HOT
    return Encoding.INDEX if len(sizes) == 1 else Encoding.INDICES


def _field_entry(field: Field, path: Path, column: int, settings: ViewSettings) -> ObservationKey:
    form = _amount_form(settings)
    entry = ObservationKey(path, Source.ROW, form, (field.width,), field.low, field.high, column)
    if field.kind == "amount" or field.width > 1 or field.low < 0:
        return entry
    sizes = (field.high + 1,)
    return replace(entry, form=_choice_form(settings, sizes), sizes=sizes, labels=field.labels)


def _state_entries(spec: GameSpec, settings: ViewSettings, seat: int) -> Iterator[ObservationKey]:
    owners = ("P2", "P1") if settings.relabels(seat) else ("P1", "P2")
    if settings.role_relative:
        owners = ("opp", "own") if seat else ("own", "opp")
    for field in spec.fields:
        if field.group != "basic" and field.group not in settings.extras:
            continue
        column = column_of(spec, field.name)
        if not field.per_seat:
            yield _field_entry(field, (field.name,), column, settings)
            continue
        for place, owner in enumerate(owners):
            yield _field_entry(field, (owner, field.name), column + place * field.width, settings)
        if field.name == "x":
            reach = field.high - field.low
            form = _amount_form(settings)
            yield ObservationKey(("distance",), Source.DISTANCE, form, (1,), 0, reach, column)


def _other_entries(spec: GameSpec, settings: ViewSettings) -> Iterator[ObservationKey]:
    if settings.frame_shape is not None:
        height, width, channels = drawn_shape(settings).array_shape(spec)
        new_height, new_width, grey = settings.resize
        depth = (1 if grey else channels) * settings.stack_frames
        scaled = settings.scale and not settings.exclude_image_scaling
        shape = (new_height or height, new_width or width, depth)
        form = Encoding.FRACTION if scaled else Encoding.AMOUNT
        yield ObservationKey(("frame",), Source.FRAME, form, shape, 0, 255)
    if settings.sound:
        if not spec.can(Capability.SOUND):
            raise UsageError(f"{spec.title} has no sound. Set sound=False.")
        samples = (samples_in(spec, settings.period), 2)
        form = Encoding.FRACTION if settings.scale else Encoding.AMOUNT
        yield ObservationKey(("sound",), Source.SOUND, form, samples, -(2**15), 2**15 - 1)


def _mask_entry(spec: GameSpec, actions: Actions) -> ObservationKey:
    if not (spec.has("stance") and spec.has("busy")):
        raise UsageError(
            f"{spec.title} does not say when a fighter can act. Set action_masks=False."
        )
    return ObservationKey(
        ("action_mask",), Source.MASK, Encoding.MARKS, (sum(actions.sizes),), 0, 1
    )


def _sideways_columns(spec: GameSpec) -> dict[int, int]:
    """Gives each column with the sum of its lowest and highest value."""
    if not spec.has("side"):
        raise UsageError(f"{spec.title} does not say who is on the left. Set face_right=False.")
    return {
        column_of(spec, field.name) + seat: field.low + field.high
        for field in spec.fields
        if field.name in _SIDEWAYS or field.name.endswith(_SIDEWAYS_ENDINGS)
        for seat in range(1 + field.per_seat)
    }


def _action_entry(actions: Actions, settings: ViewSettings) -> ObservationKey:
    sizes = actions.sizes * settings.stack_actions
    form = _choice_form(settings, sizes)
    return ObservationKey(
        ("action",), Source.ACTION, form, (len(sizes),), 0, max(sizes) - 1, sizes=sizes
    )
