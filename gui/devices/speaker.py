"""Plays a game's sound through SDL, in step with its frames."""

import threading

import numpy as np
from numpy.typing import NDArray

from kumite.engine.game import Sound
from kumite.engine.spec import GameSpec
from kumite.gui.devices.sdl import sdl2
from kumite.gui.settings_file import Settings

CUSHION_SECONDS = 0.035  # of silence ahead of the first sound, so that a late frame is no gap
MAX_LAG_SECONDS = 0.07  # the sound card's clock is not ours: past this, sound is skipped
_SAMPLE_BYTES = 4
_DEVICE_SAMPLES = 256


def mix(spec: GameSpec, sound: Sound, settings: Settings) -> NDArray[np.int16]:
    """Mixes the tracks to stereo. Gains are squared, which is nearer to how loudness is heard."""
    volumes = np.array([settings.track_volumes.get(name, 100) for name in spec.sound_tracks])
    gains = (volumes / 100 * settings.volume / 100) ** 2
    mixed = (sound * gains[:, None, None]).sum(axis=0)
    return np.asarray(mixed.clip(-32768, 32767), np.int16)


class Speaker:
    """Any thread may play. On a machine without sound it stays silent, and `problem` says why."""

    def __init__(self, settings: Settings) -> None:
        self.problem = ""
        self._settings = settings
        self._lock = threading.Lock()
        self._device = 0
        self._rate = 0

    def prepare(self, spec: GameSpec) -> None:
        """Opens the sound card, which can take longer than a frame."""
        with self._lock:
            if spec.sound_rate in (0, self._rate):
                return
            self._close()
            self._rate = spec.sound_rate
            if sdl2.SDL_WasInit(sdl2.SDL_INIT_AUDIO) or not sdl2.SDL_InitSubSystem(
                sdl2.SDL_INIT_AUDIO
            ):
                wanted = sdl2.SDL_AudioSpec(self._rate, sdl2.AUDIO_S16SYS, 2, _DEVICE_SAMPLES)
                self._device = sdl2.SDL_OpenAudioDevice(None, 0, wanted, None, 0)
            if self._device:
                self.problem = ""
                sdl2.SDL_PauseAudioDevice(self._device, 0)
            else:
                self.problem = f"No sound: {sdl2.SDL_GetError().decode(errors='replace')}"

    def play(self, spec: GameSpec, sound: Sound) -> None:
        with self._lock:
            if not self._device or self._settings.muted or spec.sound_rate != self._rate:
                return
            lag = self._lag()
            if lag > MAX_LAG_SECONDS:
                return
            data = mix(spec, sound, self._settings).tobytes()
            if lag == 0:
                data = bytes(int(CUSHION_SECONDS * self._rate) * _SAMPLE_BYTES) + data
            sdl2.SDL_QueueAudio(self._device, data, len(data))

    def lag(self) -> float:
        """Returns the seconds of sound that are queued."""
        with self._lock:
            return self._lag() if self._device else 0.0

    def close(self) -> None:
        with self._lock:
            self._close()

    def _lag(self) -> float:
        return float(sdl2.SDL_GetQueuedAudioSize(self._device)) / _SAMPLE_BYTES / self._rate

    def _close(self) -> None:
        if self._device:
            sdl2.SDL_CloseAudioDevice(self._device)
        self._device = self._rate = 0
