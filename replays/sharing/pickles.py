"""Reads the pickle in a `.diambra` file as plain data.

Python's own unpickler is not used, even with a list of allowed types: a few crafted bytes make it
take all memory or overflow the stack. This one imports nothing and calls nothing that a file
names, and knows only the instructions that such data needs.
"""

import math
import pickletools
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from kumite.replays.sharing.files import Refused
from kumite.system.progress import Progress

_DEEPEST_STACK = 20_000
_NUMBER_TYPES = {"b1", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8"}
_ALLOWED = {
    "diambra.engine.interface_pb2.EnvSettings": "settings",
    "collections.OrderedDict": "dict",
    "numpy.ndarray": "ndarray",
    "numpy.dtype": "dtype",
    "numpy.core.multiarray._reconstruct": "array",
    "numpy._core.multiarray._reconstruct": "array",
    "numpy.core.multiarray.scalar": "scalar",
    "numpy._core.multiarray.scalar": "scalar",
}
_LITERALS = {"BININT", "BININT1", "BININT2", "LONG1", "BINFLOAT", "NONE"}
_LITERALS |= {"SHORT_BINUNICODE", "BINUNICODE", "SHORT_BINBYTES", "BINBYTES"}
_TUPLES = {"EMPTY_TUPLE": 0, "TUPLE1": 1, "TUPLE2": 2, "TUPLE3": 3}


@dataclass(eq=False)
class Array:
    """Stands for a NumPy array of numbers, flattened."""

    values: NDArray[Any] | None = None


@dataclass(eq=False)
class RecordedSettings:
    """Stands for an `EnvSettings` message."""

    serialized: bytes = b""


@dataclass(eq=False)
class _NumberType:
    code: str


class _Named(NamedTuple):
    kind: str


def unpickle(data: bytes, most_steps: int, progress: Progress) -> object:
    machine = _Machine()
    try:
        for count, (instruction, argument, position) in enumerate(pickletools.genops(data)):
            machine.run(instruction.name, argument)
            if not count % 4096:
                progress("Reading", (position or 0) / len(data))
                if count > most_steps or len(machine.stack) + len(machine.marks) > _DEEPEST_STACK:
                    raise Refused("it holds more than any real recording of its size")
        (result,) = machine.stack
    except (ValueError, LookupError, TypeError, OverflowError) as error:
        raise Refused("its pickle is cut off or malformed") from error
    return result


class _Machine:
    def __init__(self) -> None:
        self.stack: list[Any] = []
        self.marks: list[int] = []
        self._memo: dict[int, Any] = {}

    def run(self, name: str, argument: Any) -> None:
        stack = self.stack
        if name == "MEMOIZE":
            self._memo[len(self._memo)] = stack[-1]
        elif name in ("BINGET", "LONG_BINGET"):
            stack.append(self._memo[argument])
        elif name in _LITERALS:
            stack.append(argument)
        elif name in _TUPLES:
            stack.append(tuple(self._top(_TUPLES[name])))
        elif name in ("NEWTRUE", "NEWFALSE"):
            stack.append(name == "NEWTRUE")
        elif name == "MARK":
            self.marks.append(len(stack))
        elif name == "TUPLE":
            stack.append(tuple(self._marked()))
        elif name in ("EMPTY_DICT", "EMPTY_LIST"):
            stack.append({} if name == "EMPTY_DICT" else [])
        elif name in ("SETITEM", "SETITEMS"):
            items = self._top(2) if name == "SETITEM" else self._marked()
            if not all(isinstance(key, str) for key in items[::2]):
                raise Refused("it has a key that is not text")
            dict.update(stack[-1], zip(items[::2], items[1::2], strict=True))
        elif name in ("APPEND", "APPENDS"):
            items = self._top(1) if name == "APPEND" else self._marked()
            list.extend(stack[-1], items)
        elif name == "REDUCE":
            stack.append(_made(*self._top(2)))
        elif name == "BUILD":
            state = stack.pop()
            _fill(stack[-1], state)
        elif name in ("GLOBAL", "STACK_GLOBAL"):
            stack.append(_named(".".join(self._top(2) if argument is None else argument.split())))
        elif name in ("BINPUT", "LONG_BINPUT"):
            self._memo[argument] = stack[-1]
        elif name not in ("PROTO", "FRAME", "STOP"):
            raise Refused(f"its pickle uses {name}, which no DIAMBRA recording does")

    def _top(self, count: int) -> list[Any]:
        start = len(self.stack) - count
        if start < 0 or count < 0:
            raise IndexError
        items = self.stack[start:]
        del self.stack[start:]
        return items

    def _marked(self) -> list[Any]:
        return self._top(len(self.stack) - self.marks.pop())


def _named(name: str) -> _Named:
    if name not in _ALLOWED:
        raise Refused(f"it holds the type {name[:80]!r}, which is not allowed in a recording")
    return _Named(_ALLOWED[name])


def _made(maker: object, arguments: object) -> object:
    match maker, arguments:
        case _Named("settings"), ():
            return RecordedSettings()
        case _Named("dict"), ():
            return {}
        case _Named("array"), (_Named("ndarray"), _, _):
            return Array()
        case _Named("dtype"), (str(code), _, _):
            if code not in _NUMBER_TYPES:
                raise Refused(f"it holds an array of {code[:20]!r}, and only numbers are allowed")
            return _NumberType(code)
        case _Named("scalar"), (_NumberType(code), bytes(raw)):
            return np.frombuffer(raw, code).item()
    raise TypeError


def _fill(made: object, state: object) -> None:
    match made, state:
        case RecordedSettings() as settings, {"serialized": bytes(raw)}:
            settings.serialized = raw
        case _NumberType() as number, (_, "<" | ">" | "|" as order, None, None, None, *_):
            number.code = order + number.code[-2:]
        case Array() as array, (_, tuple(shape), _NumberType(code), False, bytes(raw)):
            array.values = np.frombuffer(raw, code)
            sides = [side for side in shape[:4] if isinstance(side, int)]
            if len(sides) != len(shape) or math.prod(sides) != array.values.size:
                raise ValueError
        case _:
            raise TypeError
