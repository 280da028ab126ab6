"""A whole competition, with a real server and real containers."""

import json
import os
import subprocess
from contextlib import closing

import pytest
from support.browser import Browser
from support.hubs import WALKER, Server, packed
from support.playing import KUMITE, wait_until, write_script
from support.results import FORMULA, HTML, TITLE

from kumite.hub.client.connection import Hub
from kumite.hub.client.login import remember
from kumite.replays.sharing.importing import import_file
from kumite.replays.store import Store
from kumite.replays.verify import verify

os.environ["QT_QPA_PLATFORM"] = "offscreen"
pytestmark = [pytest.mark.slow, pytest.mark.timeout(900), pytest.mark.shared_server]

SECRETS = {"ann": "ann's secret", FORMULA: "the other secret"}


def as_entrant(server, token, home, *arguments):
    variables = server.variables | {"KUMITE_HOME": str(home), "KUMITE_HUB_TOKEN": token}
    done = subprocess.run(
        [*KUMITE, *arguments], env=variables, capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("hub")
    keys = {"name": TITLE, "cpu_levels": [8], "ranked_after": 3, "most_matches": 4}
    with Server(folder, "--jobs", "1", **keys) as server:
        server.tokens = {}
        for (owner, secret), name in zip(SECRETS.items(), (HTML, "walker"), strict=True):
            made = as_entrant(server, "", server.home, "hub", "token", owner)
            token = server.tokens[owner] = made.strip()
            bot = write_script(folder, WALKER.format(secret=secret))
            as_entrant(server, token, folder / "entrant", "hub", "login", server.address)
            as_entrant(server, token, folder / "entrant", "agent", "submit", bot, "--name", name)
        for entry_id in (1, 2):
            server.wait_for(entry_id, "ranked", seconds=800)
        wait_until(lambda: all(entry.matches >= 4 for entry in server.registry.entries()), 280)
        wait_until(lambda: is_up_to_date(server))
        yield server
        assert "Traceback" not in server.said


def is_up_to_date(server):
    return [(len(server.call("matches").json()),)] == server.rows("SELECT count(*) FROM matches")


def between_entrants(server):
    return next(m for m in server.call("matches").json() if {m["p1"], m["p2"]} == {HTML, "walker"})


def test_both_are_ranked_against_the_cpu_and_each_other(server):
    rows = server.call("leaderboard").json()
    assert {row["agent"]: row["owner"] for row in rows} == {
        "cpu:8": "",
        HTML: "ann",
        "walker": FORMULA,
    }
    assert [row["rating"] for row in rows] == sorted((row["rating"] for row in rows), reverse=True)
    assert all(row["anchored"] and not row["forfeit_losses"] for row in rows)
    assert {row["owner"] for row in server.call("leaderboard?by=entrant").json()} == set(SECRETS)
    match = between_entrants(server)
    assert server.call(f"matches/{match['id']}").json() == match
    assert server.call(f"matches?before={match['id'] + 1}&limit=1").json() == [match]
    winner = server.call(f"agents/{match[('p1_id', 'p2_id')[match['winner']]]}").json()
    assert "first_win" in {award["achievement"] for award in winner["achievements"]}


def test_files_and_logs_are_their_owners_alone(server, tmp_path):
    for entry_id, (owner, secret) in enumerate(SECRETS.items(), 1):
        own, other = server.tokens[owner], server.tokens[(SECRETS.keys() - {owner}).pop()]
        shown = as_entrant(
            server, own, server.home.with_name("entrant"), "hub", "entries", "--json", str(entry_id)
        )
        log = json.loads(shown)["log"]
        assert {line for line in log if "secret" in line} == {secret} and log.count(secret) > 4
        assert server.call(f"entries/{entry_id}/file", own).content.startswith(b"PK")
        for route in ("file", "log"):
            assert server.call(f"entries/{entry_id}/{route}", other).status_code == 404
    (path := tmp_path / "m.kumite").write_bytes(
        server.call(f"matches/{between_entrants(server)['id']}/replay").content
    )
    with Store() as store:
        replay = store.replay(import_file(store, path).record.id)
        assert (replay.lines, replay.reports) == ([], [])
        assert {player.source for player in replay.record.players} == {"hub:1", "hub:2"}
        assert verify(store, replay.record.id).ok


def test_the_pages_in_chromium(server, tmp_path):
    match = between_entrants(server)
    pages = ("", "enter.html", "matches.html", "achievements.html", f"agents/{match['p1_id']}.html")
    with Browser(tmp_path / "profile") as browser:
        for page in (*pages, f"matches/{match['id']}.html"):
            browser.visit(f"{server.address}/{page}")
            text = browser.value("document.body.innerText")
            assert TITLE in text and "secret" not in text
            assert (server.address if page == "enter.html" else HTML) in text
            assert not browser.value("document.querySelector('img[src=x], main script, b')")
            assert browser.value("document.documentElement.scrollWidth") <= 1280
            browser.value("for (const image of document.images) image.loading = 'eager'")
            browser.wait_for("[...document.images].every(i => i.complete && i.naturalWidth)")
            for link in set(browser.value("[...document.links].map(a => a.pathname)")):
                assert server.call(link).ok, link
            (tmp_path / f"page-{page.replace('/', '-')}.png").write_bytes(browser.screenshot())
        assert browser.reported("Runtime.exceptionThrown") == []
        assert browser.reported("Log.entryAdded") == []


@pytest.mark.qt
def test_the_app_opens_a_match_in_the_studio(server, qtbot):
    from kumite.gui.app import application
    from kumite.gui.window import MainWindow

    application()
    remember(Hub(server.address))
    match = between_entrants(server)
    with closing(MainWindow()) as window:
        window.show()
        page = window.open_page("Hub")
        qtbot.waitUntil(lambda: len(page.leaderboard.table.items) == 3, timeout=60_000)
        page.tabs.open("Matches")
        qtbot.waitUntil(lambda: bool(page.matches.table.items), timeout=60_000)
        page.open_match(next(m for m in page.matches.table.items if m.id == match["id"]))
        qtbot.waitUntil(lambda: not page.isVisible(), timeout=60_000)
        qtbot.waitUntil(window.open_page("Replays").player.isVisible, timeout=120_000)
        (record,) = window.context.store().matches()
    assert (record.names, record.result.checksum) == ((match["p1"], match["p2"]), match["checksum"])


def test_an_entry_that_fails_is_rejected_with_its_own_log(server, tmp_path):
    """Run on the host, it would leave a file."""
    code = f"import pathlib\nprint('loading')\npathlib.Path({str(tmp_path)!r}, 'ran').touch()\n"
    reply = server.post(server.tokens["ann"], packed({"agent.py": f"{code}def act(o): ..."}))
    entry = server.wait_for(reply.json()["id"], "rejected")
    log = server.registry.log(entry.id)
    assert "FileNotFoundError" in entry.reason and "loading" in log and "line 3" in log
    assert not (tmp_path / "ran").exists()
