"""A language model in a seat. Each call gives a plan for the next second of the fight."""

import json
import time
from collections import deque
from concurrent.futures import Future, wait
from functools import partial
from itertools import cycle, islice

from kumite.agents.controller import Answer, Forfeit, Printed
from kumite.agents.controllers.base import UserAgent
from kumite.agents.files.source import AgentSource
from kumite.agents.language import description
from kumite.agents.language.chat import Chat, Message, OutOfCalls, Reply
from kumite.agents.language.plans import PlanStep, read_plan, remark_of
from kumite.agents.reports import Thought
from kumite.agents.text import printable
from kumite.engine.pad import MOVE_NAMES
from kumite.engine.spec import GameSpec
from kumite.engine.view import Layout, Observation
from kumite.errors import AgentError, KumiteError, UsageError
from kumite.system.background import in_background

STEPS = 10
MOST_USELESS_IN_A_ROW = 5
_CALLS, _TOKENS = 400, 300
_SHARE_OF_THE_TIMEOUT = 0.7
_LONGEST_LINE = 1000
_STILL = PlanStep("none", 0)


class LanguagePlayer(UserAgent):
    """It never loses for being slow: shortly before a decision is overdue, it stands still for
    one step, and goes on waiting at the next.
    """

    def __init__(self, source: AgentSource) -> None:
        super().__init__(source)
        assert source.manifest.llm is not None
        self._endpoint = source.manifest.llm
        self._chat: Chat | None = None
        self._call: Future[Reply] | None = None
        self._lines: deque[Printed] = deque()
        self._steps: deque[PlanStep] = deque()
        self._words = self._reminder = ""
        self._useless = 0
        self._spent = False

    def incompatibility(self, spec: GameSpec) -> str:
        return super().incompatibility(spec) or description.why_not_in_words(spec)

    def launch(self, spec: GameSpec, seat: int, seed: int) -> None:
        try:
            self._settings = description.view_in_words(self._manifest.view)
        except UsageError as error:
            raise AgentError(f"Cannot load {self.name}: {error}") from error
        self._spec, self._layout = spec, Layout(spec, self._settings, seat)
        self._chat = Chat(self._endpoint, _CALLS, self._warn)
        # A wrong address, name or key is found before there is a match to lose.
        self._begin_call([{"role": "user", "content": "Say OK."}], 16)

    def wait_ready(self, seconds: float) -> bool:
        if self.settings is None and self._call and wait([self._call], seconds).done:
            call, self._call = self._call, None
            try:
                call.result()
            except KumiteError as error:
                raise AgentError(f"Cannot load {self.name}: {error}") from error
            options = self._endpoint.model_dump(exclude={"timeout"}, exclude_defaults=True)
            self._set_version(self._settings, llm=json.dumps(options, sort_keys=True))
            self.settings = self._settings
        return self.settings is not None

    def stop_waiting(self, seconds: float) -> None:
        raise AgentError(
            f"Cannot load {self.name}: {self._endpoint.address} gave no answer within "
            f"{seconds:g} s. If it is loading the model, try again once it has."
        )

    def ask(self, observation: Observation) -> None:
        self._observation, self._asked_at = observation, time.monotonic()
        if self._steps or self._call or self._spent:
            return
        # Only the short last message changes, so a server can keep the rest in its cache.
        state = f"{self._reminder}{description.state_text(observation)}\n{self._format()}"
        briefing = {"role": "system", "content": self._briefing()}
        self._begin_call([briefing, {"role": "user", "content": state}], _TOKENS)

    def answer(self, seconds: float) -> Answer | None:
        if self._call is not None:
            left = self._asked_at + self.timeout * _SHARE_OF_THE_TIMEOUT - time.monotonic()
            if wait([self._call], max(min(seconds, left), 0)).done:
                call, self._call = self._call, None
                self._take(call)
            elif left > seconds:
                return None
            else:
                self._words = "Waiting for the model"
        step = self._steps.popleft() if self._steps else _STILL
        on_the_right = bool(self._observation.get("own", {}).get("side"))
        action = description.screen_move(step.move, on_the_right), step.attack
        return Answer(action, time.monotonic() - self._asked_at, thought=Thought(text=self._words))

    def printed(self) -> list[Printed]:
        return [self._lines.popleft() for _ in range(len(self._lines))]

    def close(self) -> None:
        chat, self._chat = self._chat, None
        if chat is not None:
            chat.stop()
            if self.settings is not None:
                used = f"Used {chat.calls} of {chat.most_calls} calls, and {chat.tokens:,} tokens."
                self._lines.append(Printed("stdout", used))

    def _begin_call(self, messages: list[Message], tokens: int) -> None:
        assert self._chat is not None
        self._call = in_background(self.name, partial(self._chat.ask, messages, tokens))

    def _take(self, call: Future[Reply]) -> None:
        try:
            reply = call.result()
        except OutOfCalls as error:
            self._spent, self._words = True, "Out of calls"
            self._warn(f"{error} It stands still from here on. See `calls` in its agent.toml.")
            return
        except KumiteError as error:
            raise Forfeit("crash", str(error)) from error
        said = printable(" ".join(reply.text.split()))[:_LONGEST_LINE]
        self._lines.append(Printed("stdout", said or "(nothing)"))
        plan = read_plan(reply.text, self._layout.actions.attack_names)
        self._steps.extend(islice(cycle(plan or [_STILL]), STEPS))
        if plan:
            self._useless, self._words = 0, remark_of(reply.text) or said
            self._reminder = f"You last said: {said}\n"
            return
        self._reminder = "Your last answer had no plan that could be read.\n"
        self._useless, self._words = self._useless + 1, "No plan in its answer"
        hint = " It was cut off: raise `max_tokens`." if reply.cut_off else ""
        if self._useless >= MOST_USELESS_IN_A_ROW:
            raise Forfeit("illegal", f"{self._useless} answers in a row held no plan.{hint}")
        self._warn(f"That holds no plan, so it stands still.{hint}")

    def _warn(self, text: str) -> None:
        self._lines.append(Printed("stderr", text))

    def _format(self) -> str:
        attack = self._layout.actions.attack_names[-1 if len(self._spec.buttons) < 2 else 1]
        on, off = ("forward", "back") if self._spec.has("side") else ("right", "left")
        return (
            "Answer with one short sentence on what you intend, then a last line like this one:\n"
            f"PLAN: {on}, {on}, {on} {attack}, none, {off}"
        )

    def _briefing(self) -> str:
        spec, character = self._spec, self._observation.get("own", {}).get("character", "")
        moves = description.RELATIVE_MOVES if spec.has("side") else MOVE_NAMES
        parts = (
            f"You are playing a video game. {description.rules_text(spec)}",
            f"You are told the state:\n{description.keys_text(self._layout, with_labels=False)}",
            f"You answer with a plan of up to {STEPS} steps, of {self._settings.period} frames "
            "each. A shorter plan is repeated. A step is a move, with or without an attack. Let go "
            "of an attack before you use it again.\n"
            f"Moves: {', '.join(moves)}.\n"
            f"Attacks: {', '.join(self._layout.actions.attack_names[1:])}.",
            description.moves_text(spec, str(character)),
            self._endpoint.instructions,
        )
        return "\n\n".join(filter(None, parts))
