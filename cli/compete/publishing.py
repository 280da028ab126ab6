"""`kumite tournament export`."""

import sys
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from kumite.cli.options import path_argument, refuse_ignored
from kumite.cli.output import progress_bar
from kumite.errors import KumiteError, UsageError

if TYPE_CHECKING:
    from kumite.replays.sharing.exporting import Overlays


def export(
    which: Annotated[
        str, typer.Argument(metavar="ID", help="A tournament, or `all` with the leaderboards too.")
    ],
    path: Annotated[Path, path_argument("PATH", "A .csv or .json file, or a folder for a site.")],
    *,
    table: Annotated[
        str | None,
        typer.Option(
            metavar="NAME", help="For a CSV: standings (default), matches or achievements."
        ),
    ] = None,
    videos: Annotated[
        int | None,
        typer.Option(
            min=0, metavar="N", help="For a site: how many matches to film; 6 by default."
        ),
    ] = None,
    title: Annotated[str, typer.Option(metavar="TEXT", help="Heads every page.")] = "",
) -> None:
    """Write results as CSV, as JSON, or as a static web site with videos.

    The table `standings` has `table`, `game`, `rules_version`, `conditions`, `delay`, `rank`,
    `worst_rank`, `provisional`, `agent`, `agent_id`, `owner`, `rating`, `margin`, `low`, `high`,
    `anchored`, `group`, `wins`, `draws`, `losses`, `forfeit_wins` and `forfeit_losses`, with
    `points` in a tournament and `version` on a leaderboard. For the arcade it has `score`,
    `margin`, `runs`, `forfeits`, `best_score`, `best_stages` and a leaderboard's `difficulty`.
    `low` and `high` are the ends of the 95% interval, and `margin` is half of its width.

    The table `matches` has `id`, `tournament`, `started`, `game`, `rules_version`, `conditions`,
    `seed`, `p1`, `p1_id`, `p1_version`, `p1_character`, the same for `p2`, `winner`, `ending`,
    `frames` and `checksum`. The table `achievements` has `agent`, `agent_id`, `game`,
    `achievement`, `title`, `times`, `match`, `seat` and `frame`.

    A JSON file has `format` ("kumite-results"), `version`, `title`, `exported`, and the arrays
    `leaderboards` (each with `rows`), `tournaments` (each with `standings`), `agents`, `matches`
    and `achievements`. Its rows have the same keys. Later versions only add keys.
    """
    from kumite.matches.site.publishing import Publication, publish
    from kumite.replays.store import Store

    if which.casefold() != "all" and not (which.isdecimal() and len(which) < 20):
        raise UsageError(f"ID must be `all`, or from `kumite tournament list`, not {which!r}.")
    tournament = int(which) if which.isdecimal() else None
    wanted = Publication(path, tournament, title)
    if path.suffix.casefold() == ".csv":
        refuse_ignored({"--title": title or None}, "on a CSV file")
    else:
        refuse_ignored({"--table": table}, "except on a CSV file")
    if not wanted.is_site:
        refuse_ignored({"--videos": videos}, "except on a site")
    if table is not None:
        wanted = replace(wanted, table=table.casefold())
    if videos is not None:
        wanted = replace(wanted, videos=videos)
    if wanted.is_site and wanted.videos:
        wanted = replace(wanted, overlays=video_overlays())
    with Store() as store, progress_bar() as show:
        left_out = publish(store, wanted, show)
    for line in left_out:
        print(line, file=sys.stderr)
    print(f"Wrote {path / 'index.html' if wanted.is_site else path}")


def video_overlays() -> "Overlays | None":
    from kumite.gui.launch import start_without_window

    try:
        start_without_window()
    except KumiteError as error:
        print(f"{error}\nThe videos will have no overlays.", file=sys.stderr)
        return None
    from kumite.gui.viewer.offscreen import overlays_for_export
    from kumite.gui.viewer.scene import DEFAULT_OVERLAYS

    return overlays_for_export(DEFAULT_OVERLAYS)
