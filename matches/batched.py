"""Plays many matches between two agents at once, in compiled code, and stores none of them."""

from collections.abc import Sequence
from contextlib import closing
from typing import Self

import numpy as np

from kumite.agents.controller import LEAST_VIEW
from kumite.agents.seat.batched import BatchedAgent, BatchedSeat, load_batched
from kumite.engine.batch import SIGNALS, BatchConfig, EpisodeSetup, SlotCommand
from kumite.engine.registry import GameEntry
from kumite.engine.rows import Rows
from kumite.engine.view import Actions, ViewSettings
from kumite.matches.resolve import ResolvedRequest
from kumite.system.progress import Progress, no_progress

_WIDTH = 512  # matches at a time; more would only fall out of the processor's caches
_ENDED = SIGNALS.index("terminated")


class BatchedPairing:
    def __init__(
        self, entry: GameEntry, agents: Sequence[BatchedAgent], timing: ViewSettings
    ) -> None:
        self._entry, self._agents, self._timing = entry, agents, timing

    @classmethod
    def of(cls, request: ResolvedRequest, delays: tuple[int, int]) -> Self | None:
        """Returns nothing unless the game and both of the request's agents allow a batch."""
        entry, agents = request.entry, []
        if entry.batch is None:
            return None
        for controller, delay in zip(request.controllers(entry.spec), delays, strict=True):
            if (agent := load_batched(controller, entry.spec, delay)) is None:
                return None
            agents.append(agent)
        timing = next((agent.view for agent in agents if agent.policy), LEAST_VIEW)
        in_step = all(agent.fits(timing.period) for agent in agents)
        return cls(entry, agents, timing) if in_step else None

    def play(self, episodes: Sequence[EpisodeSetup], progress: Progress = no_progress) -> Rows:
        """Returns the row that decides each match. An episode's `seat` is the first agent's."""
        ends = np.zeros(len(episodes), self._entry.spec.row_type)
        for start in range(0, len(episodes), _WIDTH):

            def report(_stage: str, fraction: float, start: int = start) -> None:
                done = start + fraction * min(_WIDTH, len(episodes) - start)
                progress("Playing", done / len(episodes))

            ends[start : start + _WIDTH] = self._play_all(episodes[start : start + _WIDTH], report)
        return ends

    def _play_all(self, episodes: Sequence[EpisodeSetup], progress: Progress) -> Rows:
        assert self._entry.batch
        spec, count, (first, second) = self._entry.spec, len(episodes), self._agents
        # The seats encode their own observations, so the batch's view gives only the timing.
        view = ViewSettings(
            frame_shape=None,
            add_last_action=True,
            flatten=True,
            filter_keys=("action",),
            step_ratio=self._timing.step_ratio,
            repeat_action=self._timing.repeat_action,
            delay=first.view.delay,
            macro_actions=first.view.macro_actions,
        )
        seats = [BatchedSeat(agent, spec, count) for agent in self._agents]
        for place, seat in enumerate(seats):
            setups = [(setup.seed, own ^ place, setup.swapped) for setup, own in episodes]
            seat.start(range(count), setups)
        # The batch takes the first agent's pad as an action.
        by_pad = sorted((pad, *action) for action, pad in Actions(spec, view).pads.items())
        known = np.array(by_pad)
        actions = np.zeros((count, 2), np.int64)
        with closing(self._entry.batch(BatchConfig(count, 1, view))) as batch:
            batch.set_episodes([[episode] for episode in episodes])
            batch.menus[:], batch.other_delays[:] = range(count), second.view.delay
            batch.seeds[:] = [episode.setup.seed for episode in episodes]
            commands = np.full(count, SlotCommand.RESET, np.int8)
            batch.run(commands, actions)
            commands[:] = SlotCommand.STEP
            while len(playing := np.flatnonzero(commands == SlotCommand.STEP)):
                progress("", 1 - len(playing) / count)
                pads = seats[0].pads(playing, batch.shown(playing, 0))
                actions[playing] = known[np.searchsorted(known[:, 0], pads), 1:]
                batch.other_pads[playing] = seats[1].pads(playing, batch.shown(playing, 1))
                commands[batch.run(commands, actions, amend=True).signals[_ENDED]] = (
                    SlotCommand.HOLD
                )
            return batch.present()
