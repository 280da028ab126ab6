import pytest
from support.mapping import install_unmapped_brawl
from support.player import WAIT_MS, click, press, release, tap

from kumite.engine.registry import find_game
from kumite.games.emulated.gamefiles.catalog import game_file
from kumite.games.emulated.mapping.session import Step

LONG_MS = 180_000


def open_wizard(qtbot, window):
    page = window.open_page("Games")
    qtbot.waitUntil(lambda: not page.busy and any(g.id == "brawl" for g in page.gallery.games))
    page.gallery.show_items(page.gallery.games, lambda game: game.id == "brawl")
    qtbot.waitUntil(lambda: page.card.listing is not None)
    click(page.card.map)
    qtbot.waitUntil(
        lambda: bool(page.wizard) and page.wizard.view.glance is not None, timeout=WAIT_MS
    )
    return page.wizard


def wait_for(qtbot, wizard, panel):
    qtbot.waitUntil(lambda: wizard.panel is panel or bool(wizard.banner.text()), timeout=LONG_MS)
    assert not wizard.banner.text()


@pytest.mark.slow
def test_one_button_after_another_makes_a_rom_a_rated_game(qtbot, window, monkeypatch):
    install_unmapped_brawl(monkeypatch)
    wizard = open_wizard(qtbot, window)
    click(wizard.intro.automatic)
    click(wizard.work.cancel)
    wait_for(qtbot, wizard, wizard.intro)
    click(wizard.intro.automatic)
    wait_for(qtbot, wizard, wizard.review)
    qtbot.waitUntil(lambda: wizard.view.values.get("health") == [40, 20], timeout=WAIT_MS)
    click(wizard.review.swap)
    wait_for(qtbot, wizard, wizard.review)
    click(wizard.review.save)
    wait_for(qtbot, wizard, wizard.result)
    assert wizard.result.heading.text() == "The check failed" and not game_file("brawl").score
    click(wizard.result.back)
    wait_for(qtbot, wizard, wizard.review)
    click(wizard.review.swap)
    wait_for(qtbot, wizard, wizard.review)
    click(wizard.review.save)
    wait_for(qtbot, wizard, wizard.result)
    assert find_game("brawl").spec.rated and not wizard.unsaved
    assert game_file("brawl").fields["win_counter"].address == (0x8016, 0x8017)


@pytest.mark.medium
def test_a_person_marks_hits_with_real_keys(qtbot, window, monkeypatch, tmp_path):
    install_unmapped_brawl(monkeypatch, snapshots=False)
    wizard = open_wizard(qtbot, window)
    wizard.use_cheats(tmp_path / "cheat.7z")
    qtbot.waitUntil(lambda: "Cannot read" in wizard.banner.text(), timeout=WAIT_MS)
    click(wizard.intro.marked)
    tap(window, "Space")  # so that the test, and not the clock, says how many frames pass

    def run(frames, *keys):
        for key in keys:
            press(window, key)
        done = []
        wizard.game.order(lambda m: m.play(wizard.game._pads(), frames), done.append)
        qtbot.waitUntil(lambda: bool(done), timeout=WAIT_MS)
        for key in keys:
            release(window, key)

    way = [Step(10, "coin1 coin1 start2 p1.punch+p2.punch"), Step(24)]
    wizard.game.order(lambda mapper: mapper.session.follow(way))
    tap(window, "F8")
    assert wizard.panel is wizard.mark and not wizard.mark.finished.isEnabled()
    keys = wizard.window().context.settings.keys
    run(30, keys[0][3])
    for seat in (0, 1, 0, 1):
        run(12, keys[seat][4])
        tap(window, ("F6", "F5")[seat])
        for _ in range(8):
            run(12)
    assert "2 hits on P1, 2 on P2" in wizard.mark.tally.text()
    click(wizard.mark.finished)
    wait_for(qtbot, wizard, wizard.review)
    qtbot.waitUntil(lambda: wizard.view.values.get("health") == [40, 40], timeout=WAIT_MS)
    assert wizard.view.values["timer"] == [9]
    tap(window, "Escape")
    assert "not saved yet" in wizard.banner.text()
    tap(window, "Escape")
    assert not game_file("brawl").score
