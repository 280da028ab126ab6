"""Version 3 of libretro's virtual file system, over the real one.

Stella, since May 2026, refuses every ROM where it is missing.
"""

import ctypes
import os
import stat
from collections.abc import Callable
from ctypes import CFUNCTYPE, c_bool, c_char_p, c_int, c_int64, c_uint, c_uint64, c_void_p
from dataclasses import dataclass
from io import FileIO
from itertools import count
from pathlib import Path
from typing import Any

_VERSION = 3
# By libretro's flags, which are 1 to read, 2 to write and 4 to keep what the file holds.
_MODES = {1: "r", 2: "w", 3: "w+", 5: "r", 6: "r+", 7: "r+"}
_IS_VALID, _IS_DIRECTORY, _IS_CHARACTER_DEVICE = 1, 2, 4
_FAILED, _EXISTS_ALREADY = -1, -2
_LARGEST_SIZE = 2**31 - 1


class _Request(ctypes.Structure):
    _fields_ = (("version", c_uint), ("interface", c_void_p))


@dataclass
class _Directory:
    unread: list[Path]
    name: ctypes.Array[ctypes.c_char] | None = None  # of the entry that was read last
    is_directory: bool = False


def _path(name: bytes) -> Path:
    return Path(os.fsdecode(name))


def _callback(function: Callable[..., object], failure: object, *types: Any) -> Any:
    """`types` are those of the result and of the arguments."""

    def guarded(*arguments: object) -> object:
        try:
            return function(*arguments)
        except (OSError, LookupError, TypeError, ValueError):
            return failure

    return CFUNCTYPE(*types)(guarded)


class FileSystem:
    def __init__(self) -> None:
        self._handles = count(1)
        self._files: dict[int, FileIO] = {}
        self._names: dict[int, ctypes.Array[ctypes.c_char]] = {}
        self._directories: dict[int, _Directory] = {}
        handle = c_void_p
        # They are in the order of `retro_vfs_interface`.
        self._callbacks = (
            _callback(self._get_path, None, c_void_p, handle),
            _callback(self._open, None, handle, c_char_p, c_uint, c_uint),
            _callback(self._close, _FAILED, c_int, handle),
            _callback(self._size, _FAILED, c_int64, handle),
            _callback(self._tell, _FAILED, c_int64, handle),
            _callback(self._seek, _FAILED, c_int64, handle, c_int64, c_int),
            _callback(self._read, _FAILED, c_int64, handle, c_void_p, c_uint64),
            _callback(self._write, _FAILED, c_int64, handle, c_void_p, c_uint64),
            _callback(self._flush, _FAILED, c_int, handle),
            _callback(self._remove, _FAILED, c_int, c_char_p),
            _callback(self._rename, _FAILED, c_int, c_char_p, c_char_p),
            _callback(self._truncate, _FAILED, c_int64, handle, c_int64),
            _callback(self._stat, 0, c_int, c_char_p, c_void_p),
            _callback(self._mkdir, _FAILED, c_int, c_char_p),
            _callback(self._opendir, None, handle, c_char_p, c_bool),
            _callback(self._readdir, False, c_bool, handle),
            _callback(self._entry_name, None, c_void_p, handle),
            _callback(self._entry_is_directory, False, c_bool, handle),
            _callback(self._closedir, _FAILED, c_int, handle),
        )
        addresses = [ctypes.cast(callback, c_void_p) for callback in self._callbacks]
        self._interface = (c_void_p * len(addresses))(*addresses)

    def offer(self, address: int) -> bool:
        request = _Request.from_address(address)
        if request.version > _VERSION:
            return False
        request.version, request.interface = _VERSION, ctypes.addressof(self._interface)
        return True

    def _get_path(self, handle: int) -> int:
        return ctypes.addressof(self._names[handle])

    def _open(self, name: bytes, access: int, _hints: int) -> int:
        handle = next(self._handles)
        self._files[handle] = FileIO(_path(name), _MODES[access])
        self._names[handle] = ctypes.create_string_buffer(name)
        return handle

    def _close(self, handle: int) -> int:
        del self._names[handle]
        self._files.pop(handle).close()
        return 0

    def _size(self, handle: int) -> int:
        return os.fstat(self._files[handle].fileno()).st_size

    def _tell(self, handle: int) -> int:
        return self._files[handle].tell()

    def _seek(self, handle: int, offset: int, whence: int) -> int:
        """Cores pass the result on as `fseek`'s, so it is 0 and not the position."""
        self._files[handle].seek(offset, whence)
        return 0

    def _read(self, handle: int, address: int, size: int) -> int:
        data = self._files[handle].read(size)
        ctypes.memmove(address, data, len(data))
        return len(data)

    def _write(self, handle: int, address: int, size: int) -> int:
        return self._files[handle].write(ctypes.string_at(address, size))

    def _flush(self, handle: int) -> int:
        self._files[handle].flush()
        return 0

    def _remove(self, name: bytes) -> int:
        _path(name).unlink()
        return 0

    def _rename(self, old: bytes, new: bytes) -> int:
        _path(old).replace(_path(new))
        return 0

    def _truncate(self, handle: int, size: int) -> int:
        self._files[handle].truncate(size)
        return 0

    def _stat(self, name: bytes, size_address: int | None) -> int:
        status = os.stat(name)  # noqa: PTH116, since a `Path` takes an empty name for "."
        if size_address:
            ctypes.c_int32.from_address(size_address).value = min(status.st_size, _LARGEST_SIZE)
        if stat.S_ISDIR(status.st_mode):
            return _IS_VALID | _IS_DIRECTORY
        return _IS_VALID | _IS_CHARACTER_DEVICE if stat.S_ISCHR(status.st_mode) else _IS_VALID

    def _mkdir(self, name: bytes) -> int:
        try:
            _path(name).mkdir()
        except FileExistsError:
            return _EXISTS_ALREADY
        return 0

    def _opendir(self, name: bytes, with_hidden: bool) -> int:
        entries = sorted(_path(name).iterdir(), reverse=True)
        shown = [entry for entry in entries if with_hidden or not entry.name.startswith(".")]
        handle = next(self._handles)
        self._directories[handle] = _Directory(shown)
        return handle

    def _readdir(self, handle: int) -> bool:
        directory = self._directories[handle]
        if not directory.unread:
            return False
        entry = directory.unread.pop()
        directory.name = ctypes.create_string_buffer(os.fsencode(entry.name))
        directory.is_directory = entry.is_dir()
        return True

    def _entry_name(self, handle: int) -> int | None:
        name = self._directories[handle].name
        return None if name is None else ctypes.addressof(name)

    def _entry_is_directory(self, handle: int) -> bool:
        return self._directories[handle].is_directory

    def _closedir(self, handle: int) -> int:
        del self._directories[handle]
        return 0
