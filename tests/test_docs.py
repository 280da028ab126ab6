"""The manual's commands are ones that Kumite takes, and its reference is whole and true.

`mkdocs build --strict` checks the links within the manual.
"""

import dataclasses
import re
import shlex
from pathlib import Path
from pkgutil import resolve_name

import pytest
import typer
import yaml

import kumite
from kumite.cli.main import app

ROOT = Path(__file__).parents[1]
PAGES = sorted((ROOT / "docs").rglob("*.md"))
OUTSIDE = [ROOT / "README.md", ROOT / "CONTRIBUTING.md"]
TEXT = "".join(page.read_text(encoding="utf-8") for page in PAGES)
# These are described under another heading, or are not the user's to set.
ELSEWHERE = {
    "TrainingConfig": "network ppo rewards league clone rllib",
    "GameFile": "id path characters screen ram mame libretro fields rules start choices diambra "
    "rom retro_states kept_states",
    "Achievement": "id",
    "EnvironmentSettings": "game_id render_mode rank n_players tower show_final disable_keyboard "
    "disable_joystick splash_screen env_address grpc_timeout super_art fighting_style "
    "ultimate_style speed_mode",
}


@pytest.mark.parametrize("page", OUTSIDE, ids=lambda page: page.name)
def test_its_links_lead_somewhere(page):
    for name in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text(encoding="utf-8")):
        assert (ROOT / name).exists()


def test_the_paths_that_the_manual_names_exist():
    folders = "examples|benchmarks|tools|tests|resources"
    paths = set(re.findall(rf"`((?:{folders})/[\w./-]+)", TEXT))
    assert paths and not [path for path in paths if not (ROOT / path).exists()]


@pytest.mark.parametrize("page", OUTSIDE + PAGES, ids=lambda page: page.name)
def test_its_commands_parse(page):
    blocks = re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(encoding="utf-8"), re.M | re.S)
    lines = "".join(text for language, text in blocks if language in ("", "sh"))
    for line in re.findall(r"^(?:uv run )?kumite (.*)", lines, re.MULTILINE):
        command, words = typer.main.get_command(app), shlex.split(line, comments=True)
        while words and words[0][0] != "-" and hasattr(command, "commands"):
            command = command.commands[words.pop(0)]
        if words:
            command.make_context("kumite", words)  # raises on an unknown flag or a spare word


def test_the_reference_has_every_public_name():
    shown = set(re.findall(r"^(?::::|<!-- fields) kumite\.(\w+)", TEXT, re.MULTILINE))
    assert set(kumite.__all__) - shown == {"Roles", "SpaceTypes"}  # given with their settings


@pytest.mark.parametrize("path", re.findall(r"^<!-- (?:keys|fields) (\S+) -->", TEXT, re.MULTILINE))
def test_a_table_of_keys_describes_each_key(path):
    kind = resolve_name(path)
    if dataclasses.is_dataclass(kind):
        keys = {field.name for field in dataclasses.fields(kind)}
    else:
        keys = {field.alias or name for name, field in kind.model_fields.items()}
    described = re.findall(r"^(?: {4}| {8})(\w+): ", kind.__doc__.split("Attributes:")[1], re.M)
    assert {*described, *ELSEWHERE.get(kind.__name__, "").split()} == keys


def test_the_citation_and_the_changelog_are_of_this_version():
    citation = yaml.safe_load((ROOT / "CITATION.cff").read_text(encoding="utf-8"))
    assert citation["version"] == kumite.__version__
    assert f"\n## {kumite.__version__}\n" in (ROOT / "CHANGELOG.md").read_text(encoding="utf-8")
