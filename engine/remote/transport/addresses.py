"""How an engine is reached. Importing this does not load gRPC."""

import re

LOOPBACK = "127.0.0.1"
SERVICE = "kumite.engine.v1.Engine"
TOKEN_VARIABLE = "KUMITE_ENGINE_TOKEN"
_ADDRESS = re.compile(r"(?:[\w.-]+|\[[0-9a-fA-F:.]+\]):(\d{1,5})", re.ASCII)


def is_address(text: str) -> bool:
    found = _ADDRESS.fullmatch(text)
    return found is not None and 0 < int(found[1]) < 2**16


def address_of(host: str, port: int) -> str:
    return f"[{host}]:{port}" if ":" in host and not host.startswith("[") else f"{host}:{port}"
