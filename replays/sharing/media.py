"""Writes pictures and sound as MP4, GIF or PNG."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np
from av.container import OutputContainer
from av.filter import Graph
from av.video.frame import PictureType
from numpy.typing import NDArray

from kumite.engine.game import Picture, Sound

_BT_601 = 6  # the colours that OpenCV converts to, in FFmpeg's numbering
_AAC_RATES = (8000, 11025, 12000, 16000, 22050, 24000, 32000, 44100, 48000)
# The tools that are switched off would take five sixths of the encoder's time.
_AAC_OPTIONS = {"aac_coder": "fast", "aac_pns": "0", "aac_tns": "0", "aac_is": "0", "aac_ms": "0"}
_FRAMES_AHEAD = 8
_BATCH_SECONDS = 0.5
_DRIFT_SECONDS = 0.005
_GIF_TICK = Fraction(1, 100)
_RGB = av.VideoFormat("rgb24")


def write_png(path: Path, picture: Picture) -> None:
    path.write_bytes(cv2.imencode(".png", cv2.cvtColor(picture, cv2.COLOR_RGB2BGR))[1].tobytes())


def write_mp4(
    path: Path, frames: Iterable[tuple[Picture, Sound | None]], frame_rate: float, sound_rate: int
) -> None:
    """Writes H.264 and AAC, which play everywhere. Pictures need an even height and width."""
    with av.open(str(path), "w", "mp4", options={"movflags": "+faststart"}) as container:
        quality = {"preset": "ultrafast", "qp": "21", "coder": "cabac", "deblock": "0:0"}
        encoder = MediaEncoder(container, frame_rate, sound_rate, quality)
        # The next frames are drawn while these are encoded.
        with ThreadPoolExecutor(1, "mp4") as thread:
            waiting: deque[Future[None]] = deque()
            for picture, sound in frames:
                waiting.append(thread.submit(encoder.add, picture, sound))
                if len(waiting) > _FRAMES_AHEAD:
                    waiting.popleft().result()
            for each in waiting:
                each.result()
        encoder.finish()


class MediaEncoder:
    """Encodes H.264 and AAC. The first picture sets the size, and `options` are x264's."""

    def __init__(
        self,
        container: OutputContainer,
        frame_rate: float,
        sound_rate: int,
        options: dict[str, str],
    ) -> None:
        rate = Fraction(frame_rate).limit_denominator(1001)
        self._container, self._number = container, 0
        self._video = container.add_stream("libx264", rate, options)
        self._video.codec_context.colorspace = _BT_601
        self._video.codec_context.thread_type = "FRAME"
        self._audio = _Soundtrack(container, sound_rate, rate) if sound_rate else None

    def set_size(self, width: int, height: int) -> None:
        """Call it if the container is started before the first picture."""
        self._video.width, self._video.height = width, height

    def add(self, picture: Picture | None, sound: Sound | None, key: bool = False) -> None:
        """Adds one frame. With no picture the last one stays, and `key` forces a key frame."""
        if picture is not None:
            if not self._video.codec_context.is_open:
                self.set_size(picture.shape[1], picture.shape[0])
            planes = np.asarray(cv2.cvtColor(picture, cv2.COLOR_RGB2YUV_I420), np.uint8)
            image = av.VideoFrame.from_numpy_buffer(planes, "yuv420p")
            image.pts = self._number
            if key:
                image.pict_type = PictureType.I
            self._container.mux(self._video.encode(image))
        self._number += 1
        if self._audio:
            self._audio.add(sound)

    def finish(self) -> None:
        self._container.mux(self._video.encode(None))
        if self._audio:
            self._audio.finish()


class _Soundtrack:
    """Takes one frame's sound at a time. The frames keep the time: an emulator's may drift."""

    def __init__(self, container: OutputContainer, rate: int, frame_rate: Fraction) -> None:
        self._container, self._rate, self._per_frame = container, rate, rate / frame_rate
        stream_rate = rate if rate in _AAC_RATES else _AAC_RATES[-1]
        self._stream = container.add_stream("aac", stream_rate, dict(_AAC_OPTIONS))
        self._stream.layout = "stereo"
        self._frames = self._taken = self._written = 0
        self._waiting: list[NDArray[np.int16]] = []

    def add(self, sound: Sound | None) -> None:
        self._frames += 1
        due = round(self._frames * self._per_frame) - self._taken
        mixed = np.zeros((0, 2)) if sound is None else sound.sum(axis=0).clip(-32768, 32767)
        if abs(due - len(mixed)) > _DRIFT_SECONDS * self._rate:
            mixed = np.pad(mixed, ((0, max(due - len(mixed), 0)), (0, 0)))[: max(due, 0)]
        self._waiting.append(mixed.astype(np.int16))
        self._taken += len(mixed)
        if self._taken - self._written >= _BATCH_SECONDS * self._rate:
            self._write()

    def finish(self) -> None:
        if self._taken > self._written:
            self._write()
        self._container.mux(self._stream.encode(None))

    def _write(self) -> None:
        samples = np.concatenate(self._waiting).reshape(1, -1)
        batch = av.AudioFrame.from_ndarray(samples, "s16", "stereo")
        batch.sample_rate, batch.time_base = self._rate, Fraction(1, self._rate)
        batch.pts = self._written
        self._container.mux(self._stream.encode(batch))
        self._written, self._waiting = self._taken, []


def write_gif(
    path: Path, pictures: Iterable[Picture], samples: Sequence[Picture], seconds_each: float
) -> None:
    """One palette, chosen from `samples`, serves throughout, so only what moves is stored."""
    height, width = samples[0].shape[:2]
    graph = Graph()
    source = graph.add_buffer(width=width, height=height, format=_RGB, time_base=_GIF_TICK)
    sampled = graph.add_buffer(width=width, height=height, format=_RGB, time_base=_GIF_TICK)
    chooser = graph.add("palettegen")
    mapper = graph.add("paletteuse", "dither=none:diff_mode=rectangle")
    sink = graph.add("buffersink")
    sampled.link_to(chooser)
    source.link_to(mapper)
    chooser.link_to(mapper, input_idx=1)
    mapper.link_to(sink)
    graph.configure()
    for number, sample in enumerate(samples):
        sampled.push(_timed(sample, number))
    sampled.push(None)

    def mapped() -> Iterator[av.VideoFrame]:
        try:
            while True:
                yield graph.vpull()
        except (av.BlockingIOError, av.EOFError):
            return

    with av.open(str(path), "w", "gif") as container:
        video = container.add_stream("gif", round(1 / seconds_each))
        assert isinstance(video, av.VideoStream)
        video.height, video.width, video.pix_fmt = height, width, "pal8"
        video.codec_context.time_base = _GIF_TICK
        for number, picture in enumerate(pictures):
            source.push(_timed(picture, round(number * seconds_each / _GIF_TICK)))
            container.mux([packet for image in mapped() for packet in video.encode(image)])
        source.push(None)
        container.mux([packet for image in (*mapped(), None) for packet in video.encode(image)])


def _timed(picture: Picture, tick: int) -> av.VideoFrame:
    image = av.VideoFrame.from_ndarray(picture, _RGB.name)
    image.pts, image.time_base = tick, _GIF_TICK
    return image
