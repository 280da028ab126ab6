"""The `info` of a step."""

from collections.abc import Mapping
from copy import copy
from typing import Any, Self

from kumite.envs.settings import AnySettings, Roles

_ROLES = {int(role): role for role in Roles}


class Info(dict[str, Any]):
    """Lists only plain numbers, so that libraries can turn it into tensors.

    Asked by name, it also gives `settings`, which DIAMBRA's programs read, and `role` as a `Roles`.
    """

    settings: AnySettings | None = None

    def __getitem__(self, key: str) -> Any:
        if self._is_unlisted(key):
            return self.settings
        value = super().__getitem__(key)
        return _ROLES.get(value, value) if key == "role" and type(value) is int else value

    def __delitem__(self, key: str) -> None:
        if not self._is_unlisted(key):
            super().__delitem__(key)
        if key == "settings":
            self.settings = None

    def __contains__(self, key: object) -> bool:
        return super().__contains__(key) or self._is_unlisted(key)

    def __or__(self, other: Mapping[str, Any]) -> Self:  # type: ignore[override]
        joined = self.copy()
        joined.update(other)
        return joined

    def get(self, key: str, default: Any = None) -> Any:
        return self[key] if key in self else default  # noqa: SIM401

    def pop(self, key: str, *default: Any) -> Any:
        if key not in self:
            return super().pop(key, *default)
        value = self[key]
        del self[key]
        return value

    def copy(self) -> Self:
        return copy(self)

    def _is_unlisted(self, key: object) -> bool:
        return key == "settings" and self.settings is not None and not super().__contains__(key)
