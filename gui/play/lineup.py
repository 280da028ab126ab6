"""The match that the user is setting up. Choices that a game cannot take are never offered."""

from pathlib import Path
from typing import NamedTuple

from kumite.agents.catalog import offers
from kumite.agents.library.library import LibraryEntry
from kumite.agents.spec import HUMAN, AgentSpec
from kumite.engine.registry import GameEntry
from kumite.engine.remote.diambra import STOCK_IDS
from kumite.engine.remote.launchers.choices import DIAMBRA, DOCKER, IN_PROCESS, PROCESS, TITLES
from kumite.engine.spec import Character, GameSpec, Mode, Option
from kumite.gui.context import first_games
from kumite.gui.settings_file import SeatChoice, Settings
from kumite.matches.request import MatchRequest, fresh_seed

CONTINUES = (0, 1, 3, 9)
PRACTICE_OPTION = "dummy"  # the game's option that means something in practice alone
_MOST_SCRIPTS = 8
_CPU_AGENTS = ("cpu:3", "cpu:1")
_USUAL_AGENTS = (("brawler", "random"), ("sentinel", *_CPU_AGENTS, "random"))


class AgentOption(NamedTuple):
    spec: str
    title: str
    about: str


class Lineup:
    """The game, the versus seats and the scripts are kept in the settings."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self.entries = {entry.spec.id: entry for entry in first_games()}
        self.listed = False
        self.library: list[LibraryEntry] | None = None  # until it has been read
        self._mode = Mode.VERSUS
        self.options: dict[str, int] = {}
        self.continues = 3
        self._solo_agents = [HUMAN, ""]  # of the modes that are played against the CPU

    @property
    def mode(self) -> Mode:
        return self._mode if self._mode in self.spec.modes else Mode.VERSUS

    @property
    def is_settled(self) -> bool:
        """Until the games are listed, Dojo may stand in the chosen one's place."""
        return self.listed or self._settings.game in ("", self.spec.id)

    @property
    def entry(self) -> GameEntry:
        return self.entries.get(self._settings.game) or next(iter(self.entries.values()))

    @property
    def spec(self) -> GameSpec:
        return self.entry.spec

    @property
    def problem(self) -> str:
        """Why the game cannot run here. Other engines have their own emulators, and report that."""
        return self.entry.problem if self.engine in (IN_PROCESS, PROCESS) else ""

    def take_games(self, entries: list[GameEntry]) -> None:
        self.entries, self.listed = {entry.spec.id: entry for entry in entries}, True

    def offered_games(self) -> list[GameEntry]:
        """Leaves out what cannot be played, unless it is chosen or another engine may run it."""
        if self.engine not in (IN_PROCESS, PROCESS):
            return list(self.entries.values())
        kept = {self.spec.id, *STOCK_IDS}
        return [e for e in self.entries.values() if not e.problem or e.spec.id in kept]

    def engines(self) -> dict[str, str]:
        """Returns the titles of the engines that can run this game."""
        kinds = [IN_PROCESS, PROCESS, DOCKER]
        if self.spec.id in STOCK_IDS:
            kinds.append(DIAMBRA)
        return {kind: TITLES.get(kind, kind) for kind in (*kinds, *self._settings.engines)}

    @property
    def engine(self) -> str:
        return self._settings.engine if self._settings.engine in self.engines() else IN_PROCESS

    def choose_engine(self, engine: str) -> None:
        self._settings.engine = engine

    @property
    def seats(self) -> tuple[SeatChoice, SeatChoice]:
        return self._settings.seats

    def takes_any_agent(self, seat: int) -> bool:
        return self.mode is Mode.VERSUS or seat == 0

    def agents(self, seat: int) -> list[AgentOption]:
        offered = offers(self.spec, seat, self.library or ())
        found = [AgentOption(o.spec, o.spec, o.description) for o in offered]
        found += [AgentOption(path, Path(path).name, path) for path in self._settings.scripts]
        kept = self.seats[seat].agent
        if self.library is None and kept and kept not in (option.spec for option in found):
            found.append(AgentOption(kept, kept, ""))  # or a quick start would seat another
        if self.mode is Mode.VERSUS:
            return found
        wants_cpu = not self.takes_any_agent(seat)
        return [option for option in found if AgentSpec.parse(option.spec).is_cpu == wants_cpu]

    def agent(self, seat: int) -> str:
        """Returns the seat's chosen agent if it is on offer, or else a default one."""
        chosen = self.seats[seat].agent if self.mode is Mode.VERSUS else self._solo_agents[seat]
        specs = [option.spec for option in self.agents(seat)]
        usual: tuple[str, ...] = _USUAL_AGENTS[seat]
        if seat == 1 and self.spec.switches and not self.spec.has("wins"):
            usual = (*_CPU_AGENTS, "idle")  # a second pad would only disturb a game for one
        return next((spec for spec in (chosen, *usual) if spec in specs), specs[0])

    def roster(self, seat: int) -> list[Character]:
        if self.mode is Mode.ARCADE and seat == 1:
            return []  # the ladder picks the opponents
        return [character for character in self.spec.characters if character.selectable]

    def choice(self, seat: int) -> SeatChoice:
        """Returns the seat as it will be played, without what this game cannot take."""
        stored, roster = self.seats[seat], self.roster(seat)
        name = stored.character
        if name is None and roster:
            name = roster[seat % len(roster)].name
        outfits = {character.name: character.outfits for character in roster}
        if name not in outfits:
            return SeatChoice(agent=self.agent(seat), character="")
        outfit = stored.outfit if stored.outfit in range(outfits[name]) else None
        return SeatChoice(agent=self.agent(seat), character=name, outfit=outfit)

    def offered_options(self) -> list[Option]:
        return [
            option
            for option in self.spec.options
            if not option.per_seat
            and (option.name != PRACTICE_OPTION or self.mode is Mode.PRACTICE)
        ]

    def choose_game(self, game_id: str) -> None:
        self._settings.game, self.options = game_id, {}

    def choose_to_play(self, game_id: str) -> None:
        """Seats the user in P1, against the game's usual opponent."""
        self.choose_game(game_id)
        self._mode = Mode.VERSUS
        self.seats[0].agent, self.seats[1].agent = HUMAN, ""

    def choose_mode(self, mode: Mode) -> None:
        self._mode = mode

    def choose_agent(self, seat: int, agent: str) -> None:
        if self.mode is Mode.VERSUS:
            self.seats[seat].agent = agent
        else:
            self._solo_agents[seat] = agent

    def choose_script(self, seat: int, path: Path) -> None:
        script = str(path.absolute())
        self._settings.scripts = [*dict.fromkeys([script, *self._settings.scripts])][:_MOST_SCRIPTS]
        self.choose_agent(seat if self.takes_any_agent(seat) else 0, script)

    def choose_character(self, seat: int, name: str) -> None:
        self.seats[seat].character, self.seats[seat].outfit = name, None

    def choose_outfit(self, seat: int, outfit: int) -> None:
        self.seats[seat].outfit = outfit

    def swap(self) -> None:
        self._settings.seats = (self.choice(1), self.choice(0))

    def request(self, seed: int | None = None) -> MatchRequest:
        (first, first_outfit), (second, second_outfit) = self._fighter(0), self._fighter(1)
        offered = {option.name for option in self.offered_options()}
        return MatchRequest(
            (self.agent(0), self.agent(1)),
            self.spec.id,
            fresh_seed() if seed is None else seed,
            characters=(first, second),
            outfits=(first_outfit, second_outfit),
            engine=self.engine,
            mode=self.mode,
            continues=-self.continues if self.mode is Mode.ARCADE else 0,
            options={name: value for name, value in self.options.items() if name in offered},
        )

    def _fighter(self, seat: int) -> tuple[tuple[str, ...], int | None]:
        choice = self.choice(seat)
        return (choice.character,) if choice.character else (), choice.outfit
