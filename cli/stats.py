"""`kumite stats`."""

from typing import Annotated

import typer

from kumite.cli.output import JsonFlag, print_json, print_table


def stats(
    game: Annotated[str | None, typer.Option(help="Count only this game.", metavar="ID")] = None,
    as_json: JsonFlag = False,
) -> None:
    """Show each agent's wins, losses and draws. Forfeits and takeovers are counted apart."""
    from kumite.engine.registry import find_game
    from kumite.replays.store import Store

    with Store() as store:
        agents = store.stats(game and game.casefold())
    if game and not agents:
        find_game(game)  # a misspelt game is an error, not an empty list
    if as_json:
        counts = ("wins", "losses", "draws", "forfeit_wins", "forfeit_losses", "taken_over")
        keys = ("kind", *counts, "win_rate")
        print_json([{"agent": a.name} | {key: getattr(a, key) for key in keys} for a in agents])
        return
    heads = ("Agent", "Kind", "Wins", "Losses", "Draws", "Win rate", "Forfeits won-lost")
    rows = (
        (
            *(agent.name, agent.kind, agent.wins, agent.losses, agent.draws),
            "-" if agent.win_rate is None else f"{agent.win_rate:.0%}",
            f"{agent.forfeit_wins}-{agent.forfeit_losses}",
            agent.taken_over,
        )
        for agent in agents
    )
    print_table((*heads, "Taken over"), rows, "No results yet. Try: kumite match brawler sentinel")
