"""Compares a trained model's inputs and outputs with those of a game."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

from kumite.engine.remote.diambra import STOCK_IDS
from kumite.engine.spec import GameSpec
from kumite.engine.view import ViewSettings
from kumite.engine.view.layout import Encoding, ObservationKey
from kumite.errors import UsageError


class Space(NamedTuple):
    kind: Literal["choices", "fractions", "whole numbers", "numbers"]
    sizes: tuple[int, ...]  # of each choice, or else of each axis

    def __str__(self) -> str:
        if self.kind != "choices":
            return f"{self.kind} of shape ({', '.join(map(str, self.sizes))})"
        if len(self.sizes) == 1:
            return f"a choice of {self.sizes[0]}"
        return f"choices of {', '.join(map(str, self.sizes))}"


class ModelPart(NamedTuple):
    """An input or an output of a model, beside what the game has for it."""

    use: Literal["takes", "gives", "ignores"]
    name: str
    model: str = ""
    game: str = ""


def for_a_model(settings: ViewSettings, mirror: bool) -> ViewSettings:
    """A model is not told its seat, so its own fighter is always under one label."""
    changes = {"plain": False, "role": settings.role or "P1", "mirror": mirror or settings.mirror}
    return settings.changed(changes)


def key_of(entry: ObservationKey) -> str:
    return "_".join(entry.path)


def space_of(entry: ObservationKey) -> Space:
    if entry.form in (Encoding.INDEX, Encoding.INDICES):
        return Space("choices", entry.sizes)
    return Space(
        "fractions" if entry.form is Encoding.FRACTION else "whole numbers", entry.array_shape
    )


def differences(model: Mapping[str, Space], game: Mapping[str, Space]) -> list[str]:
    return [
        f"{key}: the model has {model.get(key, 'none')}, the game {game.get(key, 'none')}"
        for key in sorted({*model, *game})
        if model.get(key) != game.get(key)
    ]


def refuse(lines: list[str], spec: GameSpec, trained_on: str = "") -> None:
    """Does nothing if there is no difference."""
    if lines:
        listed = "".join(f"\n  {line}" for line in lines)
        fix = "Play the game that it was trained on, with the settings that trained it."
        if trained_on in STOCK_IDS and trained_on != spec.id:
            fix += (
                f" To let {spec.title} stand in for {trained_on}, allow that as you add it "
                "(`kumite agent add --stand-in`)."
            )
        raise UsageError(f"It does not fit {spec.title} under its settings.{listed}\n{fix}")
