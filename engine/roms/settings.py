"""Where this machine keeps its ROMs and emulators: `emulators.toml` in the home folder."""

import os
import tempfile
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field, ValidationError

from kumite import home
from kumite.engine.gamefiles.catalog import explained, read_table
from kumite.engine.gamefiles.parts import OneOrMore, Table
from kumite.errors import KumiteError, unknown

EMULATORS = ("libretro", "mame")
_Emulator = Annotated[Literal["libretro", "mame"], BeforeValidator(lambda name: str(name).lower())]


class Settings(Table):
    format: Literal[1] = 1
    rom_folders: OneOrMore[str] = ()
    core_folders: OneOrMore[str] = ()
    mame: str = ""
    emulator: dict[str, _Emulator] = Field(default_factory=dict)  # by game id

    def all_rom_folders(self) -> list[Path]:
        from_environment = os.environ.get("KUMITE_ROMS", "").split(os.pathsep)
        listed = (_path(text) for text in (*self.rom_folders, *from_environment) if text)
        return list(dict.fromkeys((home.home() / "roms", *listed)))

    def all_core_folders(self) -> list[Path]:
        return [home.home() / "cores", *map(_path, self.core_folders)]

    def chosen_emulator(self, game_id: str) -> str:
        chosen = os.environ.get("KUMITE_EMULATOR", "").lower()
        if chosen and chosen not in EMULATORS:
            raise unknown("KUMITE_EMULATOR", chosen, EMULATORS)
        return chosen or self.emulator.get(game_id, "")


def _path(text: str) -> Path:
    return Path(text).expanduser().absolute()


def settings_path() -> Path:
    return home.home() / "emulators.toml"


def load_settings() -> Settings:
    path = settings_path()
    try:
        return Settings.model_validate(read_table(path) if path.exists() else {})
    except ValidationError as error:
        raise KumiteError(f"{path}: {explained(error, Settings)}") from None


def change_settings(**changes: object) -> None:
    import tomli_w

    settings = Settings.model_validate(load_settings().model_dump() | changes)
    write_whole(settings_path(), tomli_w.dumps(settings.model_dump()).encode())


def write_whole(path: Path, data: bytes) -> None:
    """Another process never sees half of the file."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent, prefix=".") as scratch:
            written = Path(scratch) / path.name
            written.write_bytes(data)
            written.replace(path)
    except OSError as error:
        raise KumiteError(f"Cannot write {path}: {error.strerror}.") from error
