"""Writes the files of a downloaded archive or Git repository into a folder, within limits."""

import posixpath
import stat
import zipfile
import zlib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from kumite.agents.files.formats import CUT_OFF, what_it_is
from kumite.agents.files.manifest import is_inner_path
from kumite.system.progress import UNKNOWN, Progress

_SILENT_SECONDS = 30
_PIECE_BYTES = 2**20


class FolderWriter:
    """Its methods raise `ValueError` with the cause."""

    def __init__(
        self, folder: Path, most_files: int, most_bytes: int, stage: str, progress: Progress
    ) -> None:
        self._folder, self._most_files, self._most_bytes = folder, most_files, most_bytes
        self._stage, self._progress = stage, progress
        self._files = self._bytes = self._received = 0
        folder.mkdir()

    def unzip(self, path: Path) -> None:
        if not zipfile.is_zipfile(path):
            raise ValueError(f"it is {what_it_is(path) or 'not a zip file.'}")
        try:
            with zipfile.ZipFile(path) as archive:
                for member in archive.infolist():
                    # The other methods unpack a piece whole, whatever size the list gives.
                    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                        raise ValueError("it is compressed by another method than deflate.")
                    if not member.is_dir():
                        with archive.open(member) as file:
                            pieces = iter(lambda: file.read(_PIECE_BYTES), b"")
                            self._write(member.filename, pieces, member.external_attr >> 16)
        except (zipfile.BadZipFile, zlib.error, EOFError):
            raise ValueError(f"it is {CUT_OFF}") from None
        except RuntimeError:
            raise ValueError("it is encrypted. Zip it again with no password.") from None

    def clone(self, url: str, ref: str, scratch: Path) -> None:
        """Writes one commit's files. The history, which would hold the address, is not kept."""
        from dulwich.object_store import iter_tree_contents, peel_sha
        from dulwich.repo import Repo

        with Repo.init_bare(scratch, mkdir=True) as repository:
            store = repository.object_store
            commit: Any = peel_sha(store, self._fetch(url, ref, repository))[1]
            entries = {
                entry.path.decode(errors="replace"): entry
                for entry in iter_tree_contents(store, commit.tree)
            }
            for name, entry in entries.items():
                if stat.S_ISLNK(entry.mode):
                    self._copy_link(name, entries, store)
                elif stat.S_ISREG(entry.mode):  # Git leaves a submodule out too
                    self._write(name, store[entry.sha].as_raw_chunks(), entry.mode)

    def _fetch(self, url: str, ref: str, repository: Any) -> Any:
        from dulwich.client import HTTPUnauthorized, Urllib3HttpGitClient
        from dulwich.errors import ChecksumMismatch, GitProtocolError, NotGitRepository

        parts = urlsplit(url)
        login, _, host = parts.netloc.rpartition("@")
        user, _, password = login.partition(":")
        client = Urllib3HttpGitClient(
            f"{parts.scheme}://{host}/",
            username=unquote(user) if login else None,
            password=unquote(password),
            timeout=_SILENT_SECONDS,
            report_activity=self._count_received,
        )
        wanted = []

        def choose(refs: Mapping[Any, Any], depth: int | None = None) -> list[Any]:
            wanted.append(_commit_of(ref, refs))
            return wanted

        self._progress(self._stage, UNKNOWN)
        try:
            client.fetch(parts.path, repository, choose, self._count_messages, depth=1)
        except HTTPUnauthorized:
            raise ValueError("it refused the login. Check the token, and its rights.") from None
        except NotGitRepository:
            raise ValueError("there is no such repository, or it is private.") from None
        except (GitProtocolError, ChecksumMismatch, zlib.error) as error:
            raise ValueError(error) from None
        if wanted[0] not in repository.object_store:
            raise ValueError(f"it did not send {ref}.")
        return wanted[0]

    def _count_messages(self, _: bytes) -> None:
        self._progress(self._stage, UNKNOWN)

    def _count_received(self, size: int, _: str) -> None:
        self._received += size
        self._check_size(self._received)

    def _copy_link(self, name: str, entries: dict[str, Any], store: Any) -> None:
        """A link becomes a copy, since a real one could lead to the user's own files."""
        text = store[entries[name].sha].as_raw_string().decode(errors="replace")
        target = posixpath.normpath(posixpath.join(posixpath.dirname(name), text))
        linked = {
            path: entry
            for path, entry in entries.items()
            if stat.S_ISREG(entry.mode) and f"{path}/".startswith(f"{target}/")
        }
        if not linked:
            raise ValueError(f"its link {name!r} leads to none of its own files. Remove the link.")
        for path, entry in linked.items():
            copy = name + path.removeprefix(target)
            self._write(copy, store[entry.sha].as_raw_chunks(), entry.mode)

    def _write(self, name: str, pieces: Iterable[bytes], mode: int) -> None:
        name = name.removeprefix("./")
        if not is_inner_path(name):
            raise ValueError(f"its file {name[:200]!r} has a name that cannot be used in a folder.")
        self._files += 1
        if self._files > self._most_files:
            raise ValueError(f"it holds more than {self._most_files:,} files.")
        path = self._folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("wb") as file:
            for piece in pieces:
                self._bytes += file.write(piece)
                self._check_size(self._bytes)
        if mode & stat.S_IXUSR:
            path.chmod(0o755)

    def _check_size(self, size: int) -> None:
        if size > self._most_bytes:
            raise ValueError(f"it is larger than {self._most_bytes // 2**30} GB.")
        self._progress(self._stage, UNKNOWN)


def _commit_of(ref: str, refs: Mapping[bytes, Any]) -> Any:
    """With no ref, DIAMBRA takes `main`. A repository without that has its default branch."""
    names = [f"refs/heads/{ref}", f"refs/tags/{ref}"] if ref else ["refs/heads/main", "HEAD"]
    if found := next(filter(None, (refs.get(name.encode()) for name in names)), None):
        return found
    if len(ref) == 40 and set(ref) <= set("0123456789abcdef"):
        return ref.encode()
    heads = [name for name in refs if name.startswith(b"refs/heads/")]
    if not heads:
        raise ValueError("the repository is empty.")
    branches = b", ".join(sorted(heads)[:20]).replace(b"refs/heads/", b"").decode(errors="replace")
    raise ValueError(f"it has no branch or tag {ref or 'main'!r}. Its branches are {branches}.")
