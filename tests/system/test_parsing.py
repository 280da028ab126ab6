import json
import tomllib
import tracemalloc

import pytest
import tomlkit
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import TypeAdapter

from kumite.errors import AgentError, UsageError, unknown
from kumite.system.parsing import parse_json, parse_json_as, parse_toml, parse_yaml


def typed_json(text, *more):
    return parse_json_as(TypeAdapter(object), text, *more)


def doubling(line, levels=30):
    lines = (line.format(new=f"k{n + 1}", old=f"k{n}") for n in range(levels))
    return "k0: &k0 {a: 1, b: 2}\n" + "\n".join(lines)


DEEP, MANY, LONG = "32 levels deep", "keys and values", "100 digits"
PAST_A_LIMIT = {
    "dotted key": (parse_toml, "a." * 20_000 + "b = 1", DEEP),
    "quoted dotted key": (parse_toml, "'a' . \"#\"." * 5000 + "b = 1", DEEP),
    "dotted header": (parse_toml, "[" + "a." * 20_000 + "b]", DEEP),
    "dotted inline key": (parse_toml, "x = {" + "a." * 20_000 + "b = 1}", DEEP),
    "key after a string": (parse_toml, 'x = """a""""\n' + "a." * 20_000 + "b = 1", DEEP),
    "header and key": (parse_toml, "[" + "a." * 20 + "b]\n" + "a." * 20 + "b = 1", DEEP),
    "arrays": (parse_toml, "a = " + "[" * 33 + "]" * 33, DEEP),
    "inline tables": (parse_toml, "a = " + "{a=" * 5000, DEEP),
    "many keys": (parse_toml, "".join(f"k{n}{'.a' * 30}=1\n" for n in range(9000)), MANY),
    "hexadecimal": (parse_toml, "a = 0x" + "f" * 900_000, LONG),
    "fraction": (parse_toml, "a = 0." + "1" * 900_000, LONG),
    "long TOML": (parse_toml, "#" * 1_000_001, "over 1 MB"),
    "aliases": (parse_yaml, doubling("{new}: &{new} [*{old}, *{old}]"), MANY),
    "merges": (parse_yaml, doubling("{new}: &{new} {{<<: [*{old}, *{old}]}}"), MANY),
    "chain of aliases": (parse_yaml, doubling("{new}: &{new} [*{old}]", 40), DEEP),
    "repeated text": (parse_yaml, f"a: &a {'x' * 400_000}\nb: [*a, *a]", "over 1 MB"),
    "alias to itself": (parse_yaml, "a: &a [*a]", "names no anchor"),
    "flow": (parse_yaml, "a: " + "[" * 500, DEEP),
    "block": (parse_yaml, "- " * 400_000, DEEP),
    "base 60": (parse_yaml, "a: " + "1:" * 20_000 + "1", LONG),
    "tagged number": (parse_yaml, "a: !!int '0x" + "f" * 9000 + "'", LONG),
    "open JSON": (parse_json, "[" * 500_000, DEEP),
    "closed JSON": (parse_json, '{"a":' * 33 + "1" + "}" * 33, DEEP),
    "many in JSON": (parse_json, "[" + "[]," * 1_100_000 + "1]", MANY),
    "number in JSON": (parse_json, "1" * 101, LONG),
    "typed JSON": (typed_json, "[" * 33 + "]" * 33, DEEP),
}


@pytest.mark.parametrize("case", PAST_A_LIMIT)
def test_past_a_limit_comes_a_refusal_that_costs_little_memory(case):
    parse, text, words = PAST_A_LIMIT[case]
    tracemalloc.start()
    try:
        with pytest.raises(AgentError, match=f"^Theirs cannot be read: .*{words}"):
            parse(text, "Theirs", AgentError)
        assert tracemalloc.get_traced_memory()[1] < 30e6
    finally:
        tracemalloc.stop()


TEXT = st.text(" .#=[]{},:'\"\\a1é", max_size=60)
VALUES = st.recursive(
    st.booleans() | st.integers(-(2**63), 2**63) | st.floats(allow_nan=False) | TEXT,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXT, inner, max_size=3),
    max_leaves=10,
)


@pytest.mark.medium
@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.dictionaries(TEXT, VALUES, max_size=4))
def test_within_the_limits_all_is_read_as_it_was_written(table):
    table["dots"] = "a." * 50 + "[" * 50 + "1" * 200
    assert parse_toml(tomlkit.dumps(table), "It") == table
    assert parse_yaml(yaml.safe_dump(table), "It") == table
    assert parse_json(json.dumps(table)) == typed_json(json.dumps(table)) == table


def test_the_deepest_nesting_that_is_allowed_is_read():
    nested = "[" * 31 + "]" * 31
    assert parse_toml(f"a = {nested}", "It") == parse_yaml(f"a: {nested}", "It")
    assert parse_json(f'{{"a": {nested}}}') == {"a": json.loads(nested)}


def test_a_merged_key_may_be_set_again_and_text_may_stay_text():
    text = "base: &base {no: 010, b: 1}\nmore: {<<: *base, b: !!python/tuple [2]}"
    assert parse_yaml(text, "It")["more"] == {"no": 8, "b": [2]}
    assert parse_yaml(text, "It", as_text=True)["more"] == {"no": "010", "b": ["2"]}


@pytest.mark.parametrize(
    ("parse", "text", "words"),
    [
        (parse_yaml, "a:\n  b: 1\n  'b': 2", "'b' is set a second time in line 3"),
        (parse_json, '{"a": {"b": 1, "b": 2}}', "'b' is set twice"),
        (parse_yaml, "? [a]\n: 1", "line 1 is not plain text"),
        (parse_yaml, "a: !!bool 3", "not valid YAML"),
        (parse_yaml, "a: !!timestamp 3", "not valid YAML"),
        (parse_yaml, "a: !!python/name:len", "not valid YAML"),
        (parse_yaml, "a:\n\u00a0\u00a0b: 1", "line 2 .* no-break space"),
        (parse_yaml, "a:\u00a01", "Line 1 holds a no-break space"),
        (parse_toml, "a = 1\nb =\u00a02", r"line 2.* no-break space \(U\+00A0\)"),
        (parse_toml, "\u200ba = 1", "zero width space"),
        (parse_json, '{\n"a":\u202f1}', "Line 2 holds a narrow no-break space"),
        (parse_toml, r'a = "C:\Users\me"', "write / in place of"),
    ],
)
def test_what_would_be_misread_is_refused_with_its_cause(parse, text, words):
    with pytest.raises(UsageError, match=words):
        parse(text, "It")


@pytest.mark.parametrize(
    "path",
    [r"C:\new\bot.py", r"D:\roms and more", r"bots\new", r"my bots\first.py", r"\\nas\roms"],
)
def test_a_windows_path_that_parses_as_something_else_is_refused(path):
    with pytest.raises(UsageError, match=r"in line 2, a backslash .* 'single quotes'"):
        parse_toml(f'a = 1\npaths = ["{path}"]', "It")
    assert parse_toml(f"path = '{path}'", "It") == {"path": path}


@pytest.mark.parametrize(
    "line",
    [
        r'path = "C:\\new\\bot.py"',
        r'description = "Mine.\nexample.org"',
        r'motto = "Two lines\nof text"',
        r'args = ["--separator", "\t"]',
        r'text = """a\nb"""',
        r'# path = "C:\new"',
    ],
)
def test_an_escape_that_is_meant_stands(line):
    assert parse_toml(line, "It") == tomllib.loads(line)


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ("Ren ", "It ends with a space. Did you mean 'Ren'?"),
        (" Ren", "It starts with a space."),
        ("Ren\u00a0", "It holds a no-break space (U+00A0)."),
        ("R\u200ben", "It holds a zero width space (U+200B)."),
        ("C:\ren", "which is what \\r means between double quotes"),
        ("Rem", "'Rem'. Did you mean 'Ren'?"),
    ],
)
def test_an_unknown_name_is_given_its_invisible_cause(given, words):
    assert words in str(unknown("character", given, ["Ren"]))
