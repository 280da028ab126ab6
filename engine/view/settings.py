"""What a seat sees and how it acts, as plain data that agents and replays carry."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import FrozenInstanceError, asdict, dataclass, fields, replace
from typing import Annotated, Any, Self

from pydantic import AfterValidator

from kumite.engine.checks import (
    Shape,
    Switch,
    between,
    checked,
    checked_fields,
    must_be,
    number_between,
    one_of,
)
from kumite.errors import UsageError, unknown

FORMAT = 1
MOST_DELAY = 60
ACTION_SPACES = ("multi_discrete", "discrete")
EXTRAS = ("position", "move")


def _in_usual_order(extras: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(extra for extra in EXTRAS if extra in extras)


_Extras = Annotated[
    tuple[Annotated[str, one_of("extra", EXTRAS)], ...],
    AfterValidator(_in_usual_order),
    must_be("a list of names"),
]


@dataclass(kw_only=True)
class Wrappers:
    """The wrappers that a view and an environment's `WrappersSettings` both have."""

    no_op_max: Annotated[int, between(0, 12)] = 0
    repeat_action: Annotated[int, between(1, 12)] = 1
    normalize_reward: Switch = False
    normalization_factor: Annotated[float, number_between(1e-6, 1e6)] = 0.5
    clip_reward: Switch = False
    no_attack_buttons_combinations: Switch = False
    macro_actions: Switch = False
    action_masks: Switch = False
    face_right: Switch = False
    stack_frames: Annotated[int, between(1, 48)] = 1
    dilation: Annotated[int, between(1, 48)] = 1
    add_last_action: Switch = False
    stack_actions: Annotated[int, between(1, 48)] = 1
    scale: Switch = False
    exclude_image_scaling: Switch = False
    process_discrete_binary: Switch = False
    role_relative: Switch = False
    flatten: Switch = False
    filter_keys: Annotated[Sequence[str], must_be("a list of names")] = ()

    def wrapper_values(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(Wrappers)}


@dataclass(kw_only=True, unsafe_hash=True)
class ViewSettings(Wrappers):
    """Stored agents rely on these defaults: add settings, but never change one."""

    step_ratio: Annotated[int, between(1, 6)] = 6
    action_space: Annotated[str, one_of("action_space", ACTION_SPACES)] = "multi_discrete"
    frame_shape: Shape | None = (0, 0, 0)  # None draws nothing
    resize: Shape = (0, 0, 0)  # of the frame that the game drew at `frame_shape`
    extras: _Extras = ()  # groups of fields beyond the basic ones
    sound: Switch = False
    delay: Annotated[int, between(0, MOST_DELAY)] = 0  # in frames
    plain: Switch = False  # the state as Python ints and names, for scripts
    # This is the label of the seat's own fighter, whichever seat it is.
    role: Annotated[str, one_of("role", ("", "P1", "P2"))] = ""
    mirror: Switch = False  # in the seat that is not `role`, left and right are exchanged

    def __post_init__(self) -> None:
        shape: object = self.frame_shape
        no_pixels = shape is None or shape is False
        shape = None if no_pixels else checked("frame_shape", shape, Shape)
        vars(self).update(checked_fields(self), frame_shape=shape)
        if self.stack_actions > 1 and not self.add_last_action:
            raise UsageError("stack_actions above 1 needs add_last_action=True.")
        if self.plain and self.scale:
            raise UsageError("scale works on arrays, so it needs plain=False.")
        if self.mirror and self.face_right:
            raise UsageError("mirror and face_right both exchange left and right. Choose one.")
        if self.mirror and (self.extras or not self.role):
            raise UsageError("mirror needs a role, and works on the picture and `side`: no extras.")

    def __setattr__(self, name: str, value: object) -> None:
        """Freezes it, which `dataclass` refuses to do for a class whose base can be changed."""
        if name in vars(self):
            raise FrozenInstanceError(f"{name} cannot be set. Use `changed`.")
        vars(self)[name] = value

    @property
    def period(self) -> int:
        """Frames from one decision to the next."""
        return self.step_ratio * self.repeat_action

    def relabels(self, seat: int) -> bool:
        """Whether the seat is not the one that `role` names."""
        return self.role not in ("", f"P{seat + 1}")

    def to_json(self) -> dict[str, Any]:
        """Data for `json.dumps` or TOML, which has no null: no pixels is `frame_shape = false`."""
        data = {
            name: list(value) if isinstance(value, tuple) else value
            for name, value in asdict(self).items()
        }
        return {"format": FORMAT, **data, "frame_shape": data["frame_shape"] or False}

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Self:
        return cls().changed(data)

    def changed(self, data: Mapping[str, Any]) -> Self:
        """These settings, with those in `data` in their place."""
        if not isinstance(data, Mapping):
            raise UsageError(f"View settings must be a table of names and values, not {data!r}.")
        given = dict(data)
        if given.pop("format", FORMAT) != FORMAT:
            raise UsageError("These view settings come from a newer Kumite. Update Kumite.")
        valid = [field.name for field in fields(self)]
        for name in given:
            if name not in valid:
                raise unknown("view setting", name, valid)
        return replace(self, **given)

    def changed_by_user(self, *tables: Mapping[str, Any]) -> Self:
        """Like `changed` with each in turn, but refuses a setting that would have no effect.

        What `to_json` wrote has a `format`. That describes a view in use, and is taken whole.
        """
        changed = self
        for table in tables:
            changed = changed.changed(table)
        written = (name for table in tables if "format" not in table for name in table)
        changed.refuse_idle(
            name for name in written if getattr(changed, name) != getattr(self, name)
        )
        return changed

    def refuse_idle(self, names: Iterable[str]) -> None:
        idle = self._idle()
        for name in names:
            if name in idle:
                raise UsageError(f"{name} has no effect unless {idle[name]}. Leave it out.")

    def without_idle(self) -> Self:
        """The same view, with each setting that has no effect at its default."""
        defaults: dict[str, Any] = {name: getattr(ViewSettings, name) for name in self._idle()}
        return replace(self, **defaults)

    def _idle(self) -> dict[str, str]:
        """The settings that differ from their default in vain, with what each needs."""
        pixels = "there are pixels", self.frame_shape is not None
        scale = "scale is on", self.scale
        needs = {
            "role": ("mirror is on or role_relative is off", self.mirror or not self.role_relative),
            "normalization_factor": (
                "normalize_reward is on and clip_reward is off",
                self.normalize_reward and not self.clip_reward,
            ),
            "resize": pixels,
            "stack_frames": pixels,
            "dilation": ("frames are stacked", pixels[1] and self.stack_frames > 1),
            "exclude_image_scaling": scale,
            "process_discrete_binary": scale,
            "filter_keys": ("flatten is on", self.flatten),
        }
        return {
            name: condition
            for name, (condition, holds) in needs.items()
            if not holds and getattr(self, name) != getattr(ViewSettings, name)
        }


# What a script with `act(observation)` gets unless it asks for something else.
SCRIPT_VIEW = ViewSettings(frame_shape=None, extras=EXTRAS, plain=True, role_relative=True)
