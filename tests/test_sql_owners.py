import re
from pathlib import Path

import kumite

SQL = re.compile(
    r"\b(SELECT .*\bFROM|INTO \w|UPDATE \w+ SET|DELETE FROM|PRAGMA )|sqlite_utils"
    r"|sqlite3\.connect\(|file\.(reading|writing|query|change)\b"
)
OWNERS = {
    "hub/registry.py",
    "matches/achievements/repository.py",
    "matches/ratings/repository.py",
    "matches/tournaments/repository.py",
    "replays/library.py",
    "replays/recorder.py",
    "replays/statistics/repository.py",
    "replays/store.py",
}
# The tables themselves, and the code that copies and checks whole database files.
OWNING_FOLDERS = ("replays/storage/", "replays/backup/")


def test_only_the_repositories_hold_sql_or_a_transaction():
    package = Path(kumite.__file__).parent
    holders = {
        path.relative_to(package).as_posix()
        for path in package.rglob("*.py")
        if SQL.search(path.read_text(encoding="utf-8"))
    }
    assert {name for name in holders if not name.startswith(OWNING_FOLDERS)} == OWNERS
