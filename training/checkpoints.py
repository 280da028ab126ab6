"""The files of a checkpoint, and whether training can go on from one."""

import json
import zipfile
import zlib
from pathlib import Path

from kumite.errors import UsageError

POLICY = "policy.onnx"
CONFIG = "training.toml"
WEIGHTS = "weights.npz"
OPTIMIZER = "optimizer.npz"
DESCRIPTION = "checkpoint.json"
LEAGUE = "league.json"


def of_another_network(weights: Path, difference: str) -> UsageError:
    return UsageError(
        f"The weights in {weights} are of another network. The game, [view] and [network] must be "
        f"those that trained them. {difference}"
    )


def checksums_in(folder: Path) -> dict[str, int]:
    files = (path for path in folder.rglob("*") if path.is_file() and path.name != DESCRIPTION)
    return {path.relative_to(folder).as_posix(): zlib.crc32(path.read_bytes()) for path in files}


def can_resume_from(folder: Path) -> bool:
    """Resuming needs neither the policy nor the config that lie in the folder."""
    try:
        expected = json.loads((folder / DESCRIPTION).read_bytes()).get("files")
        if expected is None:  # version 1 lists none
            return all(map(_is_whole, [*folder.glob("*.json"), *folder.rglob("*.npz")]))
        found = checksums_in(folder)
        return all(found.get(name) == expected[name] for name in expected.keys() - {POLICY, CONFIG})
    except Exception:  # zipfile has a different error for each kind of damage
        return False


def _is_whole(path: Path) -> bool:
    if path.suffix == ".json":
        return isinstance(json.loads(path.read_bytes()), dict)
    with zipfile.ZipFile(path) as arrays:
        return arrays.testzip() is None
