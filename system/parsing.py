"""Reads TOML, YAML and JSON that other people wrote. Past a limit comes a quick refusal.

Each reader takes the `name` that its messages give to the text, and the kind of error to raise.
The limits are listed in docs/input-files.md.
"""

import json
import re
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from kumite.errors import KumiteError, UsageError, invisible_cause

if TYPE_CHECKING:
    from pydantic import TypeAdapter

_Shape = TypeVar("_Shape")


class ParseLimits(NamedTuple):
    size: int  # characters
    values: int  # keys count too


SETTINGS_LIMITS = ParseLimits(size=1_000_000, values=50_000)
JSON_LIMITS = ParseLimits(size=64_000_000, values=2_000_000)
MOST_DEPTH = 32
MOST_DIGITS = 100

_TOO_DEEP = f"it is nested more than {MOST_DEPTH} levels deep"
_LONG_NUMBER = f"it has a number of more than {MOST_DIGITS} digits"

# A closing quote is optional, so that a text without one is still scanned only once.
_TOML_STRING_OR_COMMENT = re.compile(
    r'''"""(?:[^"\\]++|\\.|"(?!""))*+"{0,5}'''
    r"""|'''(?:[^']++|'(?!''))*+'{0,5}"""
    r"""|"(?P<escaped>(?:[^"\\\n]++|\\.)*+)"?"""
    r"""|'[^'\n]*+'?"""
    r"|#[^\n]*+",
    re.DOTALL,
)
_JSON_STRING = re.compile(rb'"(?:[^"\\]++|\\.)*+"?', re.DOTALL)
_PROSE_KEY = re.compile(r"""\b(description|instructions)["']?[ \t]*=[ \t]*\Z""", re.IGNORECASE)
_PATH_FIX = "In a path, write / in place of \\, or put the path in 'single quotes'."


class _Refused(Exception):
    """The text is past a limit, or would be misread. The message says why."""


@contextmanager
def _refusing(name: object, fault: type[KumiteError]) -> Iterator[None]:
    try:
        yield
    except _Refused as refusal:
        raise fault(f"{name} cannot be read: {str(refusal).rstrip('.')}.") from None


def _check_amount(limits: ParseLimits, size: int = 0, values: int = 0, when: str = "") -> None:
    if size > limits.size:
        raise _Refused(f"it is over {limits.size // 10**6:,} MB{when}")
    if values > limits.values:
        raise _Refused(f"it has more than {limits.values:,} keys and values{when}")


def parse_toml(text: str, name: object, fault: type[KumiteError] = UsageError) -> dict[str, Any]:
    with _refusing(name, fault):
        _check_amount(SETTINGS_LIMITS, size=len(text))
        _check_toml_outline(_TOML_STRING_OR_COMMENT.sub('"', text))
        try:
            table = tomllib.loads(text)
        except RecursionError:
            raise _Refused(_TOO_DEEP) from None
        except tomllib.TOMLDecodeError as error:
            place = re.search(r"at line (\d+)", str(error))
            hint = _toml_hint(text.split("\n")[int(place[1]) - 1 if place else -1])
            raise fault(f"{name} is not valid TOML: {error}.{hint}") from error
        _check_depth(table)
        _check_backslashes(text)
    return table


def _check_toml_outline(outline: str) -> None:
    """This runs before `tomllib`, whose memory grows with the square of a dotted key's length."""
    _check_amount(SETTINGS_LIMITS, values=sum(map(outline.count, ".==,[")))
    if any(key.count(".") >= MOST_DEPTH for key in re.split(r"[\n=,\[\]{}]", outline)):
        raise _Refused(_TOO_DEEP)
    numbers = re.findall(r"(?<![\w-])-?\d\w*+", outline)
    if any(len(number) > MOST_DIGITS for number in numbers):
        raise _Refused(_LONG_NUMBER)


def _check_depth(value: object, depth: int = 1) -> None:
    if isinstance(value, dict | list):
        if depth > MOST_DEPTH:
            raise _Refused(_TOO_DEEP)
        for part in value.values() if isinstance(value, dict) else value:
            _check_depth(part, depth + 1)


def _toml_hint(line: str) -> str:
    if "\\" in line:
        return f" {_PATH_FIX}"
    if re.search("[\u2018\u2019\u201c-\u201e]", line):
        return " Use straight quotes."
    return invisible_cause(line.strip(" \t\r"), "The line")


def _check_backslashes(text: str) -> None:
    r"""A path such as "C:\new\bot.py" is valid TOML, with a line break and a backspace in it."""
    for found in _TOML_STRING_OR_COMMENT.finditer(text):
        start = found.start()
        if _is_windows_path(found["escaped"] or "") and not _PROSE_KEY.search(
            text, max(start - 80, 0), start
        ):
            line = text.count("\n", 0, start) + 1
            raise _Refused(
                f"in line {line}, a backslash between double quotes makes a control character "
                f"of the letter after it. {_PATH_FIX}"
            )


def _is_windows_path(string: str) -> bool:
    """`string` is as it was typed. Where it is no path, its escapes stand for what they say."""
    string = string.replace("\\\\", "/")
    if not re.search(r"\S\\[btnfr]\w", string):
        return False
    is_rooted = re.match(r"([A-Za-z]:|\.\.?|~)[\\/]", string)
    return bool(is_rooted or " " not in string or re.search(r"\.\w{1,12}$", string))


def parse_yaml(
    text: str, name: object, fault: type[KumiteError] = UsageError, as_text: bool = False
) -> dict[str, Any]:
    """Keys stay as they were typed. With `as_text` values do too: `010` and `no` are text."""
    import yaml

    with _refusing(name, fault):
        _check_amount(SETTINGS_LIMITS, size=len(text))
        try:
            _check_yaml_events(text)
            table = yaml.load(text, _yaml_loader(as_text))
        # A value that does not fit its tag, as in `!!bool 3`, raises a plain error.
        except (yaml.YAMLError, ValueError, LookupError, AttributeError) as error:
            cause = " ".join(str(error).replace('in "<unicode string>",', "in").split())
            raise fault(f"{name} is not valid YAML: {cause}.{_invisible_in(text)}") from error
    if not isinstance(table, dict):
        raise fault(f"{name} must hold lines of the form `key: value`.{_invisible_in(text)}")
    return table


class _YamlCollection:
    """A mapping or a sequence whose end has not been reached."""

    def __init__(self, anchor: str | None, is_mapping: bool, size: int, values: int) -> None:
        self.anchor, self.is_mapping = anchor, is_mapping
        self.size_before, self.values_before = size, values
        self.keys: set[str] = set()
        self.children = self.height = 0

    def add(self, text: str | None, line: int) -> None:
        """`text` is None for a child that is not a scalar."""
        self.children += 1
        if not self.is_mapping or self.children % 2 == 0:
            return
        if text is None:
            raise _Refused(f"the key in line {line} is not plain text")
        if text in self.keys:
            raise _Refused(f"the key {text[:80]!r} is set a second time in line {line}. Keep one")
        if cause := invisible_cause(text.strip(" "), "It"):
            raise _Refused(f"the key in line {line} is not what it seems.{cause}")
        self.keys.add(text)


def _check_yaml_events(text: str) -> None:
    """Counts an alias or a merge as all that it stands for, before anything is built."""
    import yaml

    size = values = 0
    anchors: dict[str | None, tuple[int, int, int]] = {}  # the size, values and height of each
    stack = [_YamlCollection(None, False, 0, 0)]
    for event in yaml.parse(text, yaml.CSafeLoader):
        height = 0
        if isinstance(event, yaml.NodeEvent):
            line = event.start_mark.line + 1 if event.start_mark else 0
            stack[-1].add(event.value if isinstance(event, yaml.ScalarEvent) else None, line)
        if isinstance(event, yaml.ScalarEvent):
            anchors[event.anchor] = (len(event.value), 1, 0)
            size, values = size + len(event.value), values + 1
        elif isinstance(event, yaml.AliasEvent):
            if event.anchor not in anchors:
                raise _Refused(f"the alias in line {line} names no anchor that ends before it")
            more_size, more_values, height = anchors[event.anchor]
            size, values = size + more_size, values + more_values
        elif isinstance(event, yaml.CollectionStartEvent):
            is_mapping = isinstance(event, yaml.MappingStartEvent)
            stack.append(_YamlCollection(event.anchor, is_mapping, size, values))
            values += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            ended = stack.pop()
            height = ended.height + 1
            anchors[ended.anchor] = (size - ended.size_before, values - ended.values_before, height)
        stack[-1].height = max(stack[-1].height, height)
        if len(stack) - 1 + height > MOST_DEPTH:
            raise _Refused(_TOO_DEEP)
        _check_amount(SETTINGS_LIMITS, size, values, " once its aliases are written out")


@cache
def _yaml_loader(as_text: bool) -> Any:
    import yaml

    class Loader(yaml.CSafeLoader):
        def construct_mapping(self, node: Any, deep: bool = False) -> dict[Any, Any]:
            self.flatten_mapping(node)
            return {key.value: self.construct_object(value, deep) for key, value in node.value}

        def construct_tuple(self, node: Any) -> list[Any]:
            return self.construct_sequence(node)

        def construct_object(self, node: Any, deep: bool = False) -> Any:
            if as_text and isinstance(node, yaml.ScalarNode):
                return node.value
            if node.tag.endswith((":int", ":float")) and len(node.value) > MOST_DIGITS:
                raise _Refused(_LONG_NUMBER)
            return super().construct_object(node, deep)

    # DIAMBRA's files have this tag. No other Python tag is read.
    Loader.add_constructor("tag:yaml.org,2002:python/tuple", Loader.construct_tuple)
    return Loader


def parse_json(
    data: bytes | str,
    name: object = "The message",
    fault: type[KumiteError] = UsageError,
) -> Any:
    with _refusing(name, fault):
        try:
            text = data if isinstance(data, str) else data.decode("utf-8-sig")
            _check_json_outline(text.encode(errors="replace"))
            return _JSON_DECODER.decode(text)
        except UnicodeError as error:
            raise fault(f"{name} is not UTF-8 text. Save it as UTF-8.") from error
        except ValueError as error:
            hint = _invisible_in(error.doc) if isinstance(error, json.JSONDecodeError) else ""
            raise fault(f"{name} is not valid JSON: {error}.{hint}") from error


def parse_json_as(
    shape: "TypeAdapter[_Shape]",
    data: bytes | str,
    name: object = "The message",
    fault: type[KumiteError] = UsageError,
) -> _Shape:
    """Reads JSON that a program wrote from a value of this `shape`."""
    from pydantic import ValidationError

    with _refusing(name, fault):
        encoded = data.encode(errors="replace") if isinstance(data, str) else data
        _check_json_outline(encoded)
        try:
            return shape.validate_json(encoded)
        except ValidationError as error:
            first = error.errors(include_input=False)[0]
            place = ".".join(map(str, first["loc"]))[:80]
            raise _Refused(f"{place}: {first['msg']}" if place else first["msg"]) from error


def _check_json_outline(data: bytes) -> None:
    _check_amount(JSON_LIMITS, size=len(data))
    if len(data) <= MOST_DIGITS and data.count(b"[") + data.count(b"{") <= MOST_DEPTH:
        return  # the usual message of a step is within every limit
    outline, strings = _JSON_STRING.subn(b"", data, count=JSON_LIMITS.values + 1)
    _check_amount(JSON_LIMITS, values=max(strings, sum(map(outline.count, b",:[{"))))
    if b"0" * (MOST_DIGITS + 1) in outline.translate(_DIGITS_AS_ZERO):
        raise _Refused(_LONG_NUMBER)
    brackets = outline.translate(_BRACES_AS_BRACKETS, _ALL_BUT_BRACKETS)
    for _ in range(MOST_DEPTH):  # each pass takes away the innermost level
        brackets = brackets.replace(b"[]", b"")
    if b"[]" in brackets or brackets.count(b"[") > MOST_DEPTH:
        raise _Refused(_TOO_DEEP)


def _json_object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    table: dict[str, Any] = {}
    for key, value in pairs:
        if key in table:
            raise _Refused(f"the key {key[:80]!r} is set twice. Keep one")
        table[key] = value
    return table


_JSON_DECODER = json.JSONDecoder(object_pairs_hook=_json_object)
_DIGITS_AS_ZERO = bytes.maketrans(b"123456789", b"0" * 9)
_BRACES_AS_BRACKETS = bytes.maketrans(b"{}", b"[]")
_ALL_BUT_BRACKETS = bytes(set(range(256)) - set(b"[]{}"))


def _invisible_in(text: str) -> str:
    """Names the first line with a character that cannot be seen, if there is one."""
    for number, line in enumerate(text[: SETTINGS_LIMITS.size].split("\n"), 1):
        if cause := invisible_cause(line.replace("\t", " ").strip(" \r"), f"Line {number}"):
            return cause
    return ""
