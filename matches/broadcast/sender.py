"""The child process that encodes a broadcast and sends it, for as long as one connection lasts.

FFmpeg connects without releasing Python's lock and cannot be interrupted, so in the app's own
process a silent server would freeze everything.

The first message is JSON, which keeps the key off the command line. Then come, for each tick, the
picture in RGB, which may be left empty, and the sound. It answers with `READY`, and on a failure
with the cause.
"""

import json
import os
import ssl
import sys
from collections.abc import Iterator
from typing import IO

import numpy as np

from kumite.matches.broadcast.destination import Quality
from kumite.system.framing import read_messages, take_standard_streams, write_message

READY = "ready"
SOUND_RATE = 48_000
KEY_FRAME_SECONDS = 2

_TIMEOUT_MICROSECONDS = "10000000"
# FFmpeg on Windows sees a refusal as a timeout, and has no words for that.
_PLAIN_CAUSES = {"Error number -138 occurred": "The server refused, or did not answer"}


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


def _send(messages: Iterator[bytes], replies: IO[bytes]) -> None:
    import av

    from kumite.replays.sharing.media import MediaEncoder

    target, form, live, sizes = json.loads(next(messages))
    quality = Quality(*sizes)
    shape = (quality.height, quality.width, 3)
    key_gap = KEY_FRAME_SECONDS * quality.frame_rate
    with av.open(target, "w", form, container_options=_container_options(form, live)) as output:
        encoder = MediaEncoder(
            output, quality.frame_rate, SOUND_RATE, _video_options(quality, live)
        )
        encoder.set_size(quality.width, quality.height)
        output.start_encoding()
        write_message(replies, READY.encode())
        picture = np.zeros(shape, np.uint8)
        for tick, (pixels, samples) in enumerate(zip(messages, messages, strict=False)):
            if pixels:
                picture = np.frombuffer(pixels, np.uint8).reshape(shape)
            sound = np.frombuffer(samples, np.int16).reshape(1, -1, 2)
            key = tick % key_gap == 0
            encoder.add(picture if pixels or key else None, sound, key)
        encoder.finish()


def main() -> int:
    import av

    requests, replies = take_standard_streams()
    try:
        _send(read_messages(requests), replies)
    except (av.FFmpegError, OSError) as error:
        first = error
        while isinstance(first.__context__, av.FFmpegError):
            first = first.__context__
        # Only the cause: the whole message holds the address, and so the key.
        known = isinstance(first, OSError) and first.errno
        cause = str(os.strerror(known) if known else first.strerror)
        write_message(replies, _PLAIN_CAUSES.get(cause, cause).encode())
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
