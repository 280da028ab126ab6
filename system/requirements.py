"""Finds libraries that another install has moved out of the range that Kumite works with."""

from contextlib import suppress
from importlib import metadata

from packaging.requirements import Requirement


def unmet_requirements() -> list[str]:
    """An extra's library counts only if it is installed."""
    problems = []
    for requirement in map(Requirement, metadata.requires("kumite") or ()):
        with suppress(metadata.PackageNotFoundError):
            name, allowed = requirement.name, requirement.specifier
            if not allowed.contains(version := metadata.version(name), prereleases=True):
                problems.append(
                    f"Kumite does not support {name} {version}. "
                    f'Run `pip install "{name}{allowed}"`.'
                )
    return problems
