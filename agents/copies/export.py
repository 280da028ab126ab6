"""Packs an agent into one file for someone else."""

import re
import zipfile
from pathlib import Path

from kumite.agents.copies.dry_run import DryRunSetup
from kumite.agents.copies.verification import verified_copy
from kumite.agents.files.copying import refuse_private_parts, write_copy
from kumite.agents.files.folders import walk
from kumite.agents.files.manifest import MANIFEST, manifest_text, read_manifest
from kumite.agents.files.source import AgentSource
from kumite.agents.library.package import IMAGE, SUFFIX, read_index
from kumite.agents.models.network import open_session
from kumite.agents.seat.driver import SeatLimits
from kumite.engine.registry import games, open_game
from kumite.errors import AgentError
from kumite.system.files import replacing
from kumite.system.progress import UNKNOWN, Progress, no_progress
from kumite.system.scratch import scratch_folder

_LIMITS = SeatLimits(timeout=60, start_timeout=60)
_TRAINING_CONFIG = "training.toml"
_FOLDERS_OF_A_QUOTED_PATH = re.compile(rb'(?<=")(?:/|[A-Za-z]:[\\/])(?:[^"\n]*[\\/])?')


def export(source: AgentSource, path: Path, progress: Progress = no_progress) -> Path:
    """Returns the file's path. Secrets stay behind, as does the Python that the agent names."""
    if path.suffix.casefold() != SUFFIX:
        path = path.with_name(path.name + SUFFIX)
    with replacing(path, AgentError) as draft, scratch_folder() as scratch:
        copy = _copy_of(source, scratch / "agent", progress)
        refuse_private_parts(source, copy)
        _pack(scratch / "agent", draft, progress)
        read_index(draft, called=f"The export of {source.name}")
    return path


def _copy_of(source: AgentSource, folder: Path, progress: Progress) -> AgentSource:
    def check() -> None:
        progress(f"Trying a copy of {source.name}", UNKNOWN)

    if not source.has_file:  # an image is copied bit for bit
        return write_copy(source, folder, check)
    failures = []
    for entry in games():
        if entry.problem or not source.plays(entry.spec):
            continue
        check()
        with open_game(entry.spec.id) as game:
            setup = DryRunSetup(game, _LIMITS, check)
            copy, original = verified_copy(source, folder, setup)
        if original.loaded:
            return copy
        failures.append(original.failure)
    if source.kind == "onnx" and not failures:  # opening it shows that no file is missing
        copy = write_copy(source, folder, check)
        open_session(copy.file)
        return copy
    cause = failures[0] if failures else f"None of {source.name}'s games can be played here."
    raise AgentError(f"{cause}\nAn export is played before it is accepted, so it must load here.")


def _pack(folder: Path, target: Path, progress: Progress) -> None:
    table = read_manifest(folder / MANIFEST).given()
    table.pop("python", None)
    paths = [path for path in walk(folder, hidden=True) if path != folder / MANIFEST]
    with zipfile.ZipFile(
        target, "w", zipfile.ZIP_DEFLATED, compresslevel=1, strict_timestamps=False
    ) as archive:
        archive.writestr(MANIFEST, manifest_text(table))
        for done, path in enumerate(paths):
            name = path.relative_to(folder).as_posix()
            progress(f"Packing {name}", done / len(paths))
            if name == _TRAINING_CONFIG and "model" in table:
                archive.writestr(name, _FOLDERS_OF_A_QUOTED_PATH.sub(b"", path.read_bytes()))
            else:
                archive.write(path, name)
        if image := table.get("image"):
            from kumite.agents.sandbox.transfer import save_image

            with archive.open(IMAGE, "w", force_zip64=True) as member:
                save_image(image, member, progress)
