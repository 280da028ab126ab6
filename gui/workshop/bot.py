"""Finds the bot that the workshop opens. It reads files, so it runs in a task."""

from typing import NamedTuple

from kumite.agents.catalog import find_source, offers
from kumite.agents.files.source import AgentSource
from kumite.agents.spec import HUMAN
from kumite.engine.cpu import cpu_name
from kumite.engine.registry import find_game, games
from kumite.engine.spec import GameSpec
from kumite.errors import UsageError
from kumite.gui.workshop.script_file import ScriptFile
from kumite.matches.request import MatchRequest


class Bot(NamedTuple):
    source: AgentSource
    file: ScriptFile
    game: GameSpec
    games: dict[str, str]  # the title of each that it can play, by id
    seat: int
    opponents: list[str]

    @property
    def identity(self) -> tuple[object, ...]:
        return self.source.spec, self.file.path, self.game.id, self.game.version

    def first_fight(self) -> MatchRequest:
        opponent = cpu_name(min(self.game.cpu_levels)) if self.game.cpu_levels else "random"
        players = (opponent, self.source.spec) if self.seat else (self.source.spec, opponent)
        return MatchRequest(players, self.game.id, rated=False)


def find_bot(agent: str, game_id: str) -> Bot:
    """It plays the game that is asked for if it can, and else the first that it can."""
    source = find_source(agent)
    if not source.manifest.script:
        raise UsageError(f"{source.name} is not a Python script, so it has no code to edit.")
    specs = (entry.spec for entry in games() if not entry.problem)
    playable = {spec.id: spec for spec in specs if source.plays(spec)}
    game = playable.get(game_id) or find_game((*playable, *source.manifest.games)[0]).spec
    titles = {spec.id: spec.title for spec in playable.values()}
    seat = int(game.cpu_seats == (0,))
    opponents = [each.spec for each in offers(game, 1 - seat) if each.spec != HUMAN]
    return Bot(source, ScriptFile(source.file), game, titles, seat, opponents)
