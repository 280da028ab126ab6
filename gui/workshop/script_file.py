"""A bot's file while it is edited. Nothing that was typed, here or elsewhere, is thrown away."""

import codecs
import hashlib
import shutil
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from pydantic import BaseModel, ValidationError

from kumite.errors import UsageError
from kumite.system.files import read_text, replacing, write_whole
from kumite.system.home import home


class ChangedElsewhere(UsageError):
    """The file is no longer the one that the edit began from."""


class _Draft(BaseModel):
    base: str
    text: str


class ScriptFile:
    """`base` is the file's text as last read or saved, and `text` is the editor's."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.base = self.text = read_text(path)
        name = hashlib.sha256(ascii(str(path)).encode()).hexdigest()[:24]
        self._draft = home() / "drafts" / f"{name}.json"
        with suppress(OSError, ValidationError):
            draft = _Draft.model_validate_json(self._draft.read_bytes())
            if draft.text != self.base:
                self.base, self.text = draft.base, draft.text

    @property
    def is_edited(self) -> bool:
        return self.text != self.base

    def keep_draft(self) -> None:
        """Stores an unsaved edit, which the file is then opened with after a quit or a crash."""
        if self.is_edited:
            draft = _Draft(base=self.base, text=self.text).model_dump_json()
            write_whole(self._draft, draft, make_folder=True, durable=False)
        else:
            with suppress(OSError):
                self._draft.unlink()

    def follow(self) -> bool:
        """Takes in a change made elsewhere, and returns whether there was one."""
        if (found := read_text(self.path)) == self.base:
            return False
        if self.is_edited and found != self.text:
            raise ChangedElsewhere(f"{self.path.name} was changed elsewhere while you edited it.")
        self.base = self.text = found
        self.keep_draft()
        return True

    def save(self) -> None:
        if self.path.exists():
            self.follow()
        if self.is_edited or not self.path.exists():
            self._write()

    def keep_mine(self) -> Path:
        """Settles a conflict by saving. Returns where the other version now is."""
        kept = self._set_aside(read_text(self.path))
        self._write()
        return kept

    def take_theirs(self) -> Path:
        """Settles a conflict by reading the file. Returns where the editor's version now is."""
        found, kept = read_text(self.path), self._set_aside(self.text)
        self.base = self.text = found
        self.keep_draft()
        return kept

    def _set_aside(self, text: str) -> Path:
        kept = self._draft.with_name(f"{self.path.stem} {datetime.now():%Y-%m-%d %H.%M.%S.%f}.py")
        write_whole(kept, text, make_folder=True)
        return kept

    def _write(self) -> None:
        """Keeps the file's line ends, byte-order mark and permissions."""
        with replacing(self.path) as new:
            old = self.path.read_bytes() if self.path.exists() else b""
            encoding = "utf-8-sig" if old.startswith(codecs.BOM_UTF8) else "utf-8"
            new.write_text(self.text, encoding, newline="\r\n" if b"\r\n" in old else "\n")
            if self.path.exists():
                shutil.copymode(self.path, new)
        self.base = self.text
        self.keep_draft()
