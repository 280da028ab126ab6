"""Makes a copy of an agent, and accepts it only if it plays as the original does."""

import os
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from kumite.agents.copies.dry_run import DryRun, DryRunSetup, dry_run
from kumite.agents.files.code import code_of
from kumite.agents.files.contents import contents_of
from kumite.agents.files.copying import refuse_outside_files, write_copy
from kumite.agents.files.folders import walk
from kumite.agents.files.source import AgentSource
from kumite.agents.files.usage import FileUsage, UsageRecord
from kumite.errors import AgentError
from kumite.system.scratch import scratch_folder

# How much of a script's folder is searched for the files that its compiled code opens.
_MOST_SEARCHED_FILES, _MOST_SEARCHED_BYTES = 1000, 500 * 2**20
_NOT_REPEATABLE = (
    "It plays differently each time, so no copy can be compared with it. Put it in a folder of "
    "its own, with all its files, and give that folder as the agent."
)


def verified_copy(
    source: AgentSource, folder: Path, setup: DryRunSetup
) -> tuple[AgentSource, DryRun]:
    """Returns the copy and the original's dry run. A failing agent's copy must fail alike."""
    verifier = _CopyVerifier(source, folder, setup)
    return verifier.copy(), verifier.original


def doubt_about_files(source: AgentSource) -> str | None:
    """Says why its version may miss files that it opens. It is None until `find_files` has run."""
    if not source.manifest.script or source.own_folder or code_of(source.file).is_traceable:
        return ""
    return UsageRecord(source).read().doubt


def find_files(source: AgentSource, setup: DryRunSetup) -> None:
    """Puts on record what a lone script opens through compiled code or a child process."""
    with scratch_folder() as scratch:
        verifier = _CopyVerifier(source, scratch / "copy", setup)
        try:
            if verifier.original.loaded:
                verifier.copy()
        except AgentError as error:
            UsageRecord(source).add(FileUsage(doubt=str(error)))


class _CopyVerifier:
    def __init__(self, source: AgentSource, folder: Path, setup: DryRunSetup) -> None:
        self._source, self._folder, self._setup = source, folder, setup
        self._record = UsageRecord(source)
        self.original = dry_run(source, setup)
        self._record.add(self.original.usage)
        self._is_repeatable = True

    def copy(self) -> AgentSource:
        copy, played = self._try([])
        refuse_outside_files(copy, played.usage)
        if not self._passes(played):
            self._is_repeatable = dry_run(self._source, self._setup).is_like(self.original)
        if not self._passes(played):
            missing = self._missing_files(played)
            self._record.add(FileUsage.of_paths(self._source.file.parent, missing))
            copy = self._write([])
        if self.original.loaded and doubt_about_files(self._source) != "":
            self._record.add(FileUsage(doubt="" if self._is_repeatable else _NOT_REPEATABLE))
        return copy

    def _passes(self, played: DryRun) -> bool:
        """If the original draws on the clock or the like, its copy need only play."""
        if self._is_repeatable:
            return played.is_like(self.original)
        return bool(self.original.failure) or not played.failure

    def _write(self, more_files: list[Path]) -> AgentSource:
        usage = self._record.read() | FileUsage.of_paths(self._source.file.parent, more_files)
        return write_copy(self._source, self._folder, self._setup.check, usage)

    def _try(self, more_files: list[Path]) -> tuple[AgentSource, DryRun]:
        copy = self._write(more_files)
        # Under the original's spec, it finds the original's secrets.
        return copy, dry_run(replace(copy, spec=self._source.spec), self._setup)

    def _suffices(self, more_files: list[Path]) -> bool:
        return self._passes(self._try(more_files)[1])

    def _missing_files(self, played: DryRun) -> list[Path]:
        """Finds the fewest files beside the script with which a copy plays as the original does."""
        others = list(self._files_left_out())
        mentioned = [path for path in others if path.name in played.failure]
        if len(mentioned) == 1 and self._suffices(mentioned):
            return mentioned
        if not others or not self._suffices(others):
            raise self._refusal(played)
        needed: list[Path] = []
        while not (needed and self._suffices(needed)):
            last = self._last_needed(needed, others)
            if last == len(others):
                raise self._refusal(played)
            needed, others = [*needed, others[last]], others[:last]
        return needed

    def _last_needed(self, needed: list[Path], others: list[Path]) -> int:
        def suffices_up_to(index: int) -> bool:
            return self._suffices([*needed, *others[: index + 1]])

        return bisect_left(range(len(others)), True, key=suffices_up_to)

    def _files_left_out(self) -> Iterator[Path]:
        known, size = contents_of(self._source).files, 0
        paths = walk(self._source.own_folder or self._source.file.parent, hidden=True)
        for count, path in enumerate(paths):
            if path.is_file() and path not in known:
                size += path.stat().st_size
                if count > _MOST_SEARCHED_FILES or size > _MOST_SEARCHED_BYTES:
                    return
                yield path

    def _refusal(self, played: DryRun) -> AgentError:
        name = self._source.name
        what = played.failure.replace(f"{self._folder}{os.sep}", "") or "It chooses other actions."
        return AgentError(
            f"A copy of {name} does not play as {name} does. {what.rstrip('.')}. Put all its files "
            "in one folder, open them by relative paths, and give that folder as the agent."
        )
