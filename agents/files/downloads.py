"""The files that an image finds under `/sources`. They are fetched only when the user says so."""

from pathlib import Path

from kumite.agents.files.folders import SOURCES, walk
from kumite.agents.files.source import AgentSource
from kumite.agents.files.variables import filled
from kumite.agents.text import masked, printable
from kumite.errors import AgentError
from kumite.system.files import replacing
from kumite.system.progress import Progress

MOST_BYTES = 8 * 2**30


def sources_folder(source: AgentSource) -> Path:
    assert source.folder is not None  # only a manifest names sources
    return source.folder / SOURCES


def missing_sources(source: AgentSource) -> dict[str, str]:
    """Returns the file names, and their addresses with no secret filled in."""
    return {
        name: address
        for name, address in source.manifest.sources.items()
        if not (sources_folder(source) / name).is_file()
    }


def missing_text(source: AgentSource) -> str:
    """Returns what the user is asked to agree to, or an empty string."""
    lines = [printable(f"{name} from {at}") for name, at in missing_sources(source).items()]
    return "\n  ".join([f"{source.name} wants to download:", *lines]) if lines else ""


def downloaded_files(source: AgentSource) -> list[Path]:
    """Lists the downloads, and whatever else was put in the `sources` folder."""
    if missing := missing_sources(source):
        raise AgentError(
            f"{source.name} needs {printable(', '.join(missing))}, which is not downloaded yet. "
            "Allow that with `kumite agent fetch`, or on the Agents page."
        )
    if source.folder is None or not (folder := sources_folder(source)).is_dir():
        return []
    return [path for path in walk(folder, hidden=True) if path.is_file()]


def fetch_sources(source: AgentSource, progress: Progress) -> None:
    from kumite.system.http import download  # It is slow to import, and a match needs none.

    for name, written in missing_sources(source).items():
        address, secrets = filled(source, written)
        with replacing(sources_folder(source) / name, AgentError, make_folder=True) as draft:
            try:
                download(address, draft, MOST_BYTES, f"Downloading {name}", progress)
            except (OSError, ValueError) as error:
                cause = printable(masked(str(error), secrets))
                raise AgentError(
                    f"Cannot download {name} from {printable(written)}: {cause}"
                ) from None
    share_sources(source)


def share_sources(source: AgentSource) -> None:
    """The agent is user 1000, who need not be the files' owner."""
    if source.manifest.image and source.folder and (folder := sources_folder(source)).is_dir():
        for path in (folder, *folder.rglob("*")):
            if not path.is_symlink():
                path.chmod(0o755 if path.is_dir() else 0o644)
