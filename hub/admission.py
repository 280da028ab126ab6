"""Checks an upload before it is queued. Only its list of files and its manifest are read."""

import hashlib
from pathlib import Path, PurePosixPath
from typing import Any

from kumite.agents.files.manifest import MANIFEST, Manifest
from kumite.agents.files.source import AgentSource
from kumite.agents.files.variables import secret_names
from kumite.agents.library import package
from kumite.engine.registry import find_game
from kumite.errors import AgentError
from kumite.hub.competition import Competition
from kumite.hub.messages import Refusal
from kumite.hub.registry import Submission

# A key that agents gain later stays out until it is known to be safe on a stranger's machine.
_KEYS = {
    *("format", "name", "owner", "description", "games", "characters", "script", "model", "image"),
    *("view", "config", "deterministic", "command", "args", "env", "sources", "stand_in", "mirror"),
    "output",
}


def admit(upload: Path, competition: Competition) -> Submission:
    try:
        table, members = package.read_index(upload, competition.unpacked_mb * 2**20, "The entry")
        kind = kind_of(table)
    except AgentError as error:
        raise Refusal(413 if isinstance(error, package.TooLarge) else 422, str(error)) from error
    main = table.get("script") or table.get("model") or "agent.py"
    if kind != "image" and main not in {member.filename for member in members}:
        raise Refusal(422, f"The entry has no {main[:200]}, which its {MANIFEST} calls for.")
    games = [
        game
        for game in competition.games
        if not table.get("games") or any(map(find_game(game).spec.suits_agents_of, table["games"]))
    ]
    if not games:
        raise Refusal(
            422,
            f"This hub plays {', '.join(competition.games)}, and `games` in the entry's "
            f"{MANIFEST} names none of them.",
        )
    # Not of the file's bytes, which hold the time at which it was packed.
    listing = sorted((member.filename, member.CRC, member.file_size) for member in members)
    version = hashlib.sha256(ascii(listing).encode()).hexdigest()[:16]
    return Submission(table.get("name", ""), kind, version, games)


def kind_of(table: dict[str, Any]) -> str:
    """Raises for an agent that needs what no hub gives."""
    if table.get("sources"):
        raise AgentError(
            "A hub downloads nothing for an entry. Take `sources` out of its agent.toml, and put "
            "the files in its sources folder."
        )
    if others := table.keys() - _KEYS:
        raise AgentError(f"A hub takes no agent with `{min(others)}` in its {MANIFEST}.")
    if secret_names(AgentSource("", "", Manifest.model_validate(table))):
        raise AgentError("An entry cannot use secrets. Take them out of `env` in its agent.toml.")
    if "image" in table:
        return "image"
    if "model" not in table:
        return "script"
    if PurePosixPath(table["model"]).suffix.casefold() != ".onnx":
        raise AgentError(
            "A hub plays a model only as ONNX. Export it as that, or make an image of it "
            "(`kumite agent build`) and submit the image."
        )
    return "onnx"
