"""A core's options, which it may declare through any of libretro's three interfaces."""

import ctypes
from collections.abc import Collection, Mapping
from ctypes import c_bool, c_char_p, c_uint, c_void_p
from itertools import takewhile

_GET_VARIABLE = 15
_SET_VARIABLES = 16
_GET_VARIABLE_UPDATE = 17
_GET_CORE_OPTIONS_VERSION = 52
_SET_CORE_OPTIONS = 53
_SET_CORE_OPTIONS_INTL = 54
_SET_CORE_OPTIONS_V2 = 67
_SET_CORE_OPTIONS_V2_INTL = 68
_MOST_CHOICES = 128


class _Pair(ctypes.Structure):
    """An option's key and its value, or a choice and its label."""

    _fields_ = (("key", c_char_p), ("value", c_char_p))


_CHOICES = (("choices", _Pair * _MOST_CHOICES), ("default", c_char_p))


class _Definition(ctypes.Structure):
    _fields_ = (("key", c_char_p), ("texts", c_char_p * 2), *_CHOICES)


class _DefinitionV2(ctypes.Structure):
    _fields_ = (("key", c_char_p), ("texts", c_char_p * 5), *_CHOICES)


def _pointer(address: int, index: int = 0) -> int:
    """Reads a member of a structure of pointers, which may itself be missing."""
    return (address and (c_void_p * 2).from_address(address)[index]) or 0


class CoreOptions:
    def __init__(self, chosen: Mapping[str, str]) -> None:
        self._chosen = chosen
        self._values = {key.encode(): text.encode() for key, text in chosen.items()}
        self._offered: dict[str, list[str]] = {}

    def answer(self, command: int, data: int) -> bool:
        """Serves a core's environment call. It declines those that are not about options."""
        if command == _GET_VARIABLE:
            variable = _Pair.from_address(data)
            variable.value = self._values.get(variable.key)
            return variable.key in self._values
        if command == _GET_VARIABLE_UPDATE:
            c_bool.from_address(data).value = False
        elif command == _GET_CORE_OPTIONS_VERSION:
            c_uint.from_address(data).value = 2
        elif command == _SET_VARIABLES:
            self._read_variables(data)
        elif command == _SET_CORE_OPTIONS:
            self._read_definitions(_Definition, data)
        elif command == _SET_CORE_OPTIONS_INTL:  # the English ones come first
            self._read_definitions(_Definition, _pointer(data))
        elif command == _SET_CORE_OPTIONS_V2:  # the definitions come after their categories
            self._read_definitions(_DefinitionV2, _pointer(data, 1))
        elif command == _SET_CORE_OPTIONS_V2_INTL:
            self._read_definitions(_DefinitionV2, _pointer(_pointer(data), 1))
        else:
            return False
        return True

    def check(self, of_other_cores: Collection[str]) -> None:
        for key, value in self._chosen.items():
            if key not in self._offered and key not in of_other_cores:
                valid = ", ".join(self._offered) or "none"
                raise RuntimeError(f"libretro.options: the core has no {key!r}. Valid: {valid}")
            if key in self._offered and value not in self._offered[key]:
                valid = ", ".join(self._offered[key])
                raise RuntimeError(f"libretro.options.{key} cannot be {value!r}. Valid: {valid}")

    def _read_variables(self, address: int) -> None:
        while (variable := _Pair.from_address(address)).key:  # "Title; default|other|other"
            self._offer(variable.key, variable.value.partition(b"; ")[2].split(b"|"), None)
            address += ctypes.sizeof(_Pair)

    def _read_definitions(self, kind: type[_Definition | _DefinitionV2], address: int) -> None:
        while address and (definition := kind.from_address(address)).key:
            choices = list(takewhile(bool, (choice.key for choice in definition.choices)))
            self._offer(definition.key, choices, definition.default)
            address += ctypes.sizeof(kind)

    def _offer(self, key: bytes, choices: list[bytes], default: bytes | None) -> None:
        self._offered[key.decode()] = [choice.decode(errors="replace") for choice in choices]
        if choices:
            self._values.setdefault(key, default if default and default in choices else choices[0])
