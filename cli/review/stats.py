"""`kumite stats`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from kumite.cli.options import JsonFlag, path_option
from kumite.cli.output import print_json, print_table
from kumite.errors import unknown

if TYPE_CHECKING:
    from kumite.replays.store import AgentStats

_SPLITS = "version, opponent, character, side or date"


def stats(
    game: Annotated[str | None, typer.Option(help="Only in this game.", metavar="ID")] = None,
    by: Annotated[
        str | None, typer.Option(help=f"Split each agent's results by {_SPLITS}.", metavar="WHAT")
    ] = None,
    csv: Annotated[Path | None, path_option("FILE", "Write the figures for a spreadsheet.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """Show each agent's win rate. A forfeit counts as a loss, and a takeover for nobody.

    The rows of `--json` and `--csv` have `game`, `rules_version`, `conditions`, `agent`, `kind`,
    `version`, the word given to `--by`, `wins`, `losses`, `draws`, `forfeit_wins`,
    `forfeit_losses`, `taken_over`, `repeats`, `win_rate`, `win_rate_low` and `win_rate_high`. The
    last three are null with no decided match.
    """
    from kumite.engine.registry import find_game
    from kumite.replays.statistics.spreadsheet import write_csv
    from kumite.replays.storage.tallies import Facet
    from kumite.replays.store import Store

    try:
        facet = Facet(by.casefold()) if by else Facet.ALL
    except ValueError:
        raise unknown("split", by, list(Facet)[1:]) from None
    with Store() as store:
        found = store.stats(game and game.casefold(), facet)
    if game and not found:
        find_game(game)  # a misspelt game is an error, not an empty list
    if csv is not None:
        write_csv(csv, (each.to_json() for each in found))
    if as_json:
        print_json([each.to_json() for each in found])
    elif csv is not None:
        print(f"Wrote {len(found)} rows to {csv}")
    elif not found:
        print("No results yet. Try: kumite match brawler sentinel")
    else:
        _print_tables(found, "" if facet is Facet.ALL else facet.title())


def _print_tables(found: "list[AgentStats]", split: str) -> None:
    from kumite.replays.scope import in_words, parsed

    heads = ("Agent", split or "Kind", "Wins", "Losses", "Draws", "Win rate", "95% interval")
    for number, scope in enumerate(dict.fromkeys(each.scope for each in found)):
        if number:
            print()
        conditions = in_words(parsed(scope.conditions))
        print(", ".join((scope.game, f"rules version {scope.rules_version}", *conditions)))
        rows = (_cells(each, bool(split)) for each in found if each.scope == scope)
        print_table((*heads, "Forfeits W / L", "Taken over"), rows)


def _cells(stats: "AgentStats", is_split: bool) -> tuple[object, ...]:
    names = stats.name, stats.title if is_split else stats.kind
    results = stats.wins, stats.losses, stats.draws
    rate = stats.rate_text or "-", stats.interval_text or "-"
    return *names, *results, *rate, stats.forfeits_text, stats.taken_over
