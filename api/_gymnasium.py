"""Registers `kumite/Dojo-v0` without making programs that have no use for Gymnasium load it."""

from kumite.system.imports import after_import

ENTRY_POINT = "kumite.envs.making:make_registered"
VECTOR_ENTRY_POINT = "kumite.envs.making:make_registered_vec"
_DOJO = "kumite/Dojo-v0"


def register_with_gymnasium() -> None:
    after_import("gymnasium", _register)


def _register() -> None:
    from gymnasium.envs.registration import register, registry

    if _DOJO not in registry:
        register(
            _DOJO, ENTRY_POINT, vector_entry_point=VECTOR_ENTRY_POINT, kwargs={"game_id": "dojo"}
        )
