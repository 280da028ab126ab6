"""The games that this install knows. Each comes from an entry point in the group `kumite.games`."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from kumite.engine.game import Game
from kumite.engine.spec import ComboTrial, GameSpec, check_spec
from kumite.errors import ContractError, EngineError, KumiteError, UsageError, unknown
from kumite.system.home import home
from kumite.system.plugins import OWN_PACKAGE, Plugin, PluginError, plugins

if TYPE_CHECKING:
    from kumite.engine.batch import Batch, BatchConfig

GROUP = "kumite.games"
DEFAULT_GAME = "dojo"
_EXTENDS_DOJO = re.compile(rb"(^|\r)[^\w#\n]*extends[^\w\n]+dojo\b", re.IGNORECASE | re.MULTILINE)


@dataclass(frozen=True)
class GameEntry:
    spec: GameSpec
    open: Callable[[], Game]
    problem: str = ""  # why it cannot be played on this machine, with the fix
    batch: "Callable[[BatchConfig], Batch] | None" = None  # steps many matches in one call
    rom_files: Callable[[], list[Path]] = list  # raises `EngineError` if some are missing
    package: str = OWN_PACKAGE
    # Makes later matches start where a game from `open` stands now, or raises `UsageError`.
    save_start: Callable[[Game], object] | None = None
    # Gives the game with other `rounds_to_win` or `round_seconds`, under an id of its own.
    with_rules: "Callable[[Mapping[str, int]], GameEntry] | None" = None
    trials: Callable[[], Sequence[ComboTrial]] = tuple


class DiambraProfile(NamedTuple):
    """What DIAMBRA Arena says of one of its games. Models were trained on these ranges."""

    spec: GameSpec
    twins: tuple[tuple[str, str], ...]  # characters that no team has both of
    outfits: int
    easy_medium_hard: tuple[int, int, int]


class GameSource(ABC):
    """The games of one entry point, where it is too slow to list them all to find one."""

    @abstractmethod
    def ids(self) -> Iterable[str]: ...

    @abstractmethod
    def entry(self, game_id: str, emulator: str) -> GameEntry: ...

    @abstractmethod
    def entries(self) -> Iterable[GameEntry]:
        """Leaves out the games for which `entry` raises an error."""

    def entry_as_played(self, stored: GameSpec) -> GameEntry | None:
        """Returns the game under a replay's rules, if the source keeps those of earlier times."""
        return None

    def game_with_rom(self, rom: str) -> str:
        """Returns the id under which this machine has the ROM of that hash, if it has it."""
        return ""

    def diambra_profile(self, game_id: str) -> DiambraProfile | None:
        return None

    def rom_folders(self) -> list[Path]:
        return []


class _GameList(GameSource):
    def __init__(self, entries: Iterable[GameEntry]) -> None:
        self._entries = list(entries)

    def ids(self) -> list[str]:
        return [entry.spec.id for entry in self._entries]

    def entry(self, game_id: str, emulator: str) -> GameEntry:
        return self._entries[self.ids().index(game_id)]

    def entries(self) -> list[GameEntry]:
        return [self.entry(game_id, "") for game_id in dict.fromkeys(self.ids())]


def _entry_of(game: object, plugin: Plugin) -> GameEntry:
    if isinstance(game, type) and issubclass(game, Game) and hasattr(game, "spec"):
        game = GameEntry(game.spec, game)
    if not isinstance(game, GameEntry):
        raise ContractError(f"{game!r} is not a subclass of kumite.Game with a `spec`.")
    check_spec(game.spec)
    return replace(game, package=plugin.package)


def _source_of(plugin: Plugin) -> GameSource:
    """An entry point gives a `Game` class, a function that lists some, or a `GameSource`."""
    target = plugin.load()
    if isinstance(target, GameSource):
        return target
    try:
        if callable(target) and not isinstance(target, type):
            return _GameList(_entry_of(game, plugin) for game in target())
        entry = _entry_of(target, plugin)
    except Exception as error:  # the function is the plug-in's own code
        raise plugin.error(f"gives no game ({plugin.explain(error)})") from error
    if entry.spec.id != plugin.name:
        raise plugin.error(f"must be named after its game's id, {entry.spec.id!r}")
    return _GameList([entry])


def _sources(problems: list[str]) -> Iterator[tuple[str, GameSource]]:
    """Yields each game's id and source. A plug-in is loaded only when its turn comes."""
    owners: dict[str, Plugin] = {}
    for plugin in plugins(GROUP):
        try:
            source = _source_of(plugin)
        except PluginError as error:
            problems.append(str(error))
            continue
        for game_id in source.ids():
            if owner := owners.get(game_id):
                fault = f"claims the id {game_id!r}, which {owner.name!r} of {owner.package} has"
                problems.append(str(plugin.error(fault)))
            else:
                owners[game_id] = plugin
                yield game_id, source


def _source_for(game_id: str) -> GameSource | None:
    return next((source for known, source in _sources([]) if known == game_id), None)


def user_games_folder() -> Path:
    return home() / "games"


def variant_files() -> dict[str, Path]:
    """The user's files that extend Dojo, by id. They are not parsed, so faulty ones count too."""
    found = {}
    for path in sorted(user_games_folder().glob("[!.]*.[tT][oO][mM][lL]")):
        with suppress(OSError), path.open("rb") as file:
            if _EXTENDS_DOJO.search(file.read(2**20).replace(b"\0", b"")):  # UTF-16 has zeros
                game_id = path.stem.lower()
                found[path.name.lower() if game_id == DEFAULT_GAME else game_id] = path
    return found


def game_ids() -> list[str]:
    return [game_id for game_id, _ in _sources([])]


def plugin_problems() -> list[str]:
    """Describes each plug-in that fails to load, or that claims another's id."""
    problems: list[str] = []
    list(_sources(problems))
    return problems


def games(without: GameSource | None = None) -> list[GameEntry]:
    """Lists the playable ones first. A faulty game is left out, and `find_game` says why."""
    owners = dict(_sources([]))
    entries = (
        entry
        for source in dict.fromkeys(owners.values())
        for entry in (() if source is without else source.entries())
        if owners.get(entry.spec.id, source) is source  # listing may find a new game
    )
    return sorted(entries, key=lambda entry: bool(entry.problem))


def find_game(game_id: str, emulator: str = "") -> GameEntry:
    """`emulator` overrides the user's choice for a game that more than one can run."""
    folded = str(game_id).casefold()
    if source := _source_for(folded):
        return source.entry(folded, emulator)
    listed = [entry.spec.id for entry in games()]
    if folded in listed and (source := _source_for(folded)):  # its ROM is new
        return source.entry(folded, emulator)
    error = unknown("game", game_id, listed)
    raise UsageError(" ".join([str(error), *plugin_problems()]))


def playable_game(game_id: str, emulator: str = "") -> GameEntry:
    entry = find_game(game_id, emulator)
    if entry.problem:
        raise EngineError(entry.problem)
    return entry


def open_game(game_id: str, emulator: str = "") -> Game:
    """Returns a new instance, ready for `reset`. Dojo compiles on its first run on a machine."""
    return playable_game(game_id, emulator).open()


def diambra_profile(game_id: str) -> DiambraProfile | None:
    source = _source_for(game_id)
    return source.diambra_profile(game_id) if source else None


def rom_folders() -> list[Path]:
    sources = dict.fromkeys(source for _, source in _sources([]))
    return [folder for source in sources for folder in source.rom_folders()]


def _ids_here(game_id: str, rom: str) -> Iterator[str]:
    """A ROM with no game file may have had another id on the machine that made a replay."""
    yield game_id
    for source in dict.fromkeys(source for _, source in _sources([])):
        if other := source.game_with_rom(rom):
            yield other


def reopen_game(stored: GameSpec) -> Game:
    """Opens the game that made a replay, on the same ROM and emulator, or says what it needs.

    It has the replay's rules even if its game file has changed since.

    The emulator's version may differ, so that replays outlive an update. The game's
    `spec.emulation` then differs too, and it refuses the old snapshots: play the pads from `reset`.
    """
    made_on = stored.emulation
    if made_on is None:
        source = _source_for(stored.variant.base if stored.variant else stored.id)
        as_played = source.entry_as_played(stored) if source else None
        return as_played.open() if as_played else open_game(stored.id)
    needs = f"This replay needs {stored.title} (ROM {made_on.rom[:12]}) on {made_on.version}."
    for source in dict.fromkeys(source for _, source in _sources([])):
        if (entry := source.entry_as_played(stored)) and not entry.problem:
            return entry.open()
    problems = []
    for game_id in _ids_here(stored.id, made_on.rom):
        try:
            game = open_game(game_id, made_on.emulator)
        except KumiteError as error:
            problems.append(str(error))
            continue
        if game.spec.emulation and game.spec.emulation.rom == made_on.rom:
            return game
        game.close()
        problems.append("The ROM in your folders is another revision.")
    raise EngineError(f"{needs} {problems[0]}")
