import csv
import json
import shutil
from html.parser import HTMLParser
from urllib.parse import urlsplit

import cv2
import numpy as np
import pytest
from support.browser import Browser
from support.playing import play, wait_until
from support.results import FORMULA, HTML, TITLE, awkward_tournament
from support.tournaments import enter, run

from kumite.cli.main import main
from kumite.errors import KumiteError, UsageError
from kumite.matches.site.publishing import Publication, publish
from kumite.matches.tournaments.standings import standings_of
from kumite.replays.library import CleanUp, ReplayLibrary
from kumite.replays.store import Store


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    folder = tmp_path_factory.mktemp("private-folder")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("KUMITE_HOME", str(folder))
        store = Store()
        awkward_tournament(store, folder)
    with store:
        yield store


@pytest.fixture(scope="module")
def site(store, tmp_path_factory):
    folder = tmp_path_factory.mktemp("published") / "Zoë's #1 site"
    assert publish(store, Publication(folder, videos=1)) == []
    return folder


def results_of(site):
    return json.loads((site / "results.json").read_text())


def export(monkeypatch, store, *arguments):
    monkeypatch.setenv("KUMITE_HOME", str(store.path.parent))
    with pytest.raises(SystemExit) as stop:
        main(["tournament", "export", *map(str, arguments)])
    return stop.value.code


@pytest.mark.medium
def test_json_agrees_with_the_standings(store, tmp_path, monkeypatch):
    assert export(monkeypatch, store, 1, tmp_path / "results.JSON") == 0
    results = json.loads((tmp_path / "results.JSON").read_text())
    (tournament,) = results["tournaments"]
    assert (results["version"], results["title"], len(results["matches"])) == (1, TITLE, 6)
    rows = tournament["standings"]
    assert [(row["agent"], row["wins"]) for row in rows] == [("cpu:8", 2), (HTML, 0), (FORMULA, 0)]
    assert rows[2]["forfeit_losses"] == standings_of(store, 1).rows[2].tally.forfeit_losses > 0
    ratings = [row.rating.elo for row in standings_of(store, 1).rows]
    assert [row["rating"] for row in rows] == pytest.approx(ratings, abs=0.05)


@pytest.mark.parametrize("table", ["standings", "matches"])
def test_a_formula_stays_text_in_a_csv(store, tmp_path, monkeypatch, table):
    assert export(monkeypatch, store, "all", tmp_path / "a.csv", "--table", table) == 0
    with (tmp_path / "a.csv").open(encoding="utf-8-sig", newline="") as file:
        cells = {cell for line in csv.reader(file) for cell in line}
    assert {HTML, f"'{FORMULA}"} <= cells
    assert not [cell for cell in cells if cell.startswith(("=", "+", "@"))]


def test_wrong_requests_write_nothing(store, tmp_path, monkeypatch):
    (tmp_path / "index.html").write_text("mine")
    for arguments in (
        ("all", tmp_path, "--videos", 0),
        ("all", tmp_path / "a.xlsx", "--videos", 0),
        (9, tmp_path / "a.csv"),
        ("latest", tmp_path / "a.csv"),
        (1, tmp_path / "a.csv", "--table", "owners"),
    ):
        assert export(monkeypatch, store, *arguments) == 2
    assert export(monkeypatch, store, 1, tmp_path / "missing" / "a.json") == 1
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [
        ("index.html", "mine")
    ]


def test_an_empty_store_has_nothing_to_export(tmp_path):
    with Store() as empty, pytest.raises(KumiteError, match="no results yet") as refusal:
        publish(empty, Publication(tmp_path / "site"))
    assert not isinstance(refusal.value, UsageError) and not (tmp_path / "site").exists()


class Links(HTMLParser):
    def __init__(self, page):
        super().__init__()
        self.targets, self.ids = [], {""}
        self.feed(page.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.targets += [value for name, value in attributes if name in ("href", "src")]
        self.ids |= {value for name, value in attributes if name == "id"}


def assert_whole(site):
    pages = {page.resolve(): Links(page) for page in site.rglob("*.html")}
    for page, links in pages.items():
        for target in (urlsplit(each) for each in links.targets if each != "data:,"):
            path = (page.parent / (target.path or page.name)).resolve()
            assert not target.netloc and path.is_file(), (page, target)
            assert not target.fragment or target.fragment in pages[path].ids
    return len(pages)


def test_every_link_leads_somewhere_and_nothing_private_is_published(site):
    assert assert_whole(site) == 3 + 1 + 3 + 6
    for path in site.rglob("*.*"):
        assert b"private" not in path.read_bytes(), path


def test_the_next_export_keeps_videos_and_removes_only_its_own_files(store, site, tmp_path):
    copy = shutil.copytree(site, tmp_path / "copy")
    (copy / "CNAME").write_text("mine")
    (video,) = copy.rglob("*.mp4")
    made = video.stat().st_mtime_ns
    publish(store, Publication(copy, videos=1))
    assert video.stat().st_mtime_ns == made
    publish(store, Publication(copy, 1, videos=0))
    assert not video.exists() and (copy / "CNAME").exists()
    assert_whole(copy)


def test_brackets_arcade_runs_and_cleaned_up_matches_have_pages(tmp_path):
    with Store() as store:
        run(store, "cpu:8", "cpu:7", "idle", format="knockout")
        run(store, "idle", format="arcade")
        enter(store, "cpu:2", "cpu:3")
        play("cpu:8", "idle", store)
        publish(store, Publication(tmp_path / "site", videos=0))
        ReplayLibrary(store).clean_up(CleanUp())
        assert publish(store, Publication(tmp_path / "site")) == []
    assert_whole(tmp_path / "site")
    assert "Bye" in (tmp_path / "site/tournaments/1.html").read_text(encoding="utf-8")
    results = results_of(tmp_path / "site")
    assert [board["kind"] for board in results["leaderboards"]] == ["rating", "arcade"]
    assert results["achievements"]


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    with Browser(tmp_path_factory.mktemp("chromium")) as browser:
        yield browser


def test_in_chromium_names_stay_text_and_nothing_fails(browser, site):
    results = results_of(site)
    agent = next(each["id"] for each in results["agents"] if each["name"] == HTML)
    match = next(m["id"] for m in results["matches"] if {m["p1"], m["p2"]} == {HTML, FORMULA})
    browser.resize(390, 800)
    for page in ("index", "tournaments/1", f"agents/{agent}", f"matches/{match}", "matches"):
        browser.open(site / f"{page}.html")
        text = browser.value("document.body.innerText")
        assert HTML in text and FORMULA in text, page
        assert browser.value("document.querySelectorAll('b, [onerror], body script').length") == 0
        assert browser.value("getComputedStyle(document.body).backgroundColor") == "rgb(15, 18, 24)"
        assert browser.value("document.documentElement.scrollWidth") <= 390
    browser.value("document.querySelector('input').focus()")
    browser.call("Input.insertText", text="KNOCKOUT")
    assert browser.value("document.querySelectorAll('tbody tr:not([hidden])').length") == 2
    assert not browser.reported("Log.entryAdded") + browser.reported("Runtime.exceptionThrown")
    addresses = [sent["request"]["url"] for sent in browser.reported("Network.requestWillBeSent")]
    assert addresses and all(each.startswith(("file:", "data:")) for each in addresses)


@pytest.mark.medium
def test_in_chromium_an_achievement_leads_to_its_frame_of_the_video(browser, site):
    (video,) = site.rglob("*.mp4")
    match = int(video.name.partition("-")[0])
    award = next(each for each in results_of(site)["achievements"] if each["match"] == match)
    browser.resize(1280, 720)
    browser.open(site / "agents" / f"{award['agent_id']}.html")
    browser.follow(f"a[href$='{match}.html#frame-{award['frame']}']")
    shown_time = "v => v && v.readyState > 1 && !v.seeking && v.currentTime"
    seconds = browser.wait_for(f"({shown_time})(document.querySelector('video'))")
    assert int(seconds * 60) == award["frame"]
    box = browser.value("document.querySelector('video').getBoundingClientRect().toJSON()")
    still = cv2.imdecode(
        np.fromfile(next(site.rglob(f"{match}-*-{award['frame']}.png")), np.uint8), 1
    )

    def difference():
        shot = cv2.imdecode(np.frombuffer(browser.screenshot(), np.uint8), 1)
        half = box["height"] * still.shape[1] / still.shape[0] / 2
        shown = shot[int(box["top"]) : int(box["bottom"]), int(640 - half) : int(640 + half)]
        first, second = (
            cv2.resize(p, (48, 28), interpolation=cv2.INTER_AREA) for p in (shown, still)
        )
        return np.abs(first[:20].astype(int) - second[:20]).mean()  # above the player's controls

    wait_until(lambda: difference() < 8)  # the frame is painted some time after the seek
