"""The optional parts of an install, and what to say when one is missing."""

from importlib.util import find_spec

from kumite.errors import KumiteError
from kumite.system.processes import is_frozen

_MODULES = {
    "train": ("torch", "stable_baselines3", "tensorboard", "minari"),
    "ray": ("ray",),
    "hub": ("fastapi", "uvicorn"),
}


def missing_extra(extra: str, feature: str) -> str:
    """Says why `feature` cannot be used and how to get it, or "" if it can. It imports nothing."""
    return "" if all(map(find_spec, _MODULES[extra])) else needs_extra(extra, feature)


def needs_extra(extra: str, feature: str) -> str:
    if is_frozen():
        fix = f"The installed app has none: use Kumite from a clone, with `uv sync --extra {extra}`"
    else:
        fix = f"In Kumite's folder, run `uv sync --extra {extra}` or `pip install '.[{extra}]'`"
    return f"{feature} needs the `{extra}` extra. {fix}."


def require_extra(extra: str, feature: str) -> None:
    if problem := missing_extra(extra, feature):
        raise KumiteError(problem)
