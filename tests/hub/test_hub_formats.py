"""Every later version must open the samples in `formats`. Add to them, but never change one."""

import sqlite3
import tomllib
from contextlib import closing
from pathlib import Path

import pytest

from kumite.errors import KumiteError
from kumite.hub.client import login
from kumite.hub.client.connection import Hub
from kumite.hub.competition import read_competition
from kumite.hub.registry import Registry

SAMPLES = Path(__file__).with_name("formats")


def test_the_organisers_file():
    written = tomllib.loads((SAMPLES / "hub-1.toml").read_text())
    assert read_competition(SAMPLES / "hub-1.toml").model_dump().items() >= written.items()


def test_the_database(home):
    (home / "hub").mkdir(parents=True)
    with closing(sqlite3.connect(home / "hub" / "hub.db")) as database:
        database.executescript((SAMPLES / "hub-1.sql").read_text("utf-8"))
    registry = Registry()
    assert (registry.name, registry.holder_of("kumite_sample")) == ("Spring Cup", "Zoë")
    assert [(e.name, e.state, e.games, e.matches, e.reason) for e in registry.entries("Zoë")] == [
        ("bot 1", "ranked", ["dojo"], 10, ""),
        ("bot 2", "rejected", [], 0, "broken"),
    ]
    registry.add_to_log(1, "played")
    assert registry.log(1) == "checked\n\nplayed"
    files = registry.files.package_of(1), registry.files.folder_of(1), registry.files.store_path
    assert [path.relative_to(home).as_posix() for path in files] == [
        *("hub/uploads/1.kumite-agent", "hub/entries/1", "hub/matches.db")
    ]


def test_a_login_is_read_and_a_newer_one_is_left_untouched(home):
    home.mkdir()
    (path := home / "hub-login.toml").write_text((SAMPLES / "hub-login-1.toml").read_text())
    assert login.saved_hub(with_token=False) == Hub("https://hub.example.org", "cert.pem")
    path.write_text("format = 2")
    for change in (login.log_out, lambda: login.remember(Hub("https://hub.example.org"))):
        with pytest.raises(KumiteError, match="newer Kumite"):
            change()
    assert path.read_text() == "format = 2"


def test_a_certificate_whose_name_starts_with_a_tilde_is_looked_for():
    with pytest.raises(KumiteError, match="no certificate at ~cert"):
        login.hub_at("localhost", "", Path("~cert.pem"))
