"""Secrets. They stand in the system's keyring or in an environment variable, never in a file."""

import os

from kumite.errors import KumiteError

_SERVICE = "kumite"


def find_secret(name: str, variable: str) -> str | None:
    """Returns the value of the environment variable if that is set, or else the keyring's."""
    if value := os.environ.get(variable):
        return value
    try:
        import keyring  # the engine's image has none

        return keyring.get_password(_SERVICE, name)
    except Exception:  # a backend may raise anything when its service is missing or locked
        return None


def keep_secret(name: str, value: str, variable: str) -> None:
    """`variable` is what the user is told to set where there is no keyring."""
    import keyring

    try:
        chosen = keyring.get_keyring()
        backends = getattr(chosen, "backends", [chosen])  # A chain stores in its first.
        # The backends of `keyrings.alt` write plain files.
        if backends and type(backends[0]).__module__.startswith("keyrings.alt"):
            raise keyring.errors.NoKeyringError
        keyring.set_password(_SERVICE, name, value)
    except Exception as error:
        raise KumiteError(
            "This system has no keyring that can keep a secret, or it is locked. "
            f"Set the environment variable {variable} instead."
        ) from error


def forget_secret(name: str) -> bool:
    """Returns whether there was such a secret."""
    import keyring

    try:
        keyring.delete_password(_SERVICE, name)
    except Exception:
        return False
    return True
