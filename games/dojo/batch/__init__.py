"""Dojo's `Batch`: all matches stepped, drawn and encoded in compiled code, on every core."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from kumite.engine.batch import (
    NO_AGENT,
    SIGNALS,
    BatchConfig,
    BatchResult,
    EpisodeSetup,
    SlotCommand,
)
from kumite.engine.rows import Rows
from kumite.engine.spec import GameSpec
from kumite.engine.view.batched import BatchLayout
from kumite.engine.view.layout import Layout, SeatStates, Source
from kumite.engine.view.macros import macro_pads
from kumite.engine.view.masks import ActionMasks
from kumite.engine.view.settings import MOST_DELAY
from kumite.engine.view.view import reward_unit
from kumite.games.dojo.batch import stepping
from kumite.games.dojo.game import match_in
from kumite.games.dojo.match_setup import blank_match, reseed
from kumite.games.dojo.sim.state import MATCH
from kumite.games.dojo.sim.tables import rules
from kumite.games.dojo.variants import ruleset_of
from kumite.system.thread_pool import ShardedThreadPool

# The fewest matches that are worth waking a thread for, without pictures and with them.
_SHARE, _DRAWN_SHARE = 96, 8


class DojoBatch:
    def __init__(self, spec: GameSpec, config: BatchConfig) -> None:
        view, count = config.view, config.matches
        self._spec, self._rules = spec, rules(ruleset_of(spec))
        layouts = Layout(spec, view, 0), Layout(spec, view, 1)
        actions = layouts[0].actions
        self._slots = count * config.agents
        self._layout = BatchLayout(layouts, self._slots)
        self._clips, self._reward_unit = view.clip_reward, reward_unit(spec, view)
        self.seeds, self.menus, self.other_pads = np.zeros((3, count), np.int64)
        self.other_delays = np.full(count, config.other_delay, np.int64)
        self._matches: Any = np.zeros(count, MATCH)
        self._progress: Any = np.zeros(count, stepping.PROGRESS)
        self._states = np.zeros((2, count if config.keeps_states else 0), spec.row_type)
        captures = np.zeros((count, view.delay // view.period + 1), spec.row_type)
        self._tables = captures.view(np.int32).reshape(*captures.shape, -1)
        # Its matches come second, so that the memory for a delay that nobody has is never touched.
        others = np.zeros((MOST_DELAY // view.period + 1, count), spec.row_type)
        self._other_tables = others.view(np.int32).reshape(*others.shape, -1)
        acted = np.zeros((self._slots, len(actions.sizes) * view.stack_actions), np.int8)
        delays = view.delay, view.delay if config.other_delay == NO_AGENT else config.other_delay
        views = [replace(view, delay=delay) for delay in delays[: config.agents]]
        self._masks = [ActionMasks(spec, each, actions) for each in views if view.action_masks]
        # All that the matches remember, each with a line for each match.
        self._memory = [self._matches, self._progress, self.seeds, captures]
        self._memory += [others.swapaxes(0, 1), acted.reshape(count, -1)]
        self._state: tuple[Any, ...] = (
            self._rules,
            _timing(config, layouts[0]),
            np.array(list(actions.pads.values()), np.int64).reshape(actions.sizes[0], -1),
            macro_pads(spec),
            self._layout.cells,
            self._matches,
            self._progress,
            self.seeds,
            self.menus,
            self.other_delays,
            self.other_pads,
            captures,
            self._tables,
            others,
            self._other_tables,
            acted,
            self._states,
        )
        self._frames = None
        if entry := layouts[0].find(Source.FRAME):
            from kumite.games.dojo.batch.frames import BatchFrames

            self._frames = BatchFrames(spec, config, entry, self._progress, captures)
            self._memory.append(self._frames.history)
        shares = count // (_DRAWN_SHARE if entry else _SHARE)
        self._threads = ShardedThreadPool(count, max(1, min(config.threads, shares)))

    def set_episodes(self, menus: Sequence[Sequence[EpisodeSetup]]) -> None:
        episodes = [episode for menu in menus for episode in menu]
        blanks: Any = np.zeros(len(episodes), MATCH)
        for place, episode in enumerate(episodes):
            blanks[place] = blank_match(episode.setup, self._spec)[0]
        seats = np.array([episode.seat for episode in episodes], np.int64)
        starts = np.array(list(accumulate(map(len, menus), initial=0)), np.int64)
        self._episodes = blanks, seats, starts

    def write_state_to(self, matrix: NDArray[np.float32]) -> None:
        self._layout.write_to(matrix)

    def shown(self, matches: NDArray[np.intp], agent: int) -> SeatStates:
        progress = self._progress[matches]
        if agent and (progress["other_delay"] != NO_AGENT).all():
            rows = self._other_tables[progress["other_shown"], matches]
        else:
            rows = self._tables[matches, progress["shown"]]
        return SeatStates(rows, progress["seat"] ^ agent, progress["decision"] == 0)

    def run(
        self, commands: NDArray[np.int8], actions: NDArray[Any], amend: bool = False
    ) -> BatchResult:
        if not amend:
            self._targets = self._layout.targets()
            self._pictures = self._frames.blank() if self._frames else None
        rewards, seats = np.zeros(self._slots), np.zeros(self._slots, np.int64)
        signals = np.zeros((len(SIGNALS), self._slots), np.bool_)
        arguments = (commands, actions, amend, rewards, signals, seats, *self._targets)

        def work(first: int, last: int) -> None:
            stepping.run(first, last, *arguments, *self._episodes, *self._state)
            if self._frames and self._pictures is not None:
                self._frames.fill(first, last, commands, amend, self._pictures)

        if amend and np.count_nonzero(commands != SlotCommand.HOLD) < _DRAWN_SHARE:
            work(0, len(commands))  # a few resets are not worth waking a thread for
        else:
            self._threads.run(work)
        if self._clips:
            np.sign(rewards, out=rewards)
        elif self._reward_unit != 1:
            rewards /= self._reward_unit
        others = {Source.FRAME: self._pictures, Source.MASK: self._masks and self._action_masks()}
        observation = self._layout.observation(self._targets, others)
        return BatchResult(observation, rewards, signals, seats)

    def _action_masks(self) -> NDArray[np.int8]:
        everyone = np.arange(len(self.seeds))
        masks = [each.of(*self.shown(everyone, n)[:2]) for n, each in enumerate(self._masks)]
        return np.stack(masks, axis=1).reshape(self._slots, -1)

    def save(self) -> list[NDArray[Any]]:
        return [part.copy() for part in self._memory]

    def load(self, saved: Sequence[NDArray[Any]], matches: NDArray[np.intp]) -> None:
        for part, old in zip(self._memory, saved, strict=True):
            part[matches] = old[matches]

    def start_from(self, match: int, snapshot: bytes, seat: int) -> None:
        self._matches[match] = match_in(snapshot, self._spec)[0]
        self._progress["seat"][match], self._progress["resumes"][match] = seat, True

    def reseed(self, match: int, seed: int) -> None:
        reseed(self._matches[match : match + 1], seed)

    def states(self) -> tuple[Rows, Rows]:
        return self._states[0], self._states[1]

    def present(self) -> Rows:
        rows = np.zeros(len(self._matches), self._spec.row_type)
        stepping.write_rows(self._matches, cast(Any, self._rules), rows)
        return rows

    def close(self) -> None:
        self._threads.close()


def _timing(config: BatchConfig, layout: Layout) -> NDArray[np.void]:
    timing = np.zeros(1, stepping.TIMING)
    for name in ("period", "delay", "step_ratio", "no_op_max"):
        timing[name] = getattr(config.view, name)
    timing["agents"] = config.agents
    timing["max_steps"] = config.max_steps or 0
    timing["stacks_actions"] = config.view.stack_actions > 1
    timing["keeps_states"] = config.keeps_states
    timing["draws"] = layout.find(Source.FRAME) is not None
    timing["side_column"] = layout.side_column
    return timing
