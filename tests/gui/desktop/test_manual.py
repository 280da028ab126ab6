"""Help opens the manual, which is built from this clone and read in a real browser."""

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QDesktopServices
from support import require
from support.browser import Browser
from support.player import tap

from kumite.gui.desktop import manual
from kumite.gui.desktop.help import HelpDialog

FIRST_RESULT = "document.querySelector('.md-search-result__link')?.href"


def ask_for_manual(qtbot, window, monkeypatch):
    opened = []
    monkeypatch.setattr(QDesktopServices, "openUrl", lambda url: not opened.append(url.toString()))
    tap(window, "F1", Qt.KeyboardModifier.ShiftModifier)
    dialog = window.findChild(HelpDialog)
    qtbot.waitUntil(lambda: bool(opened or dialog.banner.text()))
    return opened, dialog.banner.text()


@pytest.mark.medium
def test_the_manual_opens_and_searches_with_no_other_host(qtbot, window, monkeypatch, tmp_path):
    require(manual.find_spec("mkdocs"), "MkDocs")
    [address], problem = ask_for_manual(qtbot, window, monkeypatch)
    assert not problem
    with Browser(tmp_path / "profile") as browser:
        browser.visit(address)
        browser.wait_for(
            "document.querySelector('.md-search-result__meta').textContent.includes('Type')"
        )
        browser.value("document.querySelector('.md-search__input').focus()")
        browser.call("Input.insertText", text="entries_per_day")
        browser.call("Input.dispatchKeyEvent", type="keyUp", key="y")
        browser.visit(browser.wait_for(FIRST_RESULT))
        text = browser.value("document.body.innerText")
        assert "entries_per_day\t10\t" in text and "start_timeout\t60" in text
        asked = [each["request"]["url"] for each in browser.reported("Network.requestWillBeSent")]
        assert all(url.startswith((address, "data:")) for url in asked)
        answers = [each["response"] for each in browser.reported("Network.responseReceived")]
        assert not [each["url"] for each in answers if each["status"] >= 400]


@pytest.mark.parametrize("is_packaged", [True, False])
def test_without_mkdocs_only_a_packaged_manual_opens(
    qtbot, window, monkeypatch, tmp_path, is_packaged
):
    monkeypatch.setattr(manual, "find_spec", lambda name: None)
    monkeypatch.setattr(manual, "RESOURCES", tmp_path)
    if is_packaged:
        (tmp_path / "manual").mkdir()
    opened, problem = ask_for_manual(qtbot, window, monkeypatch)
    assert bool(opened) == is_packaged == ("has no manual" not in problem)
