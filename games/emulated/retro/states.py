"""Gives a game file the start states in the user's stable-retro folder."""

from pathlib import Path

from kumite.games.emulated.gamefiles.model import GameFile
from kumite.games.emulated.retro.folder import RetroFolderError, read_states

_SAVE_ONE = 'play to where matches should begin, and choose "Start matches from here"'


def with_retro_states(file: GameFile, folder: str, emulator: str) -> GameFile:
    """The states are a core's own snapshots, which MAME cannot load."""
    if not file.start.stable_retro:
        return file
    found: dict[str, dict[str, Path]] = {}
    notes = [file.notes]
    if folder and emulator == "libretro":
        try:
            one, two = read_states(Path(folder))
        except RetroFolderError as error:
            notes.append(f"stable-retro's start states are not used. {error}")
        else:
            # Where no winner is named, the second pad may as well be live in a one-player game.
            kinds = {"p1": one, "versus": two if file.score else two | one}
            found = {path: states for path, states in kinds.items() if states}
    file = file.model_copy(update={"retro_states": found})
    if file.needs_start:
        other = "add its stable-retro folder as a ROM folder"
        if emulator != "libretro":
            other = "run it on a core, which can load stable-retro's states"
        notes.append(
            f"It has no start state yet, so it plays from power-on with no reward and no winner. "
            f"To get them, {_SAVE_ONE}, or {other}."
        )
    elif not file.has_start("versus"):
        notes.append(f"For two players, set its start to Power-on, {_SAVE_ONE}.")
    return file.model_copy(update={"notes": " ".join(filter(None, notes))})
