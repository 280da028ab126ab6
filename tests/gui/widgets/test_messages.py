import ast
import re
from pathlib import Path

import pytest

from kumite.gui.widgets.banner import Banner
from kumite.gui.widgets.messages import for_window

ROOT = Path(__file__).parents[3]
SHARED = ("agents", "engine", "games", "gui", "hub", "matches", "replays", "system", "training")
# These speak of work that the window cannot do, or reach only a terminal.
TERMINAL_WORK = (
    "kumite engine serve",
    "kumite engine login",
    "kumite style",
    "kumite hub ",
    "kumite replay dataset",
    "kumite run",
    "--platform",
    "Run this as an agent",
    "also run without a window",
)


def texts_in(source):
    """Yields each string but the docstrings, with X for what is filled in."""
    tree = ast.parse(source)
    skipped = {id(node.value) for node in ast.walk(tree) if isinstance(node, ast.Expr)}
    for node in ast.walk(tree):
        if isinstance(node, ast.JoinedStr):
            skipped |= set(map(id, node.values))
            yield "".join(p.value if isinstance(p, ast.Constant) else "X" for p in node.values)
        elif isinstance(node, ast.Constant) and id(node) not in skipped:
            yield str(node.value)


def sending_to_a_terminal(source):
    shown = map(for_window, texts_in(source))
    sending = (text for text in shown if re.search(r"(“|: )kumite [a-z]", text))
    return [text for text in sending if not any(work in text for work in TERMINAL_WORK)]


@pytest.mark.medium
def test_no_message_sends_the_user_to_a_terminal_for_what_the_window_does():
    assert sending_to_a_terminal('fail(f"No {it}. Run `kumite engine build`.")')
    files = (path for folder in SHARED for path in (ROOT / folder).rglob("*.py"))
    found = {path: sending_to_a_terminal(path.read_bytes()) for path in files}
    assert {str(path): texts for path, texts in found.items() if texts} == {}


def test_a_banner_shows_no_backticks_and_no_command(app):
    banner = Banner()
    banner.report("Define `act`. Add it on the Agents page (`kumite agent add`).")
    assert banner.text() == "Define “act”. Add it on the Agents page."
