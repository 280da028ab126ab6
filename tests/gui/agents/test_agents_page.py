"""The Agents page, and a match of three containers from the window."""

import uuid
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from support import require
from support.agents import PRESSER, agent_folder, containers, file_server, use_memory_keyring
from support.boxing import install_boxing
from support.images import has_docker, use_images
from support.player import WAIT_MS, click, hurry, press, release, skip_intro, tap
from support.playing import write_script

from kumite.agents.builtin import BUILT_IN
from kumite.agents.library import adding
from kumite.agents.library import library as agent_library
from kumite.engine.pad import UP
from kumite.gui.play.lineup import Lineup
from kumite.gui.widgets.task import TaskProgress
from kumite.replays.record import Clock
from kumite.replays.verify import verify
from kumite.resources import RESOURCES
from kumite.system.containers.daemon import docker_client
from kumite.system.containers.images import engine_image

CONTROL = Qt.KeyboardModifier.ControlModifier
LONG_MS = 600_000
TEMPLATES = RESOURCES / "templates"
BOXER = Path(__file__).parents[3] / "examples" / "bots" / "boxer.py"


@pytest.fixture
def library(qtbot, window):
    library = window.open_page("Agents").library
    qtbot.waitUntil(lambda: bool(library.gallery.items), timeout=WAIT_MS)
    return library


def wait_for_choice(qtbot, library, name):
    qtbot.waitUntil(lambda: library.gallery.current().name == name, timeout=WAIT_MS)
    with qtbot.waitActive(library.window()):
        library.window().activateWindow()
    return library.gallery.current()


def finish(qtbot, library):
    assert library.busy
    qtbot.waitUntil(lambda: not library.busy, timeout=LONG_MS)
    assert library.details.banner.text() == ""
    return facts(library)


def test_an_agent_is_dropped_tested_renamed_exported_and_removed(qtbot, window, library, tmp_path):
    assert not library.commands["Remove…"].isEnabled()  # a built-in one is chosen
    script = write_script(tmp_path, "print('<b>hello</b>')\n" + PRESSER)
    window.open_file(script)
    assert (
        library.form.spec.text() == str(script)
        and not library.form.findChild(TaskProgress).isVisible()
    )
    library.form.submit()
    assert wait_for_choice(qtbot, library, "bot").kind == "script"
    assert "your own rights" in facts(library)["Safety"]

    tap(window, "T", CONTROL)
    assert finish(qtbot, library)["Result"] == "It works on dojo"
    assert library.details.log.toPlainText() == "<b>hello</b>"

    tap(window, "F2")
    form = library.form
    QTest.keyClicks(form.name, "idle")
    form.submit()
    qtbot.waitUntil(lambda: "built-in" in form.banner.text(), timeout=WAIT_MS)
    form.name.setText("<i>Rush</i>")
    QTest.keyClick(form.name, Qt.Key.Key_Return)
    wait_for_choice(qtbot, library, "<i>Rush</i>")

    library.export(tmp_path / "rush")
    finish(qtbot, library)
    tap(window, "Delete")
    library.form.submit()
    wait_for_choice(qtbot, library, next(iter(BUILT_IN)))
    assert script.exists() and agent_library.entries() == []
    window.open_page("Play")
    window.open_file(tmp_path / "rush.kumite-agent")
    library.form.submit()
    wait_for_choice(qtbot, library, "<i>Rush</i>")
    offered = window.open_page("Play").lobby.cards[1].agents
    qtbot.waitUntil(lambda: offered.findData("<i>Rush</i>") >= 0, timeout=WAIT_MS)


def test_a_template_is_listed_with_what_it_still_needs(qtbot, library, tmp_path):
    click(library.buttons["From a template…"])
    library.form.folder.setText(str(tmp_path / "learner"))
    library.form.template.setCurrentIndex(library.form.template.findData("sb3"))
    library.form.submit()
    assert "Run its train.py" in wait_for_choice(qtbot, library, "learner").problem
    assert (
        not library.buttons["Test"].isEnabled() and library.commands["Show its files"].isEnabled()
    )


def test_a_submission_asks_before_it_downloads(qtbot, window, library, tmp_path, monkeypatch):
    use_memory_keyring(monkeypatch)
    with file_server({"/net?sesame": b"weights"}) as (address, requests):
        text = f"image: me/entry\nsources:\n  net: http://{address}/net?{{{{ .Secrets.key }}}}"
        window.open_file(write_script(tmp_path, text, "submission.yaml"))
        library.form.submit()
        qtbot.waitUntil(lambda: library.gallery.current().name == "entry", timeout=WAIT_MS)
        assert address in library.form.advice.text() and requests == []
        assert "Not downloaded" in library.gallery.current().problem
        library.form.secrets["key"].setText("sesame")
        library.form.submit()
        qtbot.waitUntil(lambda: not library.gallery.current().problem, timeout=WAIT_MS)
    assert len(requests) == 1


def test_an_agent_is_built_with_its_log_and_listed_as_an_image(qtbot, window, library, tmp_path):
    require(has_docker(), "Docker")
    folder = agent_folder(tmp_path / "rush", f"{PRESSER}# {uuid.uuid4()}", owner="Zoë")
    (folder / "Dockerfile").write_text("FROM scratch\nCOPY agent.py /\n")
    window.open_file(folder)
    library.form.submit()
    wait_for_choice(qtbot, library, "rush")
    tap(window, "B", CONTROL)
    assert "rush image" in finish(qtbot, library)["Result"]
    built = agent_library.named("rush image").source
    with closing(docker_client()) as client:
        client.api.remove_image(built.manifest.image)
    assert (built.kind, built.manifest.owner) == ("image", "Zoë")
    assert "COPY agent.py" in library.details.log.toPlainText()


@pytest.fixture
def patience(monkeypatch):
    """Five containers and a window share the cores with other tests, and must not forfeit."""
    request = Lineup.request
    patient = {"start_timeout": 600, "timeout": 60}
    monkeypatch.setattr(Lineup, "request", lambda *given: replace(request(*given), **patient))


def fight_in_containers(qtbot, window, game, players):
    """Starts the match from the lobby, plays a stretch of it by hand, and verifies its replay."""
    window.open_page("Agents")
    play = window.open_page("Play")
    qtbot.waitUntil(lambda: play.lobby.lineup.listed, timeout=WAIT_MS)
    choices = [(play.lobby.games, game), (play.lobby.engines, "docker")]
    choices += [(card.agents, name) for card, name in zip(play.lobby.cards, players, strict=True)]
    for choice, value in choices:
        qtbot.waitUntil(lambda c=choice, v=value: c.findData(v) >= 0, timeout=WAIT_MS)
        choice.setCurrentIndex(choice.findData(value))
        choice.activated.emit(choice.currentIndex())
    click(play.lobby.start_button)
    fight = play.fight
    qtbot.waitUntil(lambda: fight.viewer.scene is not None, timeout=LONG_MS)
    skip_intro(qtbot, fight)
    roles = sorted(each["Labels"]["kumite.role"] for each in containers())
    assert roles == ["agent", "agent", "engine", "relay", "relay"]

    def wait_frames(count):
        until = fight.viewer.scene.frame + count
        qtbot.waitUntil(lambda: fight.viewer.scene.frame >= until, timeout=WAIT_MS)

    wait_frames(30)
    tap(window, "1")
    press(window, "W")
    wait_frames(60)
    release(window, "W")
    tap(window, "1")
    hurry(qtbot, fight)
    qtbot.waitUntil(fight.menu.isVisible, timeout=LONG_MS)
    store = window.context.store()
    (record,) = store.matches()
    assert record.result.ending.fought, record.result.detail
    assert (record.result.taken_over, record.result.clock) == ((True, False), Clock.REAL_TIME)
    assert [(each.name, each.kind) for each in record.players] == [(n, "image") for n in players]
    replay = store.replay(record.id)
    (span,) = replay.person_spans(0)
    assert UP in replay.rows["pad"][span[0] : span[-1], 0]
    assert min(seat.decisions for seat in replay.seats(len(replay.rows) - 1)) > 50
    assert verify(store, record.id).ok
    qtbot.waitUntil(lambda: containers() == [], timeout=WAIT_MS)
    return replay


def add_as_image(folder, code):
    """The engine's image plays the script that is mounted in it, which saves a build."""
    command = ["python3", "-m", "kumite.agents.seat.play", "/sources"]
    sources = {"agent.py": "http://unused.invalid/"}
    agent_folder(folder, image=engine_image(), command=command, sources=sources)
    write_script(folder, code, "sources/agent.py")
    return adding.add(str(folder), {}).name


@pytest.mark.timeout(1200)
@pytest.mark.usefixtures("patience")
@pytest.mark.slow
def test_three_containers_play_dojo_and_a_person_steps_in(qtbot, monkeypatch, window, tmp_path):
    use_images(monkeypatch)
    players = [
        add_as_image(tmp_path / name, (TEMPLATES / name / "agent.py.template").read_text())
        for name in ("scripted", "program")
    ]
    fight_in_containers(qtbot, window, "dojo", players)


@pytest.mark.timeout(1200)
@pytest.mark.usefixtures("patience")
@pytest.mark.slow
def test_three_containers_play_boxing_on_mame(qtbot, monkeypatch, window, tmp_path):
    use_images(monkeypatch)
    install_boxing(monkeypatch, "mame")
    scripts = {"boxer": BOXER.read_text(), "bag": PRESSER.replace("0, 1", "0, 0")}
    players = [add_as_image(tmp_path / name, code) for name, code in scripts.items()]
    replay = fight_in_containers(qtbot, window, "boxing", players)
    assert replay.header.spec.emulation.emulator == "mame"


def facts(library):
    """Reads the card's facts, without the marks at which its long words may break."""
    grid = library.details.facts
    texts = [grid.itemAt(n).widget().text().replace("\u200b", "") for n in range(grid.count())]
    return dict(zip(texts[::2], texts[1::2], strict=True))
