"""A short, real tournament whose names try to be HTML and formulas."""

from kumite.matches.tournaments.rules import TournamentEntry
from support.playing import write_script
from support.tournaments import run

HTML = "\"'><img src=x onerror=alert(1)><script>alert(2)</script>{{7*7}}"
FORMULA = '=HYPERLINK("x","Zoë")'
TITLE = "</title><b>Cup</b> & co"


def awkward_tournament(store, folder):
    """`HTML` stands still, `FORMULA` crashes, and the CPU beats both."""
    still = write_script(folder, "def act(observation):\n    return 0, 0\n", "still.py")
    broken = write_script(folder, "def act(observation):\n    raise OSError('private')\n", "b.py")
    entries = [
        TournamentEntry(agent="cpu:8"),
        TournamentEntry(agent=str(still), name=HTML, owner=FORMULA),
        TournamentEntry(agent=str(broken), name=FORMULA, owner=HTML),
    ]
    return run(store, *entries, name=TITLE, timeout=60.0)
