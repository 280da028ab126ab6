"""The child process that encodes a broadcast and sends it, for as long as one connection lasts.

FFmpeg connects without releasing Python's lock and cannot be interrupted, so in the app's own
process a silent server would freeze everything.

Standard input brings one line of JSON, which keeps the key off the command line. Then comes, for
each tick, a byte that says whether there is a picture, the picture in RGB, and the sound.
Standard output gets one line: `READY`, or why not.
"""

import json
import os
import signal
import ssl
import sys
from typing import BinaryIO

import numpy as np

from kumite.matches.broadcast.destination import Quality

READY = "ready"
SOUND_RATE = 48_000
KEY_FRAME_SECONDS = 2

_TIMEOUT_MICROSECONDS = "10000000"


def _container_options(form: str, live: bool) -> dict[str, str]:
    if not live:  # written in pieces, an MP4 plays even if it was cut off
        return {"movflags": "+frag_keyframe+delay_moov+default_base_moof"} if form == "mp4" else {}
    # The wheel's FFmpeg does not know where this system keeps its certificates.
    trusted = ssl.get_default_verify_paths().cafile
    return {
        "flvflags": "no_duration_filesize",
        "rw_timeout": _TIMEOUT_MICROSECONDS,
        "tls_verify": "1",
        **({"ca_file": trusted} if trusted else {}),
    }


def _video_options(quality: Quality, live: bool) -> dict[str, str]:
    rate = f"{quality.kilobits}k"
    gap = KEY_FRAME_SECONDS * quality.frame_rate
    return {
        "preset": "superfast",
        "tune": "zerolatency",
        "forced-idr": "1",
        "maxrate": rate,
        "bufsize": f"{2 * quality.kilobits}k",
        # The services ask for a steady bit rate; a file need not pad its title cards.
        **({"b": rate} if live else {"crf": "20"}),
        "x264-params": f"keyint={gap}:scenecut=0" + (":nal-hrd=cbr" if live else ""),
    }


def _send(source: BinaryIO, target: str, form: str, live: bool, quality: Quality) -> None:
    import av

    from kumite.replays.sharing.media import MediaEncoder

    shape = (quality.height, quality.width, 3)
    picture_bytes, sound_bytes = int(np.prod(shape)), 4 * SOUND_RATE // quality.frame_rate
    key_gap = KEY_FRAME_SECONDS * quality.frame_rate
    with av.open(target, "w", form, container_options=_container_options(form, live)) as output:
        encoder = MediaEncoder(
            output, quality.frame_rate, SOUND_RATE, _video_options(quality, live)
        )
        encoder.set_size(quality.width, quality.height)
        output.start_encoding()
        print(READY, flush=True)
        picture, tick = np.zeros(shape, np.uint8), 0
        while drawn := source.read(1):
            wanted = picture_bytes * drawn[0] + sound_bytes
            if len(data := source.read(wanted)) < wanted:
                break
            if drawn[0]:
                picture = np.frombuffer(data, np.uint8, picture_bytes).reshape(shape)
            sound = np.frombuffer(data, np.int16, offset=wanted - sound_bytes).reshape(1, -1, 2)
            key = tick % key_gap == 0
            encoder.add(picture if drawn[0] or key else None, sound, key)
            tick += 1
        encoder.finish()


def main() -> int:
    import av

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C is the parent's to act on
    target, form, live, quality = json.loads(sys.stdin.buffer.readline())
    try:
        _send(sys.stdin.buffer, target, form, live, Quality(*quality))
    except (av.FFmpegError, OSError) as error:
        first = error
        while isinstance(first.__context__, av.FFmpegError):
            first = first.__context__
        # Only the cause: the whole message holds the address, and so the key.
        known = isinstance(first, OSError) and first.errno
        print(os.strerror(known) if known else first.strerror, flush=True)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
