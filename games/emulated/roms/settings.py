"""Where this machine keeps its ROMs and emulators: `emulators.toml` in the home folder."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from kumite.errors import EngineError, KumiteError, unknown
from kumite.games.emulated.gamefiles.catalog import catalog
from kumite.games.emulated.gamefiles.tables import GameFileTable, OneOrMore
from kumite.games.emulated.mame.program import find_mame
from kumite.games.emulated.roms.ids import known_ids
from kumite.system import home
from kumite.system.files import expanded, write_whole
from kumite.system.tables import BadValue, checked, read_keys, refuse_newer, toml_over

EMULATORS = ("libretro", "mame")
_GameId = Annotated[str, BeforeValidator(str.lower)]
_Emulator = Annotated[Literal["libretro", "mame"], BeforeValidator(lambda name: str(name).lower())]


class EmulatorSettings(GameFileTable):
    format: Literal[1] = 1
    rom_folders: OneOrMore[str] = ()
    core_folders: OneOrMore[str] = ()
    mame: str = ""
    emulator: dict[_GameId, _Emulator] = Field(default_factory=dict)

    def all_rom_folders(self) -> list[Path]:
        from_environment = os.environ.get("KUMITE_ROMS", "").split(os.pathsep)
        listed = (_path(text) for text in (*self.rom_folders, *from_environment) if text)
        return list(dict.fromkeys((home.home() / "roms", *listed)))

    def all_core_folders(self) -> list[Path]:
        return [home.home() / "cores", *map(_path, self.core_folders)]

    def mame_at_hand(self) -> Path | None:
        with suppress(EngineError):
            return find_mame(self.mame)
        return None

    def chosen_emulator(self, game_id: str) -> str:
        chosen = os.environ.get("KUMITE_EMULATOR", "").lower()
        if chosen and chosen not in EMULATORS:
            raise unknown("KUMITE_EMULATOR", chosen, EMULATORS)
        return chosen or self.emulator.get(game_id, "")


def _path(text: str) -> Path:
    return expanded(text).absolute()


def settings_path() -> Path:
    return home.home() / "emulators.toml"


def load_settings() -> EmulatorSettings:
    path = settings_path()
    return read_keys(path, _checked, KumiteError) if path.exists() else EmulatorSettings()


def _checked(table: dict[str, Any]) -> EmulatorSettings:
    refuse_newer(table, 1)
    settings = checked(EmulatorSettings, table)
    for game_id, emulator in settings.emulator.items():
        games, broken = catalog()
        if game_id not in games | broken and game_id not in known_ids().values():
            raise BadValue(game_id, unknown("emulated game", game_id, games))
        if game_id in games and emulator not in games[game_id].backends:
            raise BadValue(game_id, unknown("emulator", emulator, games[game_id].backends))
    return settings


def change_settings(**changes: object) -> None:
    settings = EmulatorSettings.model_validate(load_settings().model_dump() | changes)
    path = settings_path()
    write_whole(path, toml_over(path, settings.model_dump()))
