"""`kumite hub`."""

import os
import sys
from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from kumite.cli.options import Host, JsonFlag, Port, path_argument, path_option, read_secret
from kumite.cli.output import print_json, print_table
from kumite.errors import KumiteError, UsageError

app = typer.Typer(help="Run a shared competition, or take part in one.")


@app.command()
def serve(
    file: Annotated[
        Path | None, path_argument("FILE", "Games, rules, quotas and deadline, as TOML.")
    ] = None,
    *,
    port: Port = 8000,
    host: Host = "127.0.0.1",
    certificate: Annotated[
        Path | None, path_option("FILE", "Serve HTTPS with this PEM certificate.")
    ] = None,
    key: Annotated[Path | None, path_option("FILE", "The certificate's private key.")] = None,
    jobs: Annotated[
        int | None,
        typer.Option(min=1, metavar="N", help="Matches at once; by default one per two cores."),
    ] = None,
) -> None:
    """Run a competition, until Ctrl-C. With no file, it is of Dojo and has no deadline."""
    import logging
    import signal
    from contextlib import suppress

    from kumite.cli.compete.publishing import video_overlays
    from kumite.system.extras import require_extra

    require_extra("hub", "Serving a hub")
    from kumite.hub.competition import Competition, read_competition
    from kumite.hub.web import server

    competition = read_competition(file) if file else Competition()
    logging.basicConfig(stream=sys.stdout, format="%(asctime)s %(message)s", datefmt="%H:%M:%S")
    server.log.setLevel(logging.INFO)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        server.serve(
            competition, server.ListenAddress(host, port, certificate, key), jobs, video_overlays
        )


@app.command()
def token(
    name: Annotated[str | None, typer.Argument(metavar="NAME", help="The entrant's.")] = None,
    revoke: Annotated[bool, typer.Option("--revoke", help="Take the token away.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """For the organiser: make an entrant's token, in place of any earlier one, or list them all."""
    from kumite.hub.registry import Registry

    if name is None:
        if revoke:
            raise UsageError("Name the entrant whose token is to be revoked.")
        with closing(Registry()) as registry:
            entrants = registry.entrants()
        if as_json:
            print_json([entrant._asdict() for entrant in entrants])
        else:
            rows = ((e.name, "valid" if e.has_token else "revoked", e.entries) for e in entrants)
            empty = "No entrants yet. Add one with: kumite hub token NAME"
            print_table(("Entrant", "Token", "Entries"), rows, empty)
        return
    made = None
    with closing(Registry()) as registry:
        if revoke:
            registry.revoke(name)
            print(f"{name}'s token is revoked. Their entries stay.", file=sys.stderr)
        else:
            made = registry.new_token(name)
            print(f"Give this token to {name}. It is not shown again.", file=sys.stderr)
    if as_json:
        print_json({"name": name, "token": made})
    elif made:
        print(made)


@app.command()
def login(
    address: Annotated[str, typer.Argument(metavar="ADDRESS", help="From the organiser.")],
    certificate: Annotated[
        Path | None, path_option("FILE", "Trust the organiser's own certificate.")
    ] = None,
) -> None:
    """Keep a hub's token in the system's keyring. It is asked for, or read from a pipe."""
    from kumite.hub.client.login import TOKEN_VARIABLE, hub_at, remember

    hub = hub_at(address, "", certificate)
    about = hub.about()
    if hub.warning:
        print(hub.warning, file=sys.stderr)
    typed = os.environ.get(TOKEN_VARIABLE) or read_secret("Token")
    hub = hub_at(address, typed, certificate)
    account = hub.account()
    if problem := remember(hub):
        raise KumiteError(f"The token is right, and the address is kept. {problem}")
    print(f"Logged in to {about.name} as {account.name}.")


@app.command()
def logout() -> None:
    """Forget the hub and its token."""
    from kumite.hub.client.login import log_out

    hub = log_out()
    print(f"Logged out of {hub.address}." if hub else "You were not logged in.")


@app.command()
def entries(
    entry_id: Annotated[
        int | None, typer.Argument(metavar="ID", help="Show this one, with its log.")
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """List your entries on the hub, and how far each is."""
    from kumite.hub.client.login import required_hub

    hub = required_hub()
    found = hub.entries() if entry_id is None else [hub.entry(entry_id)]
    log = [] if entry_id is None else hub.log(entry_id)
    if as_json:
        plain = [entry.model_dump(mode="json") for entry in found]
        print_json(plain if entry_id is None else plain[0] | {"log": log})
        return
    print_table(
        ("ID", "Name", "Kind", "State", "Matches", "Reason"),
        ((e.id, e.name, e.kind, e.state, e.matches, e.reason) for e in found),
        "You have no entries yet. Send one with: kumite agent submit SPEC",
    )
    if log:
        print("", *log, sep="\n")
