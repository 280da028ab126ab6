"""`kumite broadcast`."""

import signal
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from kumite.cli.options import ForgetFlag, Game, read_secret
from kumite.errors import KumiteError
from kumite.system.words import counted

if TYPE_CHECKING:
    from kumite.matches.broadcast.playlist import Playlist
    from kumite.replays.store import Store

app = typer.Typer(
    help="Stream matches to Twitch, YouTube, an RTMP server or a file. Needs no display."
)

_To = Annotated[
    str,
    typer.Option(
        "--to",
        metavar="WHERE",
        help="twitch, youtube, an rtmp:// or rtmps:// address, or a .mp4, .mkv or .flv file.",
    ),
]
_Count = Annotated[
    int | None, typer.Option(min=1, metavar="N", help="Matches; without it, until Ctrl-C.")
]
_Quality = Annotated[str, typer.Option(metavar="NAME", help="360p, 720p, 720p60 or 1080p60.")]
_Title = Annotated[str | None, typer.Option(metavar="TEXT", help="Shown on every title card.")]


@app.command()
def tournament(
    tournament_id: Annotated[int, typer.Argument(metavar="ID", help="Running, or finished.")],
    to: _To,
    quality: _Quality = "720p",
    title: _Title = None,
) -> None:
    """Show a tournament's matches and standings."""
    from kumite.matches.broadcast.tournament_playlist import TournamentPlaylist

    _broadcast(lambda store: TournamentPlaylist(store, tournament_id), to, quality, title)


@app.command()
def agents(
    specs: Annotated[list[str], typer.Argument(metavar="AGENT", help="Two or more.")],
    to: _To,
    *,
    game: Game = "dojo",
    count: _Count = None,
    quality: _Quality = "720p",
    title: _Title = None,
) -> None:
    """Play and show new matches, every agent against every other."""
    from kumite.matches.broadcast.exhibition import Exhibition

    _broadcast(lambda store: Exhibition(store, specs, game, count), to, quality, title)


@app.command()
def replays(
    ids: Annotated[list[int], typer.Argument(metavar="ID", help="From `kumite replay list`.")],
    to: _To,
    quality: _Quality = "720p",
    title: _Title = None,
) -> None:
    """Show stored matches."""
    from kumite.matches.broadcast.playlist import ReplayPlaylist

    _broadcast(lambda store: ReplayPlaylist(store, ids), to, quality, title)


@app.command()
def hub(
    to: _To,
    *,
    count: _Count = None,
    quality: _Quality = "720p",
    title: _Title = None,
) -> None:
    """Show the newest matches and the leaderboard of the hub that this machine serves."""
    from kumite.hub.playlist import HubPlaylist
    from kumite.hub.registry import Registry

    registry = Registry()
    registry.close()  # only its name and its files are needed
    if not registry.files.store_path.exists():
        raise KumiteError("No hub has been served from here. Start it with `kumite hub serve`.")
    playlist_for = partial(HubPlaylist, title=registry.name, count=count)
    _broadcast(playlist_for, to, quality, title, registry.files.store_path)


@app.command()
def key(
    server: Annotated[str, typer.Argument(metavar="SERVER", help="twitch, youtube or an address.")],
    forget: ForgetFlag = False,
) -> None:
    """Keep a server's stream key in the system's keyring. It is asked for, or read from a pipe."""
    from kumite.matches.broadcast import destination

    destination.required_server(server)
    if forget:
        print("Forgot the key." if destination.forget_key(server) else "There was no key.")
        return
    destination.keep_key(server, read_secret("Stream key"))
    print("The key is in the keyring.")


def _broadcast(
    playlist_for: "Callable[[Store], Playlist]",
    to: str,
    quality: str,
    title: str | None,
    store_path: Path | None = None,
) -> None:
    from kumite.gui.launch import start_without_window
    from kumite.matches.broadcast.destination import destination_of, quality_named
    from kumite.matches.broadcast.director import Broadcast
    from kumite.replays.store import Store

    def tell(news: str) -> None:
        print(f"{time.strftime('%H:%M:%S')} {news}", flush=True)

    def stop(*_: object) -> None:
        signal.signal(signal.SIGINT, signal.default_int_handler)  # a second one does not wait
        broadcast.stop()

    destination, chosen = destination_of(to), quality_named(quality)
    with Store(store_path) as store:
        playlist = playlist_for(store)
        playlist.title = title or playlist.title
        start_without_window()
        from kumite.gui.broadcast.renderer import QtRenderer

        broadcast = Broadcast(store, playlist, destination, chosen, QtRenderer(), tell)
        for each in (signal.SIGINT, signal.SIGTERM):
            signal.signal(each, stop)
        broadcast.run()
    tell(f"Ended after {counted(len(broadcast.shown), 'match')}")
