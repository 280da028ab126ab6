"""The files that an image finds under `/sources`. They are fetched only when the user says so."""

import stat
from pathlib import Path

from kumite.agents.files.addresses import SourceAddress, without_login
from kumite.agents.files.folders import SOURCES, walk
from kumite.agents.files.source import AgentSource
from kumite.agents.files.unpacking import FolderWriter
from kumite.agents.files.variables import filled
from kumite.agents.text import masked, printable
from kumite.errors import AgentError
from kumite.system.files import replace_patiently, replacing
from kumite.system.progress import Progress
from kumite.system.scratch import scratch_folder

MOST_BYTES = 8 * 2**30
MOST_FILES = 20_000


def sources_folder(source: AgentSource) -> Path:
    assert source.folder is not None  # only a manifest names sources
    return source.folder / SOURCES


def missing_sources(source: AgentSource) -> dict[str, str]:
    """Returns the file names, and their addresses with no secret filled in."""
    return {
        name: address
        for name, address in source.manifest.sources.items()
        if not _is_there(source, name)
    }


def _is_there(source: AgentSource, name: str) -> bool:
    """A folder is there if it holds a file that none of the sources within it gave."""
    folder = sources_folder(source)
    path = folder / name
    if SourceAddress.parse(source.manifest.sources[name]).kind == "file":
        return path.is_file()
    others = (folder / other for other in source.manifest.sources if other != name)
    within = [other for other in others if other.is_relative_to(path)]
    files = (each for each in path.rglob("*") if each.is_file())
    return any(not any(map(file.is_relative_to, within)) for file in files)


def missing_text(source: AgentSource) -> str:
    """Returns what the user is asked to agree to, or an empty string."""
    missing = missing_sources(source).items()
    lines = [printable(f"{_title(name)} from {without_login(at)}") for name, at in missing]
    return "\n  ".join([f"{source.name} wants to download:", *lines]) if lines else ""


def downloaded_files(source: AgentSource) -> list[Path]:
    """Lists the downloads, and whatever else was put in the `sources` folder."""
    if missing := missing_sources(source):
        names = printable(", ".join(map(_title, missing)))
        raise AgentError(
            f"{source.name} needs {names}, which is not downloaded yet. "
            "Allow that with Set up on the Agents page (`kumite agent fetch`)."
        )
    if source.folder is None or not (folder := sources_folder(source)).is_dir():
        return []
    return [path for path in walk(folder, hidden=True) if path.is_file()]


def fetch_sources(source: AgentSource, progress: Progress) -> None:
    """A folder comes before the sources within it, which take the place of its own files."""
    missing = missing_sources(source)
    for name in sorted(missing, key=lambda name: len(Path(name).parts)):
        address = SourceAddress.parse(missing[name])
        url, secrets = filled(source, address.url)
        ref, more = filled(source, address.ref)
        try:
            _fetch(address._replace(url=url, ref=ref), source, name, progress)
        except (OSError, ValueError) as error:
            cause = printable(masked(str(error), secrets + more))
            shown = printable(without_login(missing[name]))
            raise AgentError(f"Cannot download {_title(name)} from {shown}: {cause}") from None
    share_sources(source)


def _fetch(address: SourceAddress, source: AgentSource, name: str, progress: Progress) -> None:
    from kumite.system.http import download  # It is slow to import, and a match needs none.

    target, stage = sources_folder(source) / name, f"Downloading {_title(name)}"
    if address.kind == "file":
        with replacing(target, AgentError, make_folder=True) as draft:
            download(address.url, draft, MOST_BYTES, stage, progress)
        return
    with scratch_folder(source.folder) as scratch:
        files, received = scratch / "files", scratch / "received"
        writer = FolderWriter(files, MOST_FILES, MOST_BYTES, stage, progress)
        if address.kind == "repository":
            writer.clone(address.url, address.ref, received)
        else:
            download(address.url, received, MOST_BYTES, stage, progress)
            writer.unzip(received)
        if not any(files.iterdir()):
            raise ValueError("it holds no files.")
        _move_into(files, target)


def _move_into(folder: Path, target: Path) -> None:
    """What other sources have put there stays."""
    if not target.exists():
        target.parent.mkdir(parents=True, exist_ok=True)
        replace_patiently(folder, target)
    elif folder.is_dir():
        for path in folder.iterdir():
            _move_into(path, target / path.name)


def _title(name: str) -> str:
    return f"/{SOURCES}" if name == "." else name


def share_sources(source: AgentSource) -> None:
    """The agent is user 1000, who need not be the files' owner."""
    if source.manifest.image and source.folder and (folder := sources_folder(source)).is_dir():
        for path in (folder, *folder.rglob("*")):
            if not path.is_symlink():
                may_run = path.is_dir() or path.stat().st_mode & stat.S_IXUSR
                path.chmod(0o755 if may_run else 0o644)
