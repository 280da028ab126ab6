"""What must stay the same of a stored match, in every later version. Only ever add keys."""

import hashlib
import json

from kumite.replays.frames import checksum_of
from kumite.replays.playback import Playback


def facts_of(store, match_id):
    replay = store.replay(match_id)
    record, video = replay.record, hashlib.sha256()
    if replay.clips:
        playback = Playback(replay)
        for frame in (playback.frame(index, sound=True) for index in range(len(replay))):
            video.update(frame.picture.tobytes() + frame.sound.tobytes())
    facts = {
        "uid": record.uid,
        "started": record.started.isoformat(),
        "game": [record.game, record.rules_version, replay.header.setup.seed],
        "names": record.names,
        "result": [record.result.ending, record.result.winner, len(replay)],
        "rows": checksum_of(replay.rows),
        "decisions": replay.seats(len(replay) - 1)[0].decisions,
        "console": [len(replay.lines), *replay.lines[:1]],
        "reports": [len(replay.reports), *replay.reports[:1]],
        "snapshots": {frame: data.hex() for frame, data in replay.snapshots.items()},
        "video": video.hexdigest(),
        "marks": [record.starred, record.tags, store.bookmarks(match_id), record.branch],
    }
    return json.loads(json.dumps(facts))
