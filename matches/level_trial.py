"""Plays a bot against every CPU level, and compares two of its edits on the same seeds."""

import hashlib
import math
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from pydantic import BaseModel, TypeAdapter, ValidationError

from kumite.agents.catalog import ResolvedAgent, resolve_agent
from kumite.agents.controller import Controller
from kumite.agents.controllers.script import ScriptAgent
from kumite.agents.controllers.shared_script import ScriptCopy, SharedScript
from kumite.engine.cpu import cpu_name
from kumite.errors import AgentError, EngineError, UsageError
from kumite.matches.request import DECISION_TIMEOUT, MatchRequest
from kumite.matches.resolve import ResolvedRequest, resolve
from kumite.matches.runner import Runner
from kumite.replays.statistics.results import Z_95, wilson_interval
from kumite.system.files import write_whole
from kumite.system.home import home
from kumite.system.progress import Progress

MATCHES_A_LEVEL = 16
_FIRST_SEED = 2_000_000_000  # above those that are drawn for single matches


class LevelTrial(BaseModel, frozen=True):
    """What one version of a bot won. Every trial of a game plays the same seeds, in this order."""

    version: str
    won: dict[int, tuple[bool, ...]]  # by level

    @property
    def results(self) -> list[bool]:
        return [won for level in self.won.values() for won in level]

    @property
    def win_rate(self) -> float:
        return sum(self.results) / len(self.results)

    @property
    def interval(self) -> tuple[float, float]:
        return wilson_interval(sum(self.results), len(self.results))


class Comparison(NamedTuple):
    """The change in the win rate, with its 95% interval."""

    change: float
    low: float
    high: float

    @property
    def sign(self) -> int:
        """Is 0 while chance alone could explain the change."""
        return (self.low > 0) - (self.high < 0)


class BotFailed(AgentError):
    """The bot forfeited, and `request` plays that match again."""

    def __init__(self, message: str, request: MatchRequest) -> None:
        super().__init__(message)
        self.request = request


def compare(new: LevelTrial, old: LevelTrial) -> Comparison:
    """Gives Agresti and Min's interval for matched pairs, which also holds if few pairs differ."""
    pairs = list(zip(new.results, old.results, strict=True))
    gained, lost = pairs.count((True, False)), pairs.count((False, True))
    count = len(pairs) + 2
    spread = math.sqrt(gained + lost + 1 - (gained - lost) ** 2 / count)
    margin = (Z_95 * spread + 0.5) / count  # the half corrects for whole counts
    centre = (gained - lost) / count
    return Comparison(
        (gained - lost) / len(pairs), max(centre - margin, -1), min(centre + margin, 1)
    )


def run_trial(
    agent: str,
    game_id: str,
    progress: Progress,
    on_match: Callable[[int, bool], object] = lambda level, won: None,
    matches_a_level: int = MATCHES_A_LEVEL,
) -> LevelTrial:
    """No match is stored. A forfeit is a fault to mend, and so raises `BotFailed`."""
    base = resolve(MatchRequest((agent, agent), game_id))
    spec = base.entry.spec
    if not spec.cpu_levels:
        raise UsageError(f"{spec.title} has no CPU levels to play against.")
    won: dict[int, tuple[bool, ...]] = dict.fromkeys(spec.cpu_levels, ())
    versions = set()
    with ExitStack() as cleanup:
        game = cleanup.enter_context(base.open_game(lambda stage: None))
        schedule = list(_schedule(base, _in_one_process(base.agents[0], cleanup), matches_a_level))
        for done, (level, seat, request) in enumerate(schedule):
            progress(f"Fighting level {level}", done / len(schedule))
            record = Runner(request, game=game).run()
            result = record.result
            assert result is not None
            if not result.ending.counts:
                raise EngineError(f"A match against level {level} failed: {result.detail}")
            if not result.ending.fought:
                again = MatchRequest(request.players, game_id, request.seed)
                raise BotFailed(result.detail, again)
            versions.add(record.players[seat].version)
            if len(versions) > 1:
                raise UsageError("The bot's files changed during the test. Test it again.")
            won[level] += (result.winner == seat,)
            on_match(level, result.winner == seat)
    return LevelTrial(version=versions.pop(), won=won)


def _schedule(
    base: ResolvedRequest, bot: ResolvedAgent, matches_a_level: int
) -> Iterator[tuple[int, int, ResolvedRequest]]:
    """Gives each match's level and the bot's seat. No seed comes twice, so they are independent."""
    spec = base.entry.spec
    for level in spec.cpu_levels:
        players, agents = (base.players[0], cpu_name(level)), [bot, resolve_agent(cpu_name(level))]
        for number in range(matches_a_level):
            seed = _FIRST_SEED + level * matches_a_level + number
            request = replace(base, players=players, agents=agents, seed=seed)
            seat = 1 - spec.cpu_seats[number % len(spec.cpu_seats)]
            yield level, seat, request.reversed() if seat else request


def _in_one_process(agent: ResolvedAgent, cleanup: ExitStack) -> ResolvedAgent:
    """Starting a script's process takes longer than a match, so each match gets a copy in one."""
    shared: SharedScript | None = None

    def controller() -> Controller:
        nonlocal shared
        if type(fresh := agent.factory()) is not ScriptAgent:
            return fresh
        if shared is None or not shared.has_room(DECISION_TIMEOUT):
            if shared is not None:
                shared.close()
            shared = cleanup.enter_context(closing(SharedScript(fresh.source)))
        return ScriptCopy(shared)

    return agent._replace(factory=controller)


class TrialHistory:
    """The trials of an agent's last two versions, under one game's rules."""

    _TRIALS = TypeAdapter(list[LevelTrial])

    def __init__(self, agent: str, game_id: str, rules_version: str) -> None:
        name = hashlib.sha256(ascii((agent, game_id, rules_version)).encode()).hexdigest()[:24]
        self._path: Path = home() / "level-trials" / f"{name}.json"

    def read(self) -> list[LevelTrial]:
        """Lists the newest first. A damaged file counts as none, since a trial can be run again."""
        with suppress(OSError, ValidationError):
            return self._TRIALS.validate_json(self._path.read_bytes())
        return []

    def add(self, trial: LevelTrial) -> list[LevelTrial]:
        earlier = [
            each
            for each in self.read()
            if each.version != trial.version and len(each.results) == len(trial.results)
        ]
        kept = [trial, *earlier[:1]]
        write_whole(self._path, self._TRIALS.dump_json(kept), make_folder=True)
        return kept
