"""Finds and loads what installed packages add through entry points. Kumite's own come this way."""

import traceback
from dataclasses import dataclass
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

from kumite.errors import KumiteError, unknown

OWN_PACKAGE = "kumite"


class PluginError(KumiteError):
    """A plug-in cannot be used. The message names it and its package."""


@dataclass(frozen=True)
class Plugin:
    entry_point: metadata.EntryPoint
    package: str

    @property
    def name(self) -> str:
        return self.entry_point.name

    @property
    def extras(self) -> list[str]:
        """Lists the extras that it needs, as in `name = "module:object [train]"`."""
        return self.entry_point.extras

    def load(self) -> Any:
        try:
            return self.entry_point.load()
        except (Exception, SystemExit) as error:  # importing a module runs any code
            raise self.error(f"failed to load ({self.explain(error)})") from error

    def explain(self, error: BaseException) -> str:
        """Describes an error, with the last line of the plug-in's own code that it came through."""
        package, place = self.entry_point.module.partition(".")[0], ""
        for frame, line in traceback.walk_tb(error.__traceback__):
            if frame.f_globals.get("__name__", "").partition(".")[0] == package:
                place = f", at {Path(frame.f_code.co_filename).name} line {line}"
        return f"{type(error).__name__}: {str(error).rstrip('.')}{place}"

    def error(self, fault: str) -> PluginError:
        return PluginError(
            f"The plug-in {self.name!r} of the package {self.package} {fault}. "
            "Mend or uninstall that package."
        )


@cache
def plugins(group: str) -> tuple[Plugin, ...]:
    """Lists a group without importing any of it: Kumite's own first, then by package."""
    found = (
        Plugin(each, each.dist.name if each.dist else each.module)
        for each in metadata.entry_points(group=group)
    )
    return tuple(sorted(found, key=lambda plugin: (plugin.package != OWN_PACKAGE, plugin.package)))


def find_plugin(group: str, name: str, kind: str) -> Plugin:
    """Finds the first plug-in of that name. `kind` is what the error calls it, as in "learner"."""
    for plugin in plugins(group):
        if plugin.name.casefold() == name.casefold():
            return plugin
    raise unknown(kind, name, dict.fromkeys(plugin.name for plugin in plugins(group)))
