"""Plays a match in a worker, and removes from it all that the agents wrote.

What reaches the hub's store can therefore be shown to anyone.
"""

from collections import deque
from dataclasses import replace

from kumite.matches.tournaments.playing import MatchJob, play
from kumite.matches.tournaments.repository import PlayedFixture
from kumite.replays.frames import ConsoleLine
from kumite.replays.storage import codec

_KEPT_LINES = 100  # an agent's last


def play_privately(
    job: MatchJob, versions: dict[str, str]
) -> tuple[PlayedFixture, list[list[str]]]:
    """Also returns each seat's lines. `versions`, by source, outlast a new engine image."""
    result, match, _ = play(job)
    assert match is not None and match.record.result is not None
    printed = [deque[str](maxlen=_KEPT_LINES) for _ in job.seats]
    for chunk in match.chunks:
        for line in codec.unpack_lines(ConsoleLine, chunk.console):
            if line.seat is not None:
                printed[line.seat].append(line.text)
    nothing = codec.pack_lines(())
    chunks = [chunk._replace(console=nothing, reports=nothing) for chunk in match.chunks]
    first, second = (
        replace(player, version=versions.get(player.source, player.version))
        for player in match.record.players
    )
    record = replace(
        match.record, players=(first, second), result=replace(match.record.result, detail="")
    )
    public = PlayedFixture(result._replace(detail=""), match._replace(record=record, chunks=chunks))
    return public, list(map(list, printed))
