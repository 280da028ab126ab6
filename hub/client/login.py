"""Remembers the user's hub: its address in the home folder, and its token in the keyring."""

import os
import re
from pathlib import Path

from kumite.errors import KumiteError, UsageError
from kumite.hub.client.connection import Hub, address_of
from kumite.system.files import expanded, write_whole
from kumite.system.home import home
from kumite.system.keyring import find_secret, forget_secret, keep_secret
from kumite.system.tables import read_keys, toml_text

TOKEN_VARIABLE = "KUMITE_HUB_TOKEN"

_FILE = "hub-login.toml"
_FORMAT = 1


def hub_at(address: str, token: str = "", certificate: Path | None = None) -> Hub:
    """Makes a client from what a user typed."""
    if certificate is not None and not expanded(certificate).is_file():
        raise UsageError(f"There is no certificate at {certificate}.")
    if certificate is not None and address_of(address).startswith("http:"):
        raise UsageError("A certificate has no effect on an http:// address. Write https://.")
    trusted = str(expanded(certificate).resolve()) if certificate else ""
    return Hub(address_of(address), trusted, _checked(token))


def remember(hub: Hub) -> str:
    """Returns why its token could not be kept, if so. The address is kept even then."""
    saved_hub(with_token=False)  # a newer Kumite's file stays as it is
    table = {"format": _FORMAT, "address": hub.address, "certificate": hub.certificate}
    write_whole(home() / _FILE, toml_text(table))
    if hub.token and hub.token != os.environ.get(TOKEN_VARIABLE, "").strip():
        try:
            keep_secret(_key(hub.address), hub.token, TOKEN_VARIABLE)
        except KumiteError as error:
            return str(error)
    return ""


def saved_hub(with_token: bool = True) -> Hub | None:
    if not (path := home() / _FILE).exists():
        return None
    table = read_keys(path, dict, KumiteError)
    if table.get("format") != _FORMAT:
        raise KumiteError(f"{path} is for a newer Kumite. Upgrade Kumite, or delete the file.")
    address = address_of(str(table.get("address", "")))
    token = find_secret(_key(address), TOKEN_VARIABLE) if with_token else ""
    return Hub(address, str(table.get("certificate", "")), _checked(token or ""))


def required_hub() -> Hub:
    if (hub := saved_hub()) is None:
        raise KumiteError("You are not logged in to a hub. Run: kumite hub login ADDRESS")
    if not hub.token:
        raise KumiteError(
            f"There is no token for {hub.address}. Run `kumite hub login`, or set {TOKEN_VARIABLE}."
        )
    return hub


def log_out() -> Hub | None:
    if hub := saved_hub(with_token=False):
        forget_secret(_key(hub.address))
        (home() / _FILE).unlink()
    return hub


def _checked(token: str) -> str:
    token = token.strip().strip("\ufeff\"'")
    if not re.fullmatch(r"[\w-]{0,200}", token, re.ASCII):
        raise UsageError("That is not a token. Paste the one word that the organiser gave you.")
    return token


def _key(address: str) -> str:
    return f"hub {address}"
