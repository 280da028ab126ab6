"""Finds a Python, or a library, that is outside the range that Kumite works with."""

import platform
from contextlib import suppress
from importlib import metadata

from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet


def unsupported_python() -> str:
    """uv, and pip when it is told to, install a package whatever its upper bound."""
    allowed = SpecifierSet(metadata.metadata("kumite")["Requires-Python"])
    if allowed.contains(version := ".".join(platform.python_version_tuple()[:2])):
        return ""
    return f"Kumite does not support Python {version}. Install it under a Python {allowed}."


def installed_versions() -> dict[str, str]:
    """Of the libraries that Kumite and its extras name."""
    versions = {}
    for requirement in _requirements():
        with suppress(metadata.PackageNotFoundError):
            versions[requirement.name] = metadata.version(requirement.name)
    return versions


def unmet_requirements() -> list[str]:
    """An extra's library counts only if it is installed."""
    problems, versions = [], installed_versions()
    for requirement in _requirements():
        name, allowed = requirement.name, requirement.specifier
        fix = f'Run `pip install "{name}{allowed}"`.'
        if name not in versions:
            if requirement.marker is None:
                problems.append(f"Kumite needs {name}, which is not installed. {fix}")
        elif not allowed.contains(versions[name], prereleases=True):
            problems.append(f"Kumite does not support {name} {versions[name]}. {fix}")
    return problems


def _requirements() -> list[Requirement]:
    return [Requirement(text) for text in metadata.requires("kumite") or ()]
