"""A short match that tells whether an agent works. It is not stored."""

import statistics
import time
from collections.abc import Sequence
from dataclasses import dataclass, field

from kumite.agents.catalog import resolve_agent
from kumite.agents.controllers.model import ModelAgent
from kumite.agents.models.behaviour import behaviour_warning
from kumite.agents.models.fit import ModelPart
from kumite.agents.text import printable
from kumite.engine.registry import find_game
from kumite.engine.spec import GameSpec
from kumite.engine.view import Actions, ViewSettings
from kumite.errors import AgentError, UsageError
from kumite.matches.listener import Listener
from kumite.matches.resolve import ResolvedRequest
from kumite.matches.runner import Runner
from kumite.replays.analysis.eye import Decision
from kumite.replays.frames import ConsoleLine, Frame
from kumite.replays.record import Ending, MatchHeader
from kumite.system.progress import UNKNOWN, Progress, no_progress

_FRAMES = 900
_MOST_LINES = 200


@dataclass
class AgentCheckReport:
    agent: str
    game: str
    fits: bool = False  # it loaded, and its spaces are the game's
    problem: str = ""
    version: str = ""
    sees: str = ""
    frames: int = 0
    decisions_ms: list[float] = field(default_factory=list)
    period_ms: float = 0  # from one decision to the next, at the game's real speed
    start_seconds: float = 0
    parts: Sequence[ModelPart] = ()  # of a model: what it takes and gives
    warning: str = ""  # it plays, but like no trained agent
    printed: list[str] = field(default_factory=list)

    @property
    def median_ms(self) -> float | None:
        return statistics.median(self.decisions_ms) if self.decisions_ms else None

    def facts(self) -> list[tuple[str, str]]:
        """Lists the findings as headings and texts, for people to read."""
        parts = [(part.use.capitalize(), printable(_beside(part))) for part in self.parts]
        if not self.fits:
            return [("Result", "It cannot play"), ("Problem", self.problem), *parts]
        facts = [("Result", "It failed" if self.problem else f"It works on {self.game}")]
        facts += [("Problem", self.problem), ("Warning", self.warning)]
        facts += [("Version", self.version), ("Sees", self.sees), *parts]
        if self.median_ms is not None:
            count, slowest = len(self.decisions_ms), max(self.decisions_ms)
            late = sum(taken > self.period_ms for taken in self.decisions_ms)
            times = f"{self.median_ms:.3g} ms as a rule, {slowest:g} ms at most, over {count}"
            pace = f"{late} would come too late" if late else "Quick enough to fight a person"
            facts += [("Decisions", times), ("Real time", pace)]
        facts.append(("Start-up", f"{self.start_seconds:.1f} s"))
        return [(heading, text) for heading, text in facts if text]


class AgentCheck(Listener):
    """Plays the start of a match with one agent, and notes what it finds."""

    wants_frames = True

    def __init__(self, agent: str, game: str = "", progress: Progress = no_progress) -> None:
        agents = [resolve_agent(agent), resolve_agent("random")]
        self._controller = controller = agents[0].controller()
        agents[0] = agents[0]._replace(factory=lambda: controller)
        self._decisions: list[Decision] = []
        if controller.is_person or controller.cpu_level:
            raise UsageError(f"{controller.name} makes no decisions that could be tested.")
        entry = find_game(game or next(iter(controller.games), "dojo"))
        self._findings = AgentCheckReport(controller.name, entry.spec.id)
        self._progress, self._spec = progress, entry.spec
        request = ResolvedRequest(
            (agent, "random"), entry.spec.id, seed=1, max_frames=_FRAMES, entry=entry, agents=agents
        )
        self.runner = Runner(request, [self])

    def run(self) -> AgentCheckReport:
        findings, self._began = self._findings, time.monotonic()
        try:
            record = self.runner.run()
        except (AgentError, UsageError) as error:
            findings.problem = str(error)
            return findings
        finally:
            if isinstance(self._controller, ModelAgent):
                findings.parts = self._controller.parts
        findings.warning = self._warning(self._spec)
        result = record.result
        assert result is not None
        findings.version, findings.frames = record.players[0].version, result.frames
        if not result.ending.fought and result.ending is not Ending.ABORTED:
            findings.problem = result.detail.removeprefix("P1 ")
        return findings

    def on_stage(self, text: str) -> None:
        self._progress(text, UNKNOWN)

    def on_start(self, header: MatchHeader) -> None:
        findings, player = self._findings, header.players[0]
        findings.fits = True
        findings.start_seconds = time.monotonic() - self._began
        if player.view:
            view = ViewSettings.from_json(player.view)
            findings.sees = _described(view)
            findings.period_ms = 1000 * view.period / header.spec.frame_rate

    def on_frame(self, frame: Frame) -> None:
        times, status = self._findings.decisions_ms, frame.seats[0]
        if status.decisions > len(times):
            times.append(status.decision_us / 1000)
        if frame.index % 30 == 0:
            self._progress("Playing", frame.index / _FRAMES)

    def on_decision(self, decision: Decision) -> None:
        if decision.seat == 0:
            self._decisions.append(decision._replace(observation={}))

    def on_line(self, line: ConsoleLine) -> None:
        printed = self._findings.printed
        printed[:] = [*printed[-_MOST_LINES:], line.text]

    def _warning(self, spec: GameSpec) -> str:
        if (settings := self._controller.settings) is None:
            return ""
        actions = [each.action for each in self._decisions if each.action]
        reports = [each.report.probabilities for each in self._decisions if each.report]
        sizes = Actions(spec, settings).sizes
        return behaviour_warning(actions, list(filter(None, reports)), sizes)


def _beside(part: ModelPart) -> str:
    if not part.model:
        return part.name
    arrow = "<-" if part.use == "takes" else "->"
    return f"{part.name}: {part.model} {arrow} {part.game}"


def _described(view: ViewSettings) -> str:
    parts = ["the state"]
    if view.frame_shape is not None:
        height, width, grey = view.resize if view.resize[0] else view.frame_shape
        size = f"{height}x{width}" if height else "full-size"
        parts.append(f"a {size} {'grey' if grey or view.frame_shape[2] else 'colour'} picture")
    if view.sound:
        parts.append("sound")
    return f"{' and '.join(parts).capitalize()}, every {view.period} frames"
