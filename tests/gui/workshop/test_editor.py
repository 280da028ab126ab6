"""The editor's completion, colours and keys, and the file behind it."""

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from kumite.engine.view import SCRIPT_VIEW
from kumite.errors import UsageError
from kumite.games.dojo.spec import dojo_spec
from kumite.gui import theme
from kumite.gui.workshop.completion import Vocabulary
from kumite.gui.workshop.editor import CodeEditor
from kumite.gui.workshop.script_file import ScriptFile


@pytest.fixture
def editor(app, qtbot):
    qtbot.addWidget(editor := CodeEditor())
    return editor


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ('observation["d', ["distance"]),
        ("obs['own']['he", ["health"]),
        ('opp.get("he', ["health"]),
        ('me["he', ["health"]),
        ('opp["stance"] == "re', ["recovery"]),
        ('opp["stance"] not in ("active", "st', ["startup"]),
        ('if opp["move"] == "crouch_h', ["crouch_hp", "crouch_hk"]),
        ('return "down_', ["down_right", "down_left"]),
        ('return back(o, "down"), "lp', ["LP", "LP+LK"]),
        ('back(o, "', ["up", "down"]),
        ('special(o, "anti', ["anti_air"]),
        ("return forw", ["forward"]),
        ("return forward", []),
        ('x = "down"', []),
        ('# "do', []),
        ('"""', []),
        ('print("d', []),
        ("random.for", []),
        (f'if x in ({"1," * 60}) and y + "down_l', ["down_left"]),
    ],
)
def test_completion_offers_what_fits_the_place(line, words):
    assert list(Vocabulary(dojo_spec(), SCRIPT_VIEW).complete(line).words) == words


def test_a_string_over_many_lines_is_coloured_to_the_end_of_a_long_file(qtbot, editor):
    def inks(number):
        formats = editor.document().findBlockByNumber(number).layout().formats()
        return [(each.start, each.format.foreground().color().name()) for each in formats]

    editor.open_text('x = """\n' + "if 1\n" * 300 + '""" or "🥋" or 2')
    qtbot.waitUntil(lambda: bool(inks(301)))
    assert inks(300) == [(0, theme.GOOD)]
    assert inks(301)[-2:] == [(12, theme.BEHIND), (15, theme.SEATS[1])]


def test_tab_shifts_lines_and_the_text_comes_back_unchanged(editor):
    editor.open_text(text := "a = '\N{NO-BREAK SPACE}'\n\tb\n")
    editor.selectAll()
    QTest.keyClick(editor, Qt.Key.Key_Tab)
    assert editor.text == "    a = '\N{NO-BREAK SPACE}'\n\t\tb\n"
    QTest.keyClick(editor, Qt.Key.Key_Backtab)
    assert editor.text == text
    editor.replace_text("other")
    editor.undo()
    assert editor.text == text


def test_saving_keeps_line_ends_and_permissions_and_other_encodings_are_refused(tmp_path):
    path = tmp_path / "bot.py"
    path.write_bytes(b"\xef\xbb\xbfa\r\n")
    path.chmod(0o750)
    mode, file = path.stat().st_mode, ScriptFile(path)
    file.text += "é\n"
    file.save()
    assert (path.read_bytes(), path.stat().st_mode) == (b"\xef\xbb\xbfa\r\n\xc3\xa9\r\n", mode)
    path.write_bytes(b"# \xe9")
    file.text += "more"
    with pytest.raises(UsageError, match="UTF-8"):
        file.save()
    assert path.read_bytes() == b"# \xe9"


@pytest.mark.parametrize(
    ("line", "indent"),
    [
        ("    if near:  # why", " " * 8),
        ("    # so:", " " * 4),
        ('        return back(o), "none"', " " * 4),
        ("\t\tpass", "\t"),
        ("        return max(a,", " " * 8),
        ("        returned = 1", " " * 8),
    ],
)
def test_enter_indents_the_next_line_as_python_needs_it(editor, line, indent):
    editor.open_text(line)
    QTest.keyClick(editor, Qt.Key.Key_End)
    QTest.keyClick(editor, Qt.Key.Key_Return)
    assert editor.text == f"{line}\n{indent}"


def test_an_edit_from_outside_keeps_the_line_and_a_marked_line_is_in_view(editor):
    editor.show()
    editor.open_text("a = 1\n" * 60)
    for _ in range(50):
        QTest.keyClick(editor, Qt.Key.Key_Down)
    editor.replace_text(f"a = {'1' * 400}\n" * 60)
    across = editor.horizontalScrollBar()
    assert (editor.textCursor().blockNumber(), across.value()) == (50, 0)
    across.setValue(200)
    assert across.value() == 200
    editor.mark(2)
    assert across.value() == 0
