"""The video of a replay that cannot be drawn or quickly played again, in short clips.

A clip decodes by itself. It is a run of shots: a picture that stands for one or more frames, with
their sound.
"""

import struct
from bisect import bisect_right
from fractions import Fraction
from itertools import accumulate, pairwise

import av
import numpy as np
import zstandard
from numpy.typing import NDArray

from kumite.engine.game import Picture, Sound
from kumite.engine.spec import GameSpec
from kumite.replays.storage import codec

SHOTS_PER_CLIP = 60

_HEAD = struct.Struct("<I")  # the number of shots
_SHOT = struct.Struct("<III")  # its frames, its samples, and the bytes of its picture
_LOSSLESS_BYTES = 2048  # pictures that compress to this little are kept exactly
_PADDING = 128  # pixels that a decoder may add to each side


class ClipEncoder:
    """Encodes shots as they come. Finished clips gather in `clips`, each with its first frame."""

    def __init__(self) -> None:
        self.clips: list[tuple[int, bytes]] = []
        self._start = self._next = 0
        self._shots: list[tuple[int, int]] = []
        self._packets: list[bytes] = []
        self._sounds: list[Sound] = []

    def add(self, start: int, frames: int, picture: Picture, sound: Sound | None = None) -> None:
        if start != self._next:
            self.cut()
        if not self._shots:
            self._start, self._encoder = start, _encoder_for(picture)
        image = av.VideoFrame.from_ndarray(np.ascontiguousarray(picture), "rgb24")
        image.pts = len(self._shots)
        self._packets += map(bytes, self._encoder.encode(image))
        self._shots.append((frames, 0 if sound is None else sound.shape[1]))
        if sound is not None:
            self._sounds.append(sound)
        self._next = start + frames
        if len(self._shots) == SHOTS_PER_CLIP:
            self.cut()

    def cut(self) -> None:
        """Finishes the clip in progress."""
        if not self._shots:
            return
        self._packets += map(bytes, self._encoder.encode(None))
        shots = zip(self._shots, self._packets, strict=True)
        parts = [_HEAD.pack(len(self._shots)), *(_SHOT.pack(*s, len(p)) for s, p in shots)]
        parts += self._packets
        if self._sounds:
            by_sample = np.concatenate(self._sounds, axis=1).transpose(1, 0, 2)
            table = by_sample.reshape(len(by_sample), 2 * by_sample.shape[1])
            parts.append(codec.pack_table(table.astype(np.int32)))
        self.clips.append((self._start, b"".join(parts)))
        self._shots, self._packets, self._sounds = [], [], []


def _encoder_for(picture: Picture) -> av.VideoCodecContext:
    lossless = len(zstandard.compress(picture.tobytes(), 1)) <= _LOSSLESS_BYTES
    encoder = av.CodecContext.create("libx264rgb" if lossless else "libx264", "w")
    assert isinstance(encoder, av.VideoCodecContext)
    encoder.height, encoder.width = picture.shape[:2]
    encoder.pix_fmt = "rgb24" if lossless else "yuv444p"
    encoder.time_base, encoder.framerate = Fraction(1, 60), Fraction(60)
    encoder.thread_count = 1
    quality = {"qp": "0"} if lossless else {"crf": "20"}
    encoder.options = {"preset": "superfast", "tune": "zerolatency", **quality}
    return encoder


def picture_decoder(name: str, height: int, width: int) -> av.VideoCodecContext:
    """Makes a decoder that refuses a much larger picture before allocating memory for it."""
    decoder = av.CodecContext.create(name, "r")
    assert isinstance(decoder, av.VideoCodecContext)
    decoder.thread_count = 1
    decoder.options = {"max_pixels": str((height + _PADDING) * (width + _PADDING))}
    return decoder


class Clip:
    """Pictures are decoded as far as they are asked for, and then kept. Raises `codec.Damaged`."""

    def __init__(self, data: bytes, spec: GameSpec) -> None:
        count = _HEAD.unpack_from(data)[0] if len(data) >= _HEAD.size else 0
        table_end = _HEAD.size + count * _SHOT.size
        if not 0 < count <= SHOTS_PER_CLIP or len(data) < table_end:
            raise codec.Damaged("a clip of its video has no list of shots")
        frames, samples, sizes = zip(*_SHOT.iter_unpack(data[_HEAD.size : table_end]), strict=True)
        ends = list(accumulate(sizes, initial=table_end))
        if not all(frames) or not all(sizes) or ends[-1] > len(data):
            raise codec.Damaged("a clip of its video is cut off")
        self._starts = list(accumulate(frames, initial=0))
        self._sample_starts = list(accumulate(samples, initial=0))
        self._packets = [data[start:end] for start, end in pairwise(ends)]
        self._sound = _sound(data[ends[-1] :], sum(samples), len(spec.sound_tracks))
        self._size = spec.height, spec.width
        self._decoder = picture_decoder("h264", *self._size)
        self._pictures: list[av.VideoFrame] = []

    def __len__(self) -> int:
        return self._starts[-1]

    def picture(self, frame: int) -> Picture:
        """`frame` counts from the clip's start. Past its end, the last picture stays."""
        shot = self._shot_at(frame)
        try:
            while len(self._pictures) <= shot:
                found = self._decoder.decode(av.Packet(self._packets[len(self._pictures)]))
                if [(each.height, each.width) for each in found] != [self._size]:
                    raise codec.Damaged("its video does not hold the pictures that it lists")
                self._pictures += found
            return np.asarray(self._pictures[shot].to_ndarray(format="rgb24"), np.uint8)
        except av.FFmpegError as error:
            raise codec.Damaged("its video cannot be decoded") from error

    def sound(self, frame: int) -> Sound | None:
        if self._sound is None or frame >= len(self):
            return None
        shot = self._shot_at(frame)
        first, last = self._sample_starts[shot : shot + 2]
        start, stop = self._starts[shot : shot + 2]
        begin, end = (
            first + (last - first) * (frame - start + n) // (stop - start) for n in (0, 1)
        )
        return self._sound[:, begin:end]

    def _shot_at(self, frame: int) -> int:
        return min(bisect_right(self._starts, frame), len(self._packets)) - 1


def _sound(blob: bytes, samples: int, tracks: int) -> NDArray[np.int16] | None:
    if not samples:
        return None
    table = codec.unpack_table(blob, samples, 2 * tracks)
    return table.reshape(samples, tracks, 2).transpose(1, 0, 2).astype(np.int16)
