"""MkDocs hooks that write the manual's reference from the source.

A page asks for a part with a line such as `<!-- keys kumite.training.config.CloneConfig -->`.
Classes are read and not imported, since a wheel is built without Kumite's dependencies.
"""

import ast
import inspect
import json
import re
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import typer
from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files

from kumite.cli.main import app
from kumite.resources import RESOURCES

_CHANGELOG = Path(__file__).parents[1] / "CHANGELOG.md"


def on_files(files: Files, config: MkDocsConfig) -> None:
    changelog = _CHANGELOG.read_text(encoding="utf-8").replace("](docs/", "](")
    files.append(File.generated(config, "changelog.md", content=changelog))
    for portrait in (RESOURCES / "dojo" / "portraits").glob("*.png"):
        name = f"resources/dojo/portraits/{portrait.name}"
        files.append(File.generated(config, name, abs_src_path=str(portrait)))


def on_page_markdown(markdown: str, config: MkDocsConfig, **_: Any) -> str:
    def read(path: str) -> Any:
        handler = config.plugins["mkdocstrings"].get_handler("python")
        return handler.collect(path, handler.get_options({}))

    parts = {
        "keys": lambda path: keys_table(read(path), json.dumps),
        "fields": lambda path: keys_table(read(path), repr),
        "commands": lambda _: "\n\n".join(_commands(typer.main.get_command(app), [])),
        "achievements": lambda _: _achievements(),
    }
    markdown = markdown.replace("](../resources/", "](resources/")
    return re.sub(r"^<!-- (\w+) ?(\S*) -->$", lambda m: parts[m[1]](m[2]), markdown, flags=re.M)


def keys_table(kind: Any, spelt: Any) -> str:
    """Gives a class's docstring, with its `Attributes` as a table beside their defaults."""
    *texts, attributes = kind.docstring.parse("google")
    members, rows = kind.all_members, []
    for key in attributes.value:
        member = members.get(key.name) or members[f"{key.name}_"]  # as for `continue`
        default = default_of(member.final_target if member.is_alias else member)
        shown = "" if default in (None, "", (), [], {}) else f"`{spelt(default)}`"
        rows.append((f"`{key.name}`", shown, key.description))
    return "\n\n".join((*(text.value for text in texts), _table(("Key", "Default"), rows)))


def default_of(attribute: Any) -> Any:
    """Returns None unless the default is a literal, or a constant that is one."""
    node = ast.parse(str(attribute.value), mode="eval").body
    if isinstance(node, ast.Call):
        node = next((each.value for each in node.keywords if each.arg == "default"), None) or next(
            iter(node.args), node
        )
    if isinstance(node, ast.Name):
        constant = attribute.module[node.id]
        return default_of(constant.final_target if constant.is_alias else constant)
    try:
        return ast.literal_eval(node)
    except ValueError:
        return None


def _commands(command: Any, names: list[str]) -> Iterator[str]:
    if names:
        yield f"{'#' * (len(names) + 1)} kumite {' '.join(names)}"
        yield inspect.cleandoc(command.help)
    if hasattr(command, "commands"):
        for name in sorted(command.commands):
            yield from _commands(command.commands[name], [*names, name])
        return
    context = command.make_context("kumite", [], resilient_parsing=True)
    usage = " ".join(("kumite", *names, *command.collect_usage_pieces(context)))
    yield f"```text\n{re.sub('[{}]', '', usage)}\n```"
    rows = []
    for each in command.params:
        if record := each.get_help_record(context):
            name = re.sub(r" <(int|float|str|path)( range)?>", "", record[0])
            is_shown = isinstance(each.default, str | int | float) and each.default is not False
            default = f"`{each.default}`" if is_shown and each.default != "" else ""
            rows.append((f"`{name}`", default, each.help or ""))
    if rows:
        yield _table(("Argument", "Default"), rows)


def _achievements() -> str:
    defined = tomllib.loads((RESOURCES / "achievements.toml").read_text(encoding="utf-8"))
    rows = [(each["title"], each["description"]) for each in defined.values()]
    return _table(("Achievement",), rows)


def _table(heads: tuple[str, ...], rows: list[Any]) -> str:
    heads = (*heads, "Meaning")
    lines = (heads, ["---"] * len(heads), *rows)
    return "\n".join(f"| {' | '.join(line)} |".replace("\n", " ") for line in lines)
