"""What a seat sees and how it acts, as plain data that agents and replays carry."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, fields, replace
from typing import Any, Self

from kumite.engine import checks
from kumite.engine.checks import Shape
from kumite.errors import UsageError, unknown

FORMAT = 1
ACTION_SPACES = ("multi_discrete", "discrete")
EXTRAS = ("position", "move")

_RANGES = {
    "step_ratio": (1, 6),
    "delay": (0, 60),
    "no_op_max": (0, 12),
    "repeat_action": (1, 12),
    "stack_frames": (1, 48),
    "dilation": (1, 48),
    "stack_actions": (1, 48),
}


@dataclass(frozen=True)
class ViewSettings:
    """Stored agents rely on these defaults: add settings, but never change one."""

    step_ratio: int = 6
    action_space: str = "multi_discrete"
    frame_shape: Shape | None = (0, 0, 0)  # None draws nothing
    extras: tuple[str, ...] = ()  # groups of fields beyond the basic ones
    sound: bool = False
    delay: int = 0  # in frames
    plain: bool = False  # the state as Python ints and names, for scripts
    role: str = ""  # "P1" or "P2": the label of the seat's own fighter, whichever seat it is
    mirror: bool = False  # in the seat that is not `role`, left and right are exchanged

    # The wrappers, in the order in which they apply.
    no_op_max: int = 0
    repeat_action: int = 1
    normalize_reward: bool = False
    normalization_factor: float = 0.5
    clip_reward: bool = False
    no_attack_buttons_combinations: bool = False
    resize: Shape = (0, 0, 0)  # of the frame that the game drew at `frame_shape`
    stack_frames: int = 1
    dilation: int = 1
    add_last_action: bool = False
    stack_actions: int = 1
    scale: bool = False
    exclude_image_scaling: bool = False
    process_discrete_binary: bool = False
    role_relative: bool = False
    flatten: bool = False
    filter_keys: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        for field in fields(self):
            value = getattr(self, field.name)
            if field.type is bool:
                value = checks.switch(field.name, value)
            object.__setattr__(self, field.name, _checked(field.name, value))
        if self.stack_actions > 1 and not self.add_last_action:
            raise UsageError("stack_actions above 1 needs add_last_action=True.")
        if self.plain and self.scale:
            raise UsageError("scale works on arrays, so it needs plain=False.")
        if self.mirror and (self.extras or not self.role):
            raise UsageError("mirror needs a role, and works on the picture and `side`: no extras.")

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


def _checked(name: str, value: Any) -> object:
    if name in _RANGES:
        return checks.whole(name, value, *_RANGES[name])
    match name:
        case "action_space":
            return checks.one_of(name, value, ACTION_SPACES)
        case "role" if value != "":
            return checks.one_of(name, value, ("p1", "p2")).upper()
        case "frame_shape" if value is None or value is False:
            return None
        case "frame_shape" | "resize":
            return checks.frame_shape("frame_shape", value)
        case "extras":
            chosen = {checks.one_of("extra", extra, EXTRAS) for extra in checks.texts(name, value)}
            return tuple(extra for extra in EXTRAS if extra in chosen)
        case "normalization_factor":
            return checks.number(name, value, 1e-6, 1e6)
        case "filter_keys":
            return checks.texts(name, value)
    return value


# What a script with `act(observation)` gets unless it asks for something else.
SCRIPT_VIEW = ViewSettings(frame_shape=None, extras=EXTRAS, plain=True, role_relative=True)
