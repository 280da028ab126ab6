"""`kumite achievements`."""

from typing import TYPE_CHECKING, Annotated

import typer

from kumite.cli.options import JsonFlag, refuse_ignored
from kumite.cli.output import print_json, print_table, progress_bar

if TYPE_CHECKING:
    from kumite.matches.achievements.awards import Award


def achievements(
    agent: Annotated[
        str | None, typer.Argument(metavar="AGENT", help="Show only this one's, by name.")
    ] = None,
    game: Annotated[str | None, typer.Option(metavar="ID", help="Only in this game.")] = None,
    rules: Annotated[bool, typer.Option("--list", help="List all that can be earned.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Show who has earned which achievement, with the match and frame of the first time."""
    if rules:
        refuse_ignored({"AGENT": agent, "--game": game}, "with --list")
        _list_rules(as_json)
        return
    found = _awards(agent, game)
    if as_json:
        print_json([award.to_json() for award in found])
        return
    found.sort(key=lambda award: (award.agent.casefold(), award.game, award.achievement.title))
    print_table(
        ("Agent", "Game", "Achievement", "Times", "First in match", "At frame"),
        ((a.agent, a.game, a.achievement.title, a.times, a.match, a.frame) for a in found),
        "No achievements yet. Try: kumite match cpu:8 brawler",
    )
    if found:
        first = found[0]
        print(f"\nTo see one: kumite replay export {first.match} moment.png --frame {first.frame}")


def _list_rules(as_json: bool) -> None:
    from kumite.matches.achievements import rules

    defined = rules.all_achievements().values()
    if as_json:
        print_json([each.model_dump(include={"id", "title", "description"}) for each in defined])
    else:
        print_table(("Achievement", "How"), ((each.title, each.description) for each in defined))


def _awards(agent: str | None, game: str | None) -> "list[Award]":
    from kumite.engine.registry import find_game
    from kumite.matches.achievements.awards import awards, check_matches, players_named
    from kumite.matches.achievements.repository import AchievementRepository
    from kumite.replays.store import Store

    with Store() as store:
        players = None if agent is None else players_named(store, agent)
        among = AchievementRepository(store).matches_of(players, game and game.casefold())
        with progress_bar() as progress:
            check_matches(store, progress, among)
        found = awards(store, among)
    if game and not among:
        find_game(game)  # a misspelt game is an error, not an empty list
    return [award for award in found if players is None or award.player in players]
