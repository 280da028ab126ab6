"""Gathers the licences of all that the installed app carries into one file."""

import platform
import re
import sys
import sysconfig
from collections.abc import Iterator
from importlib import metadata
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

_HERE = Path(__file__).parent
_LICENCE_FILE = re.compile(r"(licen[cs]e|copying|notice|thirdparty).*", re.IGNORECASE)


def bundled_distributions() -> list[metadata.Distribution]:
    """All that Kumite requires, however indirectly, without its extras."""
    found: dict[str, metadata.Distribution] = {}
    pending = [Requirement("kumite")]
    while pending:
        wanted = pending.pop()
        name = canonicalize_name(wanted.name)
        if name in found and not wanted.extras:
            continue
        found[name] = metadata.distribution(name)
        for needed in map(Requirement, found[name].requires or ()):
            marker = needed.marker
            if not marker or any(marker.evaluate({"extra": e}) for e in ("", *wanted.extras)):
                pending.append(needed)
    return [found[name] for name in sorted(found) if name != "kumite"]


def write_notices(target: Path) -> None:
    import av

    preface = (_HERE / "preface.txt").read_text(encoding="utf-8")
    versions = {name: metadata.version(name) for name in ("kumite", "av")}
    qt = metadata.version("pyside6-essentials")
    sections = [preface.format(**versions, qt=qt, ffmpeg=av.ffmpeg_version_info)]
    sections.append(_section(f"Python {platform.python_version()}", _python_licence()))
    for each in (metadata.distribution("kumite"), *bundled_distributions()):
        source = f"Source: {_source_of(each)}"
        title = f"{each.name} {each.version}"
        sections.append(_section(title, f"Licence: {_terms(each)}\n{source}", *_texts(each)))
    for path in sorted(_HERE.glob("*-*.txt")):
        sections.append(_section(path.stem, path.read_text(encoding="utf-8")))
    target.write_text("\n\n".join(sections), encoding="utf-8")


def _source_of(package: metadata.Distribution) -> str:
    """The addresses that its makers give, beside the archive that they publish for pip."""
    given = package.metadata.get_all("Project-URL") or package.metadata.get_all("Home-page") or ()
    return "\n  ".join([f"the source release of {package.name} {package.version}", *given])


def _section(title: str, *texts: str) -> str:
    return "\n\n".join([f"{'=' * 78}\n{title}\n{'=' * 78}", *texts])


def _python_licence() -> str:
    places = (Path(sysconfig.get_path("stdlib")), Path(sys.base_prefix))
    found = next(path for place in places if (path := place / "LICENSE.txt").exists())
    return found.read_text(encoding="utf-8", errors="replace")


def _terms(distribution: metadata.Distribution) -> str:
    about = distribution.metadata
    classes = [c.split(" :: ")[-1] for c in about.get_all("Classifier", []) if "License ::" in c]
    named = about.get_all("License-Expression") or classes or about.get_all("License")
    return ", ".join(named or ["as below"])


def _texts(distribution: metadata.Distribution) -> Iterator[str]:
    texts = (
        Path(file.locate()).read_text(encoding="utf-8", errors="replace")
        for file in distribution.files or ()
        if _LICENCE_FILE.fullmatch(file.name) and file.suffix not in (".py", ".pyc", ".pyi")
    )
    yield from dict.fromkeys(texts)
