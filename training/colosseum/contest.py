"""Takes each model through its rounds, and puts its best agent in the library."""

import re
import tempfile
from collections.abc import Callable
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from kumite.agents.language.chat import ATTEMPTS, Chat, ChatError, Message
from kumite.agents.library import adding, library
from kumite.errors import KumiteError
from kumite.matches.tournaments.rules import TournamentEntry
from kumite.system.home import home
from kumite.training.colosseum.briefing import ANSWER, briefing, code_in
from kumite.training.colosseum.file import Contest, ContestModel
from kumite.training.colosseum.practice import PracticeResult, enclosed, play_test_match, practise

TRANSCRIPT = "transcript.md"
_TOKENS = 8192
_LONGEST_USELESS_REPLY = 1000  # as it is quoted back


class ModelResult(NamedTuple):
    name: str
    agent: str  # in the library; empty if none of its drafts worked
    round: int  # in which that draft was written
    rounds: list[str]  # how each went
    calls: int
    tokens: int
    transcript: Path


class _Draft(NamedTuple):
    score: tuple[float, int]
    round: int
    folder: Path


def run_contest(contest: Contest, say: Callable[[str], None]) -> list[ModelResult]:
    """No call is made until the sandbox has played, and no long one until all models answer."""
    say("Trying the sandbox")
    play_test_match(contest)
    writers = [_Writer(contest, each, say) for each in contest.contestants]
    for writer in writers:
        writer.greet()
    parent = home() / "colosseum"
    try:
        parent.mkdir(exist_ok=True)
        folder = Path(tempfile.mkdtemp(prefix=f"{datetime.now():%Y-%m-%d-%H%M}-", dir=parent))
        say(f"Transcripts are in {folder}")
        return [writer.write(folder, number) for number, writer in enumerate(writers, 1)]
    except OSError as error:
        raise KumiteError(f"Cannot write {error.filename or parent}: {error.strerror}.") from error


def entrants(contest: Contest, outcomes: list[ModelResult]) -> list[TournamentEntry]:
    if not (agents := [each.agent for each in outcomes if each.agent]):
        raise KumiteError(
            "No model wrote an agent that works, so there is no tournament. "
            "Try more rounds, or a stronger model."
        )
    return [TournamentEntry.checked(agent=agent) for agent in (*agents, contest.opponent)]


class _Writer:
    def __init__(self, contest: Contest, model: ContestModel, say: Callable[[str], None]) -> None:
        self._contest, self._model, self._say = contest, model, say
        self._chat = Chat(model, 2 * (contest.rounds + 1) + ATTEMPTS, self._note)
        self._transcript: Path | None = None
        self._drafts: list[_Draft] = []
        self._summaries: list[str] = []

    def greet(self) -> None:
        try:
            self._chat.ask([{"role": "user", "content": "Say OK."}], 16)
        except KumiteError as error:
            raise ChatError(f"{self._model.title}: {error}") from error

    def write(self, parent: Path, number: int) -> ModelResult:
        model, chat = self._model, self._chat
        folder = parent / "-".join([str(number), *re.findall("[a-z0-9]+", model.title.casefold())])
        folder.mkdir()
        self._transcript = folder / TRANSCRIPT
        self._record(f"# {model.model} at {model.address}")
        try:
            self._go_through_the_rounds(folder)
        except ChatError as error:
            self._summaries.append(f"stopped: {error}")
            self._note(str(error))
        finally:  # a working draft is paid for, and is kept even on Ctrl-C
            agent, best = "", max(self._drafts, default=None)
            if best:
                agent = adding.add(str(best.folder), {"name": library.free_name(model.title)}).name
        kept = f"Round {best.round} is in the library as {agent}" if best else "No draft worked"
        self._note(f"{kept}. It took {chat.calls} calls and {chat.tokens:,} tokens.")
        return ModelResult(
            name=model.title,
            agent=agent,
            round=best.round if best else 0,
            rounds=self._summaries,
            calls=chat.calls,
            tokens=chat.tokens,
            transcript=self._transcript,
        )

    def _go_through_the_rounds(self, folder: Path) -> None:
        """A call holds the briefing and the last round, so that it does not grow."""
        contest = self._contest
        task = {"role": "user", "content": briefing(contest.spec, self._model.instructions)}
        messages: list[Message] = [task]
        for number in range(1, contest.rounds + 1):
            self._record(f"## Round {number}: Kumite", messages[-1]["content"])
            self._say(f"{self._model.title}: round {number} of {contest.rounds}")
            reply = self._chat.ask(messages, _TOKENS)
            self._record(f"## Round {number}: the model", reply.text)
            code = code_in(reply.text)
            verdict = self._judge(code, number, folder)
            summary, report = verdict.summary, verdict.report
            if reply.cut_off:
                summary += " (cut off by max_tokens)"
                report += "\nYour answer was cut off: be shorter."
            self._summaries.append(summary)
            self._note(summary)
            request = "Mend it." if verdict.score is None else "Improve it."
            said = f"```python\n{code}```" if code else reply.text[:_LONGEST_USELESS_REPLY]
            messages = [
                task,
                {"role": "assistant", "content": said or "(nothing)"},
                {"role": "user", "content": f"{report}\n\n{request} {ANSWER}"},
            ]
        self._record("## The last report", verdict.report)

    def _judge(self, code: str, number: int, folder: Path) -> PracticeResult:
        if not code:
            return PracticeResult(
                None, "wrote no `act`", "Your answer has no `def act(observation):`."
            )
        draft = enclosed(code, folder / f"round-{number}", self._model.title, self._contest)
        verdict = practise(draft, self._contest)
        if verdict.score is not None:
            self._drafts.append(_Draft(verdict.score, number, draft))
        return verdict

    def _note(self, text: str) -> None:
        self._say(f"{self._model.title}: {text}")
        self._record("", text)

    def _record(self, heading: str, text: str = "") -> None:
        """Indents the text, so that a viewer takes nothing that a model said for markup."""
        if self._transcript is not None:
            body = "\n".join(f"    {line}".rstrip() for line in text.splitlines())
            with self._transcript.open("a", encoding="utf-8") as file:
                file.writelines(f"{part}\n\n" for part in (heading, body) if part)
