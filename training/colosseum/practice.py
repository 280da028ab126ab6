"""Puts a model's code in the sandbox, plays it, and says how that went."""

import re
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from kumite.agents.files.folders import SOURCES
from kumite.agents.sandbox.wrapping import check_sandbox, wrap_sources
from kumite.agents.spec import AgentSpec
from kumite.errors import AgentError, EngineError
from kumite.matches.listener import Listener
from kumite.matches.request import MatchRequest
from kumite.matches.runner import Runner
from kumite.replays.analysis.report import report_of, side_by_side
from kumite.replays.frames import ConsoleLine
from kumite.replays.record import Ending
from kumite.replays.replay import Replay
from kumite.replays.store import Store
from kumite.resources import RESOURCES
from kumite.system.scratch import scratch_folder
from kumite.training.colosseum.file import Contest

WRITTEN = "written.txt"
_STANDS_STILL = 'def act(observation):\n    return "none", "none"\n'
_MOST_LINES, _LONGEST_LINE, _MOST_MOVES = 20, 600, 6


class PracticeResult(NamedTuple):
    score: tuple[float, int] | None  # points, then the lead in health or score; None if it failed
    summary: str
    report: str  # for the model


def enclosed(code: str, folder: Path, name: str, contest: Contest) -> Path:
    """Makes `folder` an agent that only the sandbox can play."""
    (folder / SOURCES).mkdir(parents=True)
    shutil.copyfile(RESOURCES / "colosseum" / "agent.py", folder / SOURCES / "agent.py")
    (folder / SOURCES / WRITTEN).write_text(code, encoding="utf-8", newline="\n")
    about = f"Written by a language model for {contest.rules.name}"
    wrap_sources(folder, {"name": name, "description": about, "games": [contest.spec.id]})
    return folder


def play_test_match(contest: Contest) -> None:
    """Plays a moment with code that is known to work, so that no call is spent in vain."""
    check_sandbox()
    with scratch_folder() as scratch:
        agent = enclosed(_STANDS_STILL, scratch / "agent", "A test agent", contest)
        request = MatchRequest((str(agent), contest.opponent), contest.spec.id, max_frames=300)
        if _seats(contest) == [1]:
            request = MatchRequest(request.players[::-1], request.game, max_frames=300)
        result = Runner(request).run().result
    assert result is not None
    if not result.ending.fought and result.ending is not Ending.ABORTED:
        raise EngineError(f"A test match in the sandbox failed: {result.detail}")


def practise(agent: Path, contest: Contest) -> PracticeResult:
    """Plays two matches, from both seats if it can. Every draft gets the same seeds."""
    points, lead, words, reports = 0.0, 0, [], []
    with scratch_folder() as scratch, Store(scratch / "practice.db", durable=False) as store:
        for number, seat in enumerate((_seats(contest) * 2)[:2]):
            players = (contest.opponent, str(agent)) if seat else (str(agent), contest.opponent)
            printed = _Printed(seat)
            request = MatchRequest(players, contest.spec.id, contest.rules.seed ^ number)
            runner = Runner(request, [printed], store)
            try:
                record = runner.run()
            except AgentError as error:
                if runner.failed_seat != seat:
                    raise
                return _failed(str(error), printed)
            result = record.result
            assert result is not None and record.id is not None
            if not result.ending.counts:
                raise EngineError(result.detail or record.summary)
            if not result.ending.fought and result.winner != seat:
                return _failed(result.detail.removeprefix(f"P{seat + 1} "), printed)
            replay = store.replay(record.id)
            words.append({seat: "won", None: "drew"}.get(result.winner, "lost"))
            points += {"won": 1, "drew": 0.5, "lost": 0}[words[-1]]
            lead += int(replay.rows["reward"].sum()) * (-1 if seat else 1)
            lines = (f"Match {number + 1}: you {words[-1]}.", *_report(replay, seat), printed.text)
            reports.append("\n".join(lines).strip())
    summary = f"{' and '.join(words)} against {record.names[1 - seat]}, by {lead:+d} in all"
    return PracticeResult((points, lead), summary, "\n\n".join(reports))


def _seats(contest: Contest) -> list[int]:
    """Lists the seats that the opponent can leave free."""
    is_cpu = AgentSpec.parse(contest.opponent).is_cpu
    return [seat for seat in (0, 1) if not is_cpu or 1 - seat in contest.spec.cpu_seats]


def _failed(cause: str, printed: "_Printed") -> PracticeResult:
    cause = cause.rpartition("Its last words: ")[2]
    cause = re.sub(r"^Cannot load .*?: (?=\w+\.(txt|py))", "", cause)
    return PracticeResult(
        None, f"failed: {cause}", f"Your agent failed: {cause}\n{printed.text}".strip()
    )


def _report(replay: Replay, seat: int) -> Iterator[str]:
    reports, players = report_of(replay), replay.header.players
    if players[seat].character:
        yield f"You were {players[seat].character}, against {players[1 - seat].character}."
    for name, *texts in side_by_side(reports):
        yield f"{name}: you {texts[seat]}, opponent {texts[1 - seat]}"
    for whose, report in (("Your", reports[seat]), ("The opponent's", reports[1 - seat])):
        for move in report.moves[:_MOST_MOVES]:
            yield f"{whose} {move.move}: {move.uses} used, {move.hits} hit, {move.damage} damage"
    yield from (f"Warning: {flag.text}" for flag in reports[seat].flags)


class _Printed(Listener):
    def __init__(self, seat: int) -> None:
        self._seat = seat
        self._lines: list[str] = []

    def on_line(self, line: ConsoleLine) -> None:
        if line.seat == self._seat and line.kind != "error":
            self._lines = [*self._lines[1 - _MOST_LINES :], line.text[:_LONGEST_LINE]]

    @property
    def text(self) -> str:
        return "\n".join(["The end of its output:", *self._lines]) if self._lines else ""
