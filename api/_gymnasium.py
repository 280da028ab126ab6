"""Registers the games with Gymnasium, without loading it for programs that have no use for it."""

import re

from kumite.system.imports import after_import

ENTRY_POINT = "kumite.envs.making:make_registered"
VECTOR_ENTRY_POINT = "kumite.envs.making:make_registered_vec"


def gymnasium_id(game_id: str) -> str:
    name = re.sub(r"\W", "_", game_id).capitalize()
    return f"kumite/{name}-v0"


def register_with_gymnasium() -> None:
    after_import("gymnasium", _register)


def _register() -> None:
    """Goes by the entry points' names, since importing a plug-in may be slow or may fail."""
    from gymnasium.envs.registration import register, registry

    try:
        from kumite.engine.registry import variant_files
        from kumite.system.plugins import OWN_PACKAGE, plugins
    except ModuleNotFoundError:  # an agent's own Python borrows this package without its libraries
        return

    added = (each.name for each in plugins("kumite.games") if each.package != OWN_PACKAGE)
    for game_id in ("dojo", *added, *variant_files()):
        if (name := gymnasium_id(game_id)) not in registry:
            arguments = {"game_id": game_id}
            register(name, ENTRY_POINT, vector_entry_point=VECTOR_ENTRY_POINT, kwargs=arguments)
