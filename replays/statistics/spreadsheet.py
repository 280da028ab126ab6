"""Tables as CSV in which users' text stays text."""

import csv
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from kumite.system.files import replacing

# A spreadsheet set to another separator begins a cell after a semicolon or a tab too.
_FORMULA = re.compile(r"""(^|[;\t\r\n])(?=[\s"]*[=+\-@\uff1d\uff0b\uff0d\uff20])""")
_NUMBER = re.compile(r"\d+(e\d+)?", re.IGNORECASE)  # such as a hash with few letters


def as_text(text: str) -> str:
    """Puts an apostrophe before whatever a spreadsheet would evaluate or take for a number."""
    return f"'{text}" if _NUMBER.fullmatch(text) else _FORMULA.sub(r"\1'", text)


def write_csv(path: Path, rows: Iterable[Mapping[str, object]]) -> None:
    """The rows' keys are the heads. A byte order mark tells Excel that it is UTF-8."""
    rows = list(rows)
    heads = list(dict.fromkeys(key for row in rows for key in row))
    with replacing(path) as draft, draft.open("w", encoding="utf-8-sig", newline="") as file:
        lines: list[Sequence[object]]
        lines = [heads, *([row.get(head) for head in heads] for row in rows)] if rows else []
        csv.writer(file).writerows(
            [as_text(cell) if isinstance(cell, str) else cell for cell in line] for line in lines
        )
