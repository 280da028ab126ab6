"""Remembers which files an agent's code has been seen to open, from one match to the next."""

import hashlib
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, ValidationError

from kumite.agents.files.code import code_of, normalised_source
from kumite.agents.files.folders import is_users_file, name_from
from kumite.agents.files.source import AgentSource
from kumite.errors import KumiteError
from kumite.system.files import write_whole
from kumite.system.home import home


class FileUsage(BaseModel, frozen=True):
    """Names count from the folder of the script or the model."""

    read: frozenset[str] = frozenset()
    written: frozenset[str] = frozenset()
    # None until a copy with only the known files has been tried; then why the list is unsure.
    doubt: str | None = None
    view: dict[str, Any] | None = None  # that it last loaded with, which completes its version

    @classmethod
    def of_paths(cls, root: Path, read: Iterable[Path], written: Iterable[Path] = ()) -> Self:
        def names(paths: Iterable[Path]) -> frozenset[str]:
            return frozenset(name_from(root, path) for path in paths if is_users_file(path, root))

        return cls(read=names(read), written=names(written))

    @property
    def outputs(self) -> frozenset[str]:
        """The files that it only writes, such as logs. They cannot change how it plays."""
        return self.written - self.read

    def __or__(self, other: "FileUsage") -> "FileUsage":
        return FileUsage(
            read=self.read | other.read,
            written=self.written | other.written,
            doubt=self.doubt if other.doubt is None else other.doubt,
            view=other.view or self.view,
        )


class UsageRecord:
    """It goes by the agent's code and arguments, so copies share it and an edit begins it anew."""

    def __init__(self, source: AgentSource) -> None:
        main, manifest = source.file, source.portable_manifest
        code = code_of(main).files if manifest.script else set()
        given = ascii((main.name if code else main, manifest.args, manifest.env))
        parts = [given.encode(), *sorted(map(normalised_source, code))]
        key = hashlib.sha256(b"\0".join(parts)).hexdigest()[:32]
        self._path = usage_folder() / f"{key}.json"
        self._known_anyway = {name_from(main.parent, path) for path in (main, *code)}

    def read(self) -> FileUsage:
        try:
            return FileUsage.model_validate_json(self._path.read_bytes())
        except (OSError, ValidationError):
            return FileUsage()

    def add(self, usage: FileUsage) -> None:
        known = self.read()
        usage = usage.model_copy(update={"read": usage.read - self._known_anyway})
        if (known | usage) != known:
            with suppress(KumiteError):  # the next match sees the same files again
                write_whole(self._path, (known | usage).model_dump_json(), make_folder=True)


def usage_folder() -> Path:
    return home() / "agent-files"
