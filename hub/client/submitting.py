"""Packs an agent, and sends it to a hub."""

import gzip
import zipfile
import zlib
from dataclasses import replace
from pathlib import Path

from kumite.agents.catalog import find_source
from kumite.agents.copies.export import export
from kumite.agents.files.downloads import downloaded_files
from kumite.agents.files.manifest import LONGEST_NAME, MANIFEST, checked_manifest, manifest_text
from kumite.agents.files.source import AgentSource
from kumite.agents.library import library, package
from kumite.errors import AgentError, KumiteError, UsageError
from kumite.hub.admission import kind_of
from kumite.hub.architecture import architecture_in, check_architecture
from kumite.hub.client.connection import Hub
from kumite.hub.messages import HubEntry
from kumite.system.files import expanded
from kumite.system.progress import UNKNOWN, Progress, as_stage
from kumite.system.scratch import scratch_folder

IMAGE_ARCHIVES = (".tar", ".tar.gz", ".tgz")


def submit(hub: Hub, spec: str, name: str, progress: Progress) -> tuple[HubEntry, bool]:
    """Returns the entry, and whether it is new. What the hub would refuse is not sent."""
    progress("Asking the hub", UNKNOWN)
    if refusal := hub.account().refusal:
        raise KumiteError(refusal)
    about = hub.about()
    most_mb = about.upload_mb
    try:
        with scratch_folder() as folder:
            path = _packed(spec, name, folder / f"entry{package.SUFFIX}", progress)
            if (size := path.stat().st_size / 2**20) > most_mb:
                raise KumiteError(
                    f"The entry is {size:,.1f} MB, and this hub takes {most_mb:,} MB. Leave out "
                    "what it does not need to play."
                )
            check_architecture(architecture_in(path), about.architecture)
            stage = f"Uploading {size:,.1f} MB" if size >= 0.1 else "Uploading"
            return hub.upload(path, as_stage(progress, stage))
    except OSError as error:
        raise AgentError(f"Cannot pack {spec}: {error}.") from error


def _packed(spec: str, name: str, target: Path, progress: Progress) -> Path:
    checked_manifest({"name": name}, "The entry")
    file = expanded(spec) if not library.find(spec) else Path()
    ending = file.name.casefold()
    if ending.endswith(package.SUFFIX) and file.is_file():
        if name:
            raise UsageError("An exported agent goes by the name that it was exported under.")
        return file
    if ending.endswith(IMAGE_ARCHIVES) and file.is_file():
        _wrap_image(file, name or file.name.partition(".")[0][:LONGEST_NAME], target, progress)
        return target
    return export(_as_an_entry(find_source(spec), name), target, progress)


def _as_an_entry(source: AgentSource, name: str) -> AgentSource:
    """What it has downloaded goes with it, and the addresses stay behind."""
    if source.manifest.image:
        downloaded_files(source)  # raises if one is missing
    table = {key: value for key, value in source.manifest.given().items() if key != "sources"}
    kind_of({key: value for key, value in table.items() if value != "" and key != "python"})
    return replace(source, name=name or source.name, manifest=checked_manifest(table, source.name))


def _wrap_image(archive: Path, name: str, target: Path, progress: Progress) -> None:
    """The archive is what `docker save` wrote."""
    size = max(archive.stat().st_size, 1)
    with (
        archive.open("rb") as file,
        zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as packed,
    ):
        packed.writestr(MANIFEST, manifest_text({"name": name, "image": "entry"}))
        image = gzip.open(file) if file.peek(2).startswith(b"\x1f\x8b") else file  # noqa: SIM115
        with packed.open(package.IMAGE, "w", force_zip64=True) as member:
            try:
                while piece := image.read(2**20):
                    progress(f"Packing {archive.name}", file.tell() / size)
                    member.write(piece)
            except (EOFError, zlib.error) as error:
                raise AgentError(f"{archive} is damaged: {error}.") from error
