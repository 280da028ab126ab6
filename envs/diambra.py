"""The settings that only DIAMBRA's games and engines use, and the game options that they choose.

They are accepted so that a program for DIAMBRA runs unchanged. One that cannot be honoured is
refused, except that no splash screen is ever shown.
"""

from dataclasses import dataclass
from typing import Annotated, Literal, TypeAlias

from kumite.engine.checks import Switch, between, must_be
from kumite.engine.remote.diambra import ULTIMATE_OPTIONS, options_of
from kumite.engine.spec import GameSpec
from kumite.errors import UsageError

_Disabled: TypeAlias = Annotated[Literal[True], must_be("True. A person plays in the app")]
_Style: TypeAlias = Annotated[int, between(1, 2)]


@dataclass(kw_only=True)
class DiambraSettings:
    tower: Annotated[int | None, between(1, 4)] = 3
    show_final: Switch = False
    disable_keyboard: _Disabled = True
    disable_joystick: _Disabled = True
    splash_screen: Switch = True
    # The address of an engine, unless `DIAMBRA_ENVS` names some, and the seconds to wait for it.
    env_address: Annotated[str | None, must_be("HOST:PORT")] = None
    grpc_timeout: Annotated[int, between(0, 3600)] = 600


@dataclass(kw_only=True)
class DiambraAgentSettings:
    super_art: Annotated[int | None, between(1, 3)] = None
    fighting_style: Annotated[int | None, between(1, 3)] = None
    ultimate_style: Annotated[
        tuple[_Style, _Style, _Style] | None, must_be("three values, each 1 or 2")
    ] = None
    speed_mode: Annotated[int | None, between(1, 2)] = None


def match_options(spec: GameSpec, settings: DiambraSettings) -> dict[str, int]:
    asked: dict[str, int | None] = {"show_final": 2} if settings.show_final else {}
    has_towers = any(option.name == "tower" for option in spec.options)
    if has_towers or settings.tower != DiambraSettings.tower:
        asked["tower"] = settings.tower
    return _game_options(spec, asked)


def seat_options(spec: GameSpec, agent: DiambraAgentSettings) -> dict[str, int]:
    asked = {
        "super_art": agent.super_art,
        "fighting_style": agent.fighting_style,
        "speed_mode": agent.speed_mode,
    }
    if agent.ultimate_style is not None:
        asked.update(zip(ULTIMATE_OPTIONS, agent.ultimate_style, strict=True))
    return _game_options(spec, asked)


def _game_options(spec: GameSpec, asked: dict[str, int | None]) -> dict[str, int]:
    """`asked` counts each option's choices from 1, as DIAMBRA does."""
    chosen = {name: int(choice) for name, choice in asked.items() if choice is not None}
    offered = [option.name for option in spec.options]
    for name in chosen:
        if name not in offered:
            setting = "ultimate_style" if name in ULTIMATE_OPTIONS else name
            raise UsageError(f"{setting} cannot be chosen in {spec.title}. Leave it out.")
    return options_of(spec, chosen)
