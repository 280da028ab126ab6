"""Which results may be pooled: those of one game, version of its rules and set of conditions."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from kumite.engine.setup import Setup
from kumite.engine.spec import GameSpec, Mode

_WORDS = {
    "continues": "continues {}",
    "delay": "{}-frame delay",
    "mode": "{} mode",
    "rom": "ROM {}",
    "specials": "{} specials",
    "start_timeout": "{} s to load",
    "thinking_time": "{} s of thinking in a match",
    "timeout": "{} s for a decision",
}


class Scope(NamedTuple):
    game: str
    rules_version: str
    conditions: str = ""  # what set its matches apart from ordinary ones, as `delay=6,timeout=0.5`

    @property
    def departures(self) -> dict[str, str]:
        """The conditions that someone chose. An emulated game always has a ROM."""
        return {key: value for key, value in parsed(self.conditions).items() if key != "rom"}

    @property
    def delay(self) -> int:
        frames = self.departures.get("delay", "")
        return int(frames) if frames.isdecimal() else 0

    def title(self, among: Sequence["Scope"], game_title: str = "") -> str:
        """Names the rules version and the ROM only where they tell it from the others."""
        others = [each for each in among if each.game == self.game]
        parts = [game_title or self.game]
        if any(each.rules_version != self.rules_version for each in others):
            parts.append(f"rules {self.rules_version}")
        one_rom = len({parsed(each.conditions).get("rom") for each in others}) < 2
        return ", ".join(parts + in_words(self.departures if one_rom else parsed(self.conditions)))


def conditions_of(
    spec: GameSpec, setup: Setup, limits: Mapping[str, float | str] | None = None
) -> str:
    """`limits` are the delay and the time limits, where they are not the usual ones."""
    values: dict[str, str | float] = dict(limits or {})
    values |= {f"option.{name}": choice for name, choice in setup.options.items()}
    if setup.mode is not Mode.VERSUS:
        values["mode"] = setup.mode.value
    if setup.continues:
        values["continues"] = setup.continues
    if spec.emulation:
        values["rom"] = spec.emulation.rom[:8]
    return written(values)


def written(values: Mapping[str, str | float]) -> str:
    """Stored matches are grouped by this text, so its form must never change."""
    return ",".join(
        f"{key}={value}" if isinstance(value, str) else f"{key}={value:g}"
        for key, value in sorted(values.items())
    )


def parsed(conditions: str) -> dict[str, str]:
    parts = (part.partition("=") for part in conditions.split(",") if part)
    return {key.strip(): value.strip() for key, _, value in parts}


def in_words(values: Mapping[str, str]) -> list[str]:
    return [
        _WORDS[key].format(value) if key in _WORDS else f"{key.removeprefix('option.')} {value}"
        for key, value in values.items()
    ]
