"""A replay as others get it, with no path of the machine that it was played on."""

import hashlib
from dataclasses import replace

from kumite.replays.record import Player
from kumite.replays.replay import Replay
from kumite.system.privacy import absolute_path, path_remover


def anonymous(replay: Replay) -> Replay:
    remove = path_remover(player.source for player in replay.record.players)
    first, second = map(_without_folder, replay.record.players)
    result = replay.record.result
    if result is not None:
        result = replace(result, detail=remove(result.detail))
    return replace(
        replay,
        record=replace(replay.record, players=(first, second), result=result),
        header=replace(replay.header, players=(first, second)),
        lines=[line._replace(text=remove(line.text)) for line in replay.lines],
        reports=[report._replace(text=remove(report.text)) for report in replay.reports],
    )


def _without_folder(player: Player) -> Player:
    """A digest stands for the folder, so that two scripts of one name stay two agents."""
    if (path := absolute_path(player.source)) is None:
        return player
    digest = hashlib.sha256(str(path.parent).encode(errors="replace")).hexdigest()[:8]
    return replace(player, source=f"exported {digest}/{path.name}")
