"""Games whose maps are hidden, and a person who plays one and marks what the screen shows."""

import shutil

from kumite.games.emulated.gamefiles import catalog, retro_folders
from kumite.games.emulated.library import find_listing
from kumite.system.home import home
from support import require
from support.arcade import install_brawl
from support.boxing import boxing_rom


def install_cartridge(name):
    """Puts one of ale-py's cartridges in the test's home."""
    (home() / "roms").mkdir(parents=True, exist_ok=True)
    shutil.copy(boxing_rom().with_name(f"{name}.bin"), home() / "roms")
    require(not find_listing(name).problem, "an Atari 2600 emulator")


def install_unmapped_cartridge(monkeypatch, name):
    """Neither Kumite's game file nor stable-retro's folder says anything of its RAM."""
    monkeypatch.setattr(catalog, "SHIPPED", home() / "no games")
    monkeypatch.setattr(retro_folders, "installed_folders", list)
    install_cartridge(name)
    assert not find_listing(name).file.score


def install_unmapped_brawl(monkeypatch, snapshots=True):
    """Leaves what MAME's list would say of the board: its screen, its buttons and its chips."""
    text = (
        'title = "Brawl"\nbuttons = ["Punch"]\nstart = { versus = [] }\n'
        "screen = { width = 224, height = 256, frame_rate = 60, aspect = 0.75 }\n"
        f"mame = {{ buttons = [1], snapshots = {str(snapshots).lower()} }}\n"
    )
    return install_brawl(monkeypatch, lambda _: text)


def chosen(mapper):
    """Returns the addresses of each field that is proposed."""
    return {
        each.field: [mapper.session.address(offset) for offset in each.offsets]
        for each in mapper.proposal.chosen.values()
    }
