"""Matches in a batch go exactly as they go one at a time."""

from dataclasses import replace

import pytest

from kumite.engine.batch import EpisodeSetup
from kumite.engine.rows import Flag
from kumite.matches.batched import BatchedPairing
from kumite.matches.request import MatchRequest
from kumite.matches.resolve import resolve
from kumite.matches.runner import Runner
from kumite.replays.store import Store


@pytest.mark.medium
@pytest.mark.parametrize(
    ("players", "delay"),
    [(("sensei", "student"), 0), (("cpu:4", "student"), 9), (("random", "idle"), 0)],
)
def test_a_batch_ends_each_match_as_the_runner_does(players, delay):
    requests = [
        resolve(
            MatchRequest(players[:: -1 if seat else 1], seed=seed, swapped=bool(seat), delay=delay)
        )
        for seed, seat in ((3, 0), (3, 1), (4, 1))
    ]
    spec = requests[0].entry.spec
    episodes = [
        EpisodeSetup(each.setup(spec, each.controllers(spec)), int(each.swapped))
        for each in requests
    ]
    ends = BatchedPairing.of(requests[0], (delay, delay)).play(episodes)
    with Store() as store:
        for request, end in zip(requests, ends, strict=True):
            rows = store.replay(Runner(request, store=store).run().id).rows
            assert rows[rows["flags"] & Flag.EPISODE_DONE > 0][0] == end


def test_a_script_or_a_search_is_not_batched():
    request = resolve(MatchRequest(("sensei", "search")))
    assert BatchedPairing.of(request, (0, 0)) is None
    assert BatchedPairing.of(replace(request, agents=request.agents[:1] * 2), (0, 0))
