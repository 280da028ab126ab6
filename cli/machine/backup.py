"""`kumite backup` and `kumite restore`."""

from pathlib import Path
from typing import Annotated

from kumite.cli.options import path_argument
from kumite.cli.output import progress_bar


def backup(file: Annotated[Path, path_argument("FILE", "Such as may.kumite-backup.")]) -> None:
    """Write your matches, agents, tournaments, runs, games and settings to one file."""
    from kumite.agents.library.backup_notes import backup_note
    from kumite.replays.backup.saving import back_up

    with progress_bar() as show:
        back_up(file, show)
    print(f"Wrote {file} ({file.stat().st_size / 2**20:,.1f} MB).\n{backup_note()}".strip())


def restore(file: Annotated[Path, path_argument("FILE", "From `kumite backup`.")]) -> None:
    """Go back to a backup. What is here now is kept in a folder of its own."""
    from kumite.agents.library.backup_notes import restore_note
    from kumite.replays.backup import restoring

    with progress_bar() as show:
        restored = restoring.restore(file, show)
    print(f"{restored.message}\n{restore_note()}".strip())
