"""Every game that the Games page lists: Dojo, the plug-ins and the ROMs. It knows no Qt."""

from kumite.engine.game import Game
from kumite.engine.registry import GameEntry, games, plugin_problems, variant_files
from kumite.games.emulated import plugin
from kumite.games.emulated.library import GameSummary, RomLibrary, own_game_files
from kumite.games.emulated.listing import GameListing, MapStatus
from kumite.system.plugins import OWN_PACKAGE

BUILT_IN, PLUG_IN, VARIANT = "Built in", "Plug-in", "Variant of Dojo"


def is_emulated(game: GameSummary) -> bool:
    return game.system not in (BUILT_IN, PLUG_IN, VARIANT)


class Inventory:
    """Making one reads files, so do it off the window's thread."""

    def __init__(self, library: RomLibrary) -> None:
        self.library = library
        self._entries = {entry.spec.id: entry for entry in games(without=plugin.games)}
        self.games = [*map(_summary_of, self._entries.values()), *library.summaries()]
        self.own_files = own_game_files()
        self.left_out = library.left_out
        self.problems = [*plugin_problems(), *library.folder_problems]
        self.games += [_faulty_file(*each) for each in library.broken.items()]

    def listing(self, game_id: str) -> GameListing | None:
        """Returns nothing for a game that is not emulated, or whose game file is faulty."""
        if game_id in self._entries or game_id in self.library.broken:
            return None
        return self.library.listing(game_id)

    def open(self, game_id: str) -> Game:
        from kumite.games.emulated.opening import open_listing  # OpenCV is slow to import

        listing = self.listing(game_id)
        return open_listing(listing) if listing else self._entries[game_id].open()


def _summary_of(entry: GameEntry) -> GameSummary:
    spec, is_own = entry.spec, entry.package == OWN_PACKAGE
    origin = "Kumite's own game" if is_own else f"from the package {entry.package}"
    system = BUILT_IN if is_own else PLUG_IN
    if path := variant_files().get(spec.id):
        system, origin = VARIANT, f"made from your file {path}"
    return GameSummary(
        id=spec.id,
        title=spec.title,
        system=system,
        rom="faulty" if entry.problem else "ready",
        map=MapStatus.VERIFIED if spec.rated else MapStatus.UNTRIED,
        emulator="",
        problem=entry.problem,
        where=f"It is {origin}, and needs no ROM. Its rules are version {spec.version}.",
        rom_key=f"{spec.id} {spec.version}",
    )


def _faulty_file(game_id: str, error: Exception) -> GameSummary:
    return GameSummary(
        id=game_id,
        title=game_id,
        system="Game file",
        rom="faulty",
        map=MapStatus.UNMAPPED,
        emulator="",
        problem=str(error),
        where="",
        rom_key="",
    )
