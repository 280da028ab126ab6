"""The process that holds one libretro core and serves the commands of `emulated.machine`.

A core keeps global state and may crash, so it never runs in the app's own process. This file
imports no NumPy, so that it starts quickly.
"""

import ctypes
import json
import mmap
import os
import struct
from collections import deque
from collections.abc import Callable, Sequence
from ctypes import CFUNCTYPE, POINTER, c_bool, c_char_p, c_size_t, c_uint, c_void_p
from functools import partial
from operator import itemgetter
from pathlib import Path
from typing import Any

from kumite.games.emulated.gamefiles.inputs import JOYPAD
from kumite.games.emulated.libretro.callbacks import DEVICE_JOYPAD, FrameCallbacks
from kumite.games.emulated.libretro.options import CoreOptions
from kumite.games.emulated.libretro.vfs import FileSystem
from kumite.system.framing import take_standard_streams

# The file `screen` starts with the newest frame's width, height, pitch and pixel format.
SCREEN_HEAD = struct.Struct("<4I")
SCREEN_BYTES = 2**24
PIXEL_FORMATS = ("xrgb1555", "xrgb8888", "rgb565")
_SYSTEM_RAM = 2
_WARNING = 2
_GET_CAN_DUPE = 3
_GET_SYSTEM_DIRECTORY = 9
_SET_PIXEL_FORMAT = 10
_GET_LOG_INTERFACE = 27
_GET_SAVE_DIRECTORY = 31
_GET_VFS_INTERFACE = 45 | 0x10000
_GET_INPUT_BITMASKS = 51 | 0x10000
_SNAPSHOT = Path("states/snapshot.sta")
_KEPT_SOUND_FRAMES = 3600
# Some cores have no RAM before their first frame. Stella misreads a snapshot before its second.
_SETTLING_FRAMES = 3


class _SystemInfo(ctypes.Structure):
    _fields_ = (
        ("name", c_char_p),
        ("version", c_char_p),
        ("extensions", c_char_p),
        ("needs_path", c_bool),
        ("blocks_extraction", c_bool),
    )


class _GameInfo(ctypes.Structure):
    _fields_ = (("path", c_char_p), ("data", c_char_p), ("size", c_size_t), ("meta", c_char_p))


class Host:
    def __init__(self, settings: dict[str, Any]) -> None:
        self._settings = settings
        self._options = CoreOptions(settings["options"])
        self._directory = os.fsencode(Path.cwd())
        self._bulk = Path("bulk").open("r+b", buffering=0)  # noqa: SIM115
        self._format = 0
        with Path("screen").open("w+b") as screen:
            screen.truncate(SCREEN_BYTES)
            self._screen = mmap.mmap(screen.fileno(), SCREEN_BYTES)
        self._pixels = ctypes.addressof(ctypes.c_char.from_buffer(self._screen, SCREEN_HEAD.size))
        SCREEN_HEAD.pack_into(self._screen, 0, 1, 1, 2, self._format)
        self._logger = CFUNCTYPE(None, c_uint, c_char_p)(self._log)
        self._sound_starts = deque([0], _KEPT_SOUND_FRAMES)  # the samples before each frame
        self._inputs: list[tuple[int, int]] = []
        self._mask = 0
        self._native = FrameCallbacks()
        self._files = FileSystem()
        self._values: Callable[[], Sequence[int]] = tuple
        self._watched: list[int] = []

    def _environment(self, command: int, data: int | None) -> bool:
        if not data:
            return command == _GET_INPUT_BITMASKS
        if command == _GET_CAN_DUPE:
            c_bool.from_address(data).value = True
        elif command in (_GET_SYSTEM_DIRECTORY, _GET_SAVE_DIRECTORY):
            c_char_p.from_address(data).value = self._directory
        elif command == _SET_PIXEL_FORMAT:
            self._format = c_uint.from_address(data).value
            return self._format < len(PIXEL_FORMATS)
        elif command == _GET_LOG_INTERFACE:  # some cores crash without one
            c_void_p.from_address(data).value = ctypes.cast(self._logger, c_void_p).value
        elif command == _GET_VFS_INTERFACE:
            return self._files.offer(data)
        elif command != _GET_INPUT_BITMASKS:
            return self._options.answer(command, data)
        return True

    def _copy_frame(self) -> None:
        data, width, height, pitch = self._native.frame[:]
        if data and 0 < pitch * height <= SCREEN_BYTES - SCREEN_HEAD.size:  # else the last stays
            last_line = width * (4 if PIXEL_FORMATS[self._format] == "xrgb8888" else 2)
            ctypes.memmove(self._pixels, data, pitch * (height - 1) + last_line)
            SCREEN_HEAD.pack_into(self._screen, 0, width, height, pitch, self._format)
        self._native.frame[0] = 0

    def _log(self, level: int, template: bytes) -> None:
        if level >= _WARNING:
            os.write(2, template)

    def hello(self, _cpu: str) -> str:
        self._core = core = ctypes.CDLL(self._settings["core"])
        self._callbacks: dict[str, object] = {
            "environment": CFUNCTYPE(c_bool, c_uint, c_void_p)(self._environment),
            **self._native.functions,
        }
        for name, callback in self._callbacks.items():
            getattr(core, f"retro_set_{name}")(callback)
        core.retro_init()
        core.retro_get_memory_data.restype = c_void_p
        core.retro_get_memory_size.restype = core.retro_serialize_size.restype = c_size_t
        core.retro_load_game.restype = c_bool
        core.retro_serialize.restype = core.retro_unserialize.restype = c_bool
        core.retro_load_game.argtypes = (POINTER(_GameInfo),)
        self._rom = Path(self._settings["rom"]).read_bytes()
        game = _GameInfo(self._settings["rom"].encode(), self._rom, len(self._rom), None)
        if not core.retro_load_game(game):
            raise RuntimeError("the core refused the ROM")
        for port in (0, 1):
            core.retro_set_controller_port_device(port, DEVICE_JOYPAD)
        for _ in range(_SETTLING_FRAMES):
            core.retro_run()
        self._copy_frame()
        size = core.retro_get_memory_size(_SYSTEM_RAM)
        self._ram = memoryview(b"")
        if start := core.retro_get_memory_data(_SYSTEM_RAM):
            self._ram = memoryview((ctypes.c_char * size).from_address(start)).cast("B")
        info = _SystemInfo()
        core.retro_get_system_info(ctypes.byref(info))
        return f"{info.name.decode()} {info.version.decode().strip()}"

    def check(self, _text: str) -> str:
        self._options.check(self._settings["options_of_other_cores"])
        return ""

    def bind(self, name: str) -> str:
        seat, _, button = name.partition(".")
        self._inputs.append((int(seat[1]) - 1, JOYPAD.index(button)))
        return "1"

    def probes(self, text: str) -> str:
        listed = [[int(number) for number in probe.split(",")] for probe in text.split()]
        probes = [(address, size, pointer) for address, size, pointer, _ in listed]
        self._values = lambda: [self._read(*probe) for probe in probes]
        self._values()  # refuses an address outside RAM
        if len(probes) > 1 and all(size == 1 and pointer < 0 for _, size, pointer in probes):
            start, swap = self._settings["ram_start"], self._settings["swapped_bytes"]
            pick = itemgetter(*((address - start) ^ swap for address, _, _ in probes))
            self._values = partial(pick, self._ram)  # plain bytes, read in one call
        self._watched = [index for index, probe in enumerate(listed) if probe[3]]
        return ""

    def _read(self, address: int, size: int, pointer: int) -> int:
        if pointer >= 0:
            address += self._read(pointer, 4, -1)
        offset: int = address - self._settings["ram_start"]
        if not 0 <= offset <= len(self._ram) - size:
            if pointer >= 0:  # a pointer may hold anything until the fight starts
                return 0
            raise RuntimeError(f"address {address:#x} is outside its {len(self._ram)} bytes of RAM")
        swap: int = self._settings["swapped_bytes"]
        if size == 1:
            return self._ram[offset ^ swap]
        data = bytes(self._ram[place ^ swap] for place in range(offset, offset + size))
        return int.from_bytes(data, self._settings["byte_order"])

    def peek(self, _text: str) -> str:
        return " ".join(map(str, self._values()))

    def run(self, text: str) -> str:
        mask, frames = map(int, text.split())
        if mask != self._mask:
            self._mask, pads = mask, [0, 0]
            for index, (port, button) in enumerate(self._inputs):
                pads[port] |= (mask >> index & 1) << button
            self._native.pads[:] = pads
        before = self._values()
        line, lines = " ".join(map(str, before)), []
        for _ in range(frames):
            self._sound_starts.append(self._native.sample_count.value)
            self._core.retro_run()
            values = self._values()
            if values == before:
                lines.append(line)
                continue
            line = " ".join(map(str, values))
            lines.append(line)
            if any(values[index] != before[index] for index in self._watched):
                break
            before = values
        self._copy_frame()
        return ";".join(lines)

    def _send(self, data: bytes) -> str:
        self._bulk.seek(0)
        self._bulk.write(data)
        return str(len(data))

    def sound(self, frames: str) -> str:
        start = self._sound_starts[-min(int(frames), len(self._sound_starts))]
        return self._send(self._native.samples_since(start))

    def memory(self, text: str) -> str:
        start, size, _step = map(int, text.split())
        self._read(start, 1, -1), self._read(start + size - 1, 1, -1)
        data = bytearray(self._ram)
        if self._settings["swapped_bytes"]:
            data[0::2], data[1::2] = data[1::2], data[0::2]
        offset = start - self._settings["ram_start"]
        return self._send(bytes(data[offset : offset + size]))

    def write(self, text: str) -> str:
        start, _step, data = text.split()
        for address, byte in enumerate(bytes.fromhex(data), int(start)):
            self._read(address, 1, -1)  # refuses an address outside RAM
            offset = address - self._settings["ram_start"]
            self._ram[offset ^ self._settings["swapped_bytes"]] = byte
        return ""

    def save(self, _text: str) -> str:
        size = self._core.retro_serialize_size()
        snapshot = ctypes.create_string_buffer(size)
        if self._core.retro_serialize(snapshot, c_size_t(size)):
            _SNAPSHOT.write_bytes(snapshot.raw)
        return ""

    def load(self, _text: str) -> str:
        snapshot = _SNAPSHOT.read_bytes()
        if not self._core.retro_unserialize(snapshot, c_size_t(len(snapshot))):
            raise RuntimeError("the core refused the snapshot")
        return ""


def main() -> None:
    requests, answers = take_standard_streams()  # what a core prints belongs in the log
    host = Host(json.loads(Path("settings.json").read_text(encoding="utf-8")))
    try:
        for line in requests:
            command, _, text = line.decode().strip().partition(" ")
            answers.write(f"@ok {getattr(host, command)(text)}\n".encode())
            answers.flush()
        for leftover in (_SNAPSHOT, Path("bulk"), Path("screen")):  # the app died first
            leftover.unlink(missing_ok=True)
    except (OSError, RuntimeError, AttributeError) as error:
        answers.write(f"@error {error}\n".encode())
        answers.flush()
    os._exit(0)  # a core's own clean-up may crash or hang


if __name__ == "__main__":
    main()
