"""The base class of every agent that is made from a user's files or image."""

import time
from pathlib import Path
from typing import Any

from kumite.agents.controller import Controller
from kumite.agents.files.contents import contents_of
from kumite.agents.files.source import AgentSource
from kumite.agents.files.usage import FileUsage, UsageRecord
from kumite.agents.files.version import file_digests, version_of
from kumite.agents.script.file_log import FileLog
from kumite.engine import registry
from kumite.engine.spec import GameSpec
from kumite.engine.view import ViewSettings
from kumite.errors import AgentError, UsageError, unknown
from kumite.system.home import home


class UserAgent(Controller):
    # In a dry run, what it writes is undone, and what it opens is not put on record.
    is_dry_run = False

    def __init__(self, source: AgentSource) -> None:
        # An agent in the home folder was checked when it was added, and must keep loading.
        is_stored = Path(source.spec).is_relative_to(home().resolve())
        if not is_stored and (note := source.unused_key_note()):
            raise UsageError(note)
        super().__init__(source.name)
        self.kind = source.kind
        self.spec_text = source.spec
        self.characters = tuple(source.manifest.characters)
        self.games = tuple(source.manifest.games)
        self.usage = FileUsage()  # what it has opened in this match; final once it is closed
        self.source = source
        self._manifest = source.manifest
        self._digests: dict[Path, bytes] = {}
        self._file_log: FileLog | None = None
        self._version_facts: tuple[ViewSettings, dict[str, Any]] | None = None

    def incompatibility(self, spec: GameSpec) -> str:
        if self.source.plays(spec):
            return ""
        if spec.variant and spec.variant.base in map(str.casefold, self.games):
            return (
                f"it is for {spec.variant.base}, and {spec.variant.difference} Train an agent on "
                f"{spec.id}, or add {spec.id} to `games` in the agent.toml of one that fits."
            )
        return f"it is for {', '.join(self.games)}. See `games` in its agent.toml."

    def characters_in(self, spec: GameSpec) -> tuple[str, ...]:
        """An agent may play several games, so a name of another of its games is passed over."""
        own = super().characters_in(spec)
        if others := [name for name in self.characters if name not in own]:
            specs = [each.spec for each in registry.games() if self.source.plays(each.spec)]
            rosters = (each.characters for each in specs if each.id != spec.id)
            known = {character.name.casefold() for roster in rosters for character in roster}
            if wrong := [name for name in others if name.casefold() not in known]:
                error = unknown(f"{spec.title} character", wrong[0], spec.character_names)
                raise UsageError(f"{self.name}'s characters: {error}")
        return own

    def finish_loading(self) -> None:
        """A kind that sets no version itself is known by its files and its view."""
        if not self.version and self.settings:
            self._hash_files()
            self._set_version(self.settings)

    def _hash_files(self) -> None:
        """Comes before the agent starts, since it may change its own files."""
        contents = contents_of(self.source)
        try:
            self._digests = file_digests(self.source, contents, contents.files)
        except OSError as error:
            raise AgentError(f"Cannot load {self.name}: {error}.") from error

    def _begin_file_log(self) -> dict[str, str]:
        """Returns the environment variables that make its process log the files that it opens."""
        self._hash_files()
        self._launched = time.time()
        self._record = UsageRecord(self.source)
        if view := self._record.read().view:  # so that a failure to load has a version too
            self._set_version(ViewSettings.from_json(view))
        root = self.source.file.parent
        undo_within = (self.source.own_folder or root) if self.is_dry_run else None
        self._file_log = FileLog(root, undo_within)
        return self._file_log.variables

    def _set_version(self, settings: ViewSettings, **more: str) -> None:
        self._version_facts = settings, more
        self._update_version()
        if self._file_log is not None:
            self._record.add(FileUsage(view=settings.to_json()))

    def _end_file_log(self) -> None:
        """A file that it first opened in mid-match is part of its version too."""
        if (file_log := self._file_log) is not None:
            try:
                self._update_version()
            finally:
                self._file_log = None
                file_log.close()

    def _update_version(self) -> None:
        if self._file_log is not None and (usage := self._file_log.usage()) != self.usage:
            self.usage = usage
            self._follow_usage()
        if self._version_facts is not None:
            self.version = version_of(self.source, self._digests.values(), *self._version_facts)

    def _follow_usage(self) -> None:
        record = self._record
        try:
            before = contents_of(self.source, record.read())
            after = contents_of(self.source, record.read() | self.usage)
            opened = {path for path in after.files if after.name_of(path) in self.usage.read}
            new = (opened | (after.files - before.files)) - self._digests.keys()
            for path, digest in file_digests(self.source, after, new).items():
                # What it read from a file that it has since rewritten is no longer known.
                rewritten = path.stat().st_mtime > self._launched
                self._digests[path] = digest + b" rewritten" if rewritten else digest
        except (OSError, AgentError):  # its files were moved away in mid-match
            return
        for path in before.files - after.files:
            self._digests.pop(path, None)
        if not self.is_dry_run:
            record.add(self.usage)
