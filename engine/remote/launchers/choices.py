"""The places where a game can run. Naming one loads neither gRPC nor Docker's client."""

from kumite.engine.remote.transport.addresses import is_address
from kumite.errors import unknown

IN_PROCESS, PROCESS, DOCKER, DIAMBRA = "inprocess", "process", "docker", "diambra"
DIAMBRA_TOKEN_VARIABLE = "DIAMBRA_TOKEN"
TITLES = {
    IN_PROCESS: "In the app",
    PROCESS: "Child process",
    DOCKER: "Docker",
    DIAMBRA: "DIAMBRA's image",
}


def checked_engine(engine: str) -> str:
    """Returns one of `TITLES` or an address, and refuses anything else."""
    folded = engine.strip().casefold()
    if folded not in TITLES and not is_address(folded):
        raise unknown("engine", engine, (*TITLES, "HOST:PORT"))
    return folded
