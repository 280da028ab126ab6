"""The library's agents that need something which is not in the home folder."""

from pathlib import Path

from kumite.agents.library import library
from kumite.system.home import home


def backup_note() -> str:
    """Names the agents that a backup does not hold whole, or is empty."""
    folder = home().resolve()
    names = [
        entry.name
        for entry in library.entries()
        if (source := entry.source)
        and (source.manifest.image or (source.has_file and not _is_within(entry, folder)))
    ]
    if not names:
        return ""
    return (
        "These agents only point to your own files or Docker images, which the backup does not "
        f"hold: {', '.join(names)}."
    )


def restore_note() -> str:
    """Names the agents whose files are not on this machine, or is empty."""
    names = [entry.name for entry in library.entries() if entry.problem]
    if not names:
        return ""
    return f"These agents need files that the backup did not hold: {', '.join(names)}."


def _is_within(entry: library.LibraryEntry, folder: Path) -> bool:
    file = entry.usable().file
    return file.is_relative_to(folder) or file.is_relative_to(entry.folder.resolve())
