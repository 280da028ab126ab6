"""The match that the user is setting up. Choices that a game cannot take are never offered."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from kumite.agents.catalog import AgentOffer, offers
from kumite.agents.library.library import LibraryEntry
from kumite.agents.spec import HUMAN, AgentSpec
from kumite.engine.registry import GameEntry
from kumite.engine.remote.diambra import STOCK_IDS
from kumite.engine.remote.launchers.choices import DIAMBRA, DOCKER, IN_PROCESS, PROCESS, TITLES
from kumite.engine.spec import Character, GameSpec, Mode, Option
from kumite.errors import UsageError
from kumite.gui.context import first_games
from kumite.gui.looks import agent_title, look_of
from kumite.gui.settings_file import SeatChoice, Settings
from kumite.matches.request import MatchRequest, fresh_seed
from kumite.matches.rivals import PersonalRecord, next_rival, rival_ladder
from kumite.matches.specials import has_one_button_specials
from kumite.replays.record import MatchHeader

CONTINUES = (0, 1, 3, 9)
PRACTICE_OPTION = "dummy"  # the game's option that the practice panel takes the place of
_MOST_SCRIPTS = 8
_CPU_AGENTS = ("cpu:3", "cpu:1")
_USUAL_AGENTS = (("brawler", "random"), ("sentinel", *_CPU_AGENTS, "random"))


class AgentOption(NamedTuple):
    spec: str
    title: str
    about: str
    delay: int = 0
    characters: tuple[str, ...] = ()


def with_profile(request: MatchRequest, settings: Settings, spec: GameSpec | None) -> MatchRequest:
    """Gives the first person the profile's name and controls. A second one is a guest."""
    first, second = (AgentSpec.parse(player).is_person for player in request.players)
    if not (first or second):
        return request
    name = settings.player_name
    one_button = settings.one_button_specials and spec and has_one_button_specials(spec)
    people = (name, "Guest" if name and first and second else name)
    return replace(request, people=people, one_button_specials=bool(one_button))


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
        self.rules: dict[str, int] = {}
        self.delay = 0
        self.seed: int | None = None
        self.records: dict[str, PersonalRecord] = {}  # the player's, in this game
        self._solo_agents = [HUMAN, ""]  # of arcade and practice
        self._guests: list[str] = []  # agents with no name, from a match that came from elsewhere
        self._rival = ""  # where another than the next one was chosen
        self._offered: dict[int, tuple[GameSpec, list[LibraryEntry] | None, list[AgentOffer]]] = {}
        self._ladder: tuple[GameSpec, list[AgentOffer]] | None = None

    @property
    def mode(self) -> Mode:
        return self._mode if self._mode in self.spec.modes else Mode.VERSUS

    @property
    def ladder(self) -> list[AgentOffer]:
        if self._ladder is None or self._ladder[0] is not self.spec:
            self._ladder = self.spec, rival_ladder(self.spec)
        return self._ladder[1]

    @property
    def has_rivals(self) -> bool:
        return len(self.ladder) > 1

    @property
    def climbs_rivals(self) -> bool:
        return self._settings.climbs_rivals and self.has_rivals

    @property
    def next_rival(self) -> str:
        return next_rival(self.ladder, self.records)

    def record(self, agent: str) -> PersonalRecord:
        name = Path(agent).stem if Path(agent).is_absolute() else agent
        return self.records.get(name, PersonalRecord())

    def take_records(self, records: dict[str, PersonalRecord]) -> None:
        """A new win moves the choice on to the next rival."""
        if (
            not self.record(self._rival).has_beaten
            and records.get(self._rival, PersonalRecord()).has_beaten
        ):
            self._rival = ""
        self.records = records

    def rival_look(self, agent: str) -> tuple[Character | None, int]:
        """A rival keeps one character and outfit: its card's, or those of its rung."""
        roster = [character for character in self.spec.characters if character.selectable]
        if not roster:
            return None, 0
        own = {each.spec: self._first_known(each.characters) for each in self.ladder}
        look = None if AgentSpec.parse(agent).is_cpu else look_of(self.spec, agent, own[agent])
        if look and look[0].selectable:
            return look
        if own[agent]:
            character = self.spec.characters[self.spec.character_index(own[agent])]
            return character, character.outfits - 1
        place = [name for name in own if not own[name]].index(agent) + 1  # P1 starts as the first
        character = roster[place % len(roster)]
        return character, place // len(roster) % character.outfits

    @property
    def takes_rules(self) -> bool:
        can_change = self.entry.with_rules is not None and self.engine == IN_PROCESS
        return can_change and self.mode is not Mode.PRACTICE and not self.climbs_rivals

    @property
    def takes_delay(self) -> bool:
        seated = (AgentSpec.parse(self.agent(seat)) for seat in (0, 1))
        has_agent = any(not (agent.is_cpu or agent.is_person) for agent in seated)
        return has_agent and not self.climbs_rivals

    def played_rules(self) -> dict[str, int]:
        return dict(self.rules) if self.takes_rules else {}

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
        return not self.climbs_rivals and (self.mode is not Mode.ARCADE or seat == 0)

    def agents(self, seat: int) -> list[AgentOption]:
        """A person is offered first the agents that have a person's reactions."""
        found = [AgentOption(o.spec, self._title(o.spec), *o[1:]) for o in self._offers(seat)]
        if self.climbs_rivals:
            kept_specs = [rival.spec for rival in self.ladder] if seat else [HUMAN]
            return [option for option in found if option.spec in kept_specs]
        named = {option.spec for option in found}
        for spec in dict.fromkeys((*self._guests, *self._settings.scripts)):
            if spec not in named:
                found.append(AgentOption(spec, agent_title(spec), spec))
        faces_person = self._chosen(1 - seat) == HUMAN
        found.sort(key=lambda o: (o.spec != HUMAN or faces_person, not (faces_person and o.delay)))
        kept = self.seats[seat].agent
        if self.library is None and kept and kept not in (option.spec for option in found):
            found.append(AgentOption(kept, kept, ""))  # or a quick start would seat another
        if self.mode is Mode.VERSUS:
            return found
        if self.mode is Mode.PRACTICE and seat == 1:
            return [option for option in found if option.spec != HUMAN]
        wants_cpu = not self.takes_any_agent(seat)
        return [option for option in found if AgentSpec.parse(option.spec).is_cpu == wants_cpu]

    def agent(self, seat: int) -> str:
        """Returns the seat's chosen agent if it is on offer, or else a default one."""
        if self.climbs_rivals:
            return (self._rival or self.next_rival or self.ladder[-1].spec) if seat else HUMAN
        chosen, options = self._chosen(seat), self.agents(seat)
        specs = [option.spec for option in options]
        usual: tuple[str, ...] = _USUAL_AGENTS[seat]
        if self.mode is Mode.PRACTICE and seat == 1:
            usual = _CPU_AGENTS
        elif self._chosen(1 - seat) == HUMAN:
            delayed, wanted = [o for o in options if o.delay], self.seats[seat].character
            delayed.sort(key=lambda option: self._first_known(option.characters) != wanted)
            usual = (*(option.spec for option in delayed), *usual)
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
        if self.climbs_rivals and seat == 1:
            character, look = self.rival_look(self.agent(1))
            own = character.name if character else ""
            return SeatChoice(agent=self.agent(1), character=own, outfit=look if own else None)
        name = stored.character
        if name is None:
            name = self._own_character(seat, self.agent(seat)) or None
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
            if not option.per_seat and option.name != PRACTICE_OPTION
        ]

    def choose_game(self, game_id: str) -> None:
        if game_id != self.spec.id:
            self.records, self.rules, self._guests, self._rival = {}, {}, [], ""
        self._settings.game, self.options = game_id, {}

    def choose_to_play(self, game_id: str) -> None:
        """Seats the user in P1, against the game's usual opponent."""
        self.choose_game(game_id)
        self.choose_mode(Mode.VERSUS)
        self.seats[0].agent, self.seats[1].agent = HUMAN, ""

    def leaves_a_choice(self, request: MatchRequest) -> bool:
        """Tells whether a person in this match has yet to choose a character."""
        seats = zip(request.players, request.characters, strict=True)
        is_open = any(AgentSpec.parse(agent).is_person and not chosen for agent, chosen in seats)
        entry = self.entries.get(request.game)
        has_roster = entry is None or bool(entry.spec.character_names)
        return is_open and has_roster and request.branch is None

    def choose_match(self, request: MatchRequest, played: MatchHeader | None = None) -> None:
        """Takes on a match that was set up elsewhere, with its characters as they were `played`."""
        self.choose_game(request.game)
        self.choose_mode(Mode(request.mode))
        self._guests = [text for text in request.players if not AgentSpec.parse(text).is_cpu]
        for seat, agent in enumerate(request.players):
            self.choose_agent(seat, agent)
            wanted = (played.players[seat].character,) if played else request.characters[seat]
            if name := self._first_known(wanted):
                self.choose_character(seat, name)

    def choose_mode(self, mode: Mode) -> None:
        self._mode, self._settings.climbs_rivals = mode, False

    def choose_rivals(self) -> None:
        self._mode, self._settings.climbs_rivals, self._rival = Mode.VERSUS, True, ""

    def choose_rule(self, name: str, value: int) -> None:
        """With 0, the game's own holds."""
        self.rules = {key: each for key, each in (self.rules | {name: value}).items() if each}

    def choose_agent(self, seat: int, agent: str) -> None:
        """An agent that was made for one character brings it along."""
        if self.climbs_rivals:
            self._rival = agent if seat else self._rival
            return
        if self.mode is Mode.VERSUS:
            self.seats[seat].agent = agent
        else:
            self._solo_agents[seat] = agent
        if name := self._own_character(seat, agent):
            self.choose_character(seat, name)

    def choose_script(self, seat: int, path: Path) -> None:
        script, self._settings.climbs_rivals = str(path.absolute()), False
        self._settings.scripts = [*dict.fromkeys([script, *self._settings.scripts])][:_MOST_SCRIPTS]
        self.choose_agent(seat if self.takes_any_agent(seat) else 0, script)

    def choose_character(self, seat: int, name: str) -> None:
        self.seats[seat].character, self.seats[seat].outfit = name, None

    def choose_outfit(self, seat: int, outfit: int) -> None:
        self.seats[seat].outfit = outfit

    def swap(self) -> None:
        self._settings.seats = (self.choice(1), self.choice(0))

    def request(self) -> MatchRequest:
        (first, first_outfit), (second, second_outfit) = self._fighter(0), self._fighter(1)
        offered = {option.name for option in self.offered_options()}
        request = MatchRequest(
            (self.agent(0), self.agent(1)),
            self.spec.id,
            fresh_seed() if self.seed is None else self.seed,
            characters=(first, second),
            outfits=(first_outfit, second_outfit),
            engine=self.engine,
            mode=self.mode,
            continues=-self.continues if self.mode is Mode.ARCADE else 0,
            options={name: value for name, value in self.options.items() if name in offered},
            rules=self.played_rules(),
            delay=self.delay if self.takes_delay else 0,
        )
        return with_profile(request, self._settings, self.spec)

    def _offers(self, seat: int) -> list[AgentOffer]:
        """Listing them reads files, and one refresh of the lobby asks many times."""
        spec, library, offered = self._offered.get(seat, (None, None, []))
        if spec is not self.spec or library is not self.library:
            offered = offers(self.spec, seat, self.library or ())
            self._offered[seat] = self.spec, self.library, offered
        return offered

    def _chosen(self, seat: int) -> str:
        return self.seats[seat].agent if self.mode is Mode.VERSUS else self._solo_agents[seat]

    def _title(self, agent: str) -> str:
        name = self._settings.player_name
        return f"{name} (you)" if name and agent == HUMAN else agent_title(agent)

    def _own_character(self, seat: int, agent: str) -> str:
        options = (option for option in self.agents(seat) if option.spec == agent)
        return next((self._first_known(option.characters) for option in options), "")

    def _first_known(self, names: tuple[str, ...]) -> str:
        for name in names:
            with suppress(UsageError):
                return self.spec.characters[self.spec.character_index(name)].name
        return ""

    def _fighter(self, seat: int) -> tuple[tuple[str, ...], int | None]:
        choice = self.choice(seat)
        return (choice.character,) if choice.character else (), choice.outfit
