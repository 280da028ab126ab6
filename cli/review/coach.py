"""`kumite coach`."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from kumite.cli.options import JsonFlag
from kumite.cli.output import print_json
from kumite.errors import UsageError, unknown
from kumite.system.words import counted

if TYPE_CHECKING:
    from kumite.replays.analysis.advice import Advice

_MOST_MOMENTS = 5


def coach(
    agent: Annotated[str, typer.Argument(help="Its name, as in kumite stats.", metavar="AGENT")],
    game: Annotated[str | None, typer.Option(help="Only in this game.", metavar="ID")] = None,
    as_json: JsonFlag = False,
) -> None:
    """Say what has cost an agent most in its recent matches, and what to do about it.

    With `--json`, it prints an array of `agent`, `version`, `game`, `rules_version`, `conditions`,
    `matches` and `advice`. Advice comes costliest first, with `text`, `remedy`, `damage`, the
    seat's own `move`, the `frames` and `matches` of each time, and a `kind`. The first three may
    have a `check`, with `worked` and `tried`.

    The kinds for a seat's own attacks are `unsafe_move`, `whiff`, `interrupted`, `wake_up_attack`
    and `attack_after_block`. Those for its movement are `jump` and `dash`. Those for its defence
    are `no_block`, `low`, `overhead`, `no_anti_air`, `projectile`, `throw`, `grab`, `guard_crush`,
    `chip`, `missed_punish` and `passive`. A game that does not tell the fighters' moves has
    `walks_in`, `stands_still`, `flurry` and `hit`.
    """
    from kumite.matches.coaching import coach_agent
    from kumite.replays.scope import in_words, parsed
    from kumite.replays.store import Store

    with Store() as store:
        known = store.stats(game and game.casefold())
        if not known:
            where = f" in {game}" if game else ""
            raise UsageError(f"There are no results{where} yet. Try: kumite match {agent} cpu:4")
        names = {agent.casefold(), agent.casefold().removesuffix(".py")}
        chosen = [each for each in known if each.name.casefold() in names]
        if not chosen:
            raise unknown("agent with results", agent, sorted({each.name for each in known}))
        found = [(each, coach_agent(store, each)) for each in chosen]
    if as_json:
        print_json(
            [
                {"agent": each.name, "version": each.version, **each.scope._asdict()}
                | {"matches": matches, "advice": [piece.to_json() for piece in advice]}
                for each, (advice, matches) in found
            ]
        )
        return
    for each, (advice, matches) in found:
        game_id, rules_version, conditions = each.scope
        scope = ", ".join(
            (game_id, f"rules version {rules_version}", *in_words(parsed(conditions)))
        )
        print(f"{each.name}, over {counted(matches, 'match')} ({scope})")
        print_advice(advice if matches else None, with_matches=True)


def print_advice(advice: "Sequence[Advice] | None", with_matches: bool = False) -> None:
    from kumite.replays.analysis.advice import NO_FAULT, SHOWN

    if not advice:
        print(
            "  No match was fought and kept with its frames." if advice is None else f"  {NO_FAULT}"
        )
        return
    for number, each in enumerate(advice[:SHOWN], 1):
        places = ", ".join(
            f"{moment.frame} of match {moment.match}" if with_matches else str(moment.frame)
            for moment in each.moments[:_MOST_MOMENTS]
        )
        print(f"  {number}. {each.text}\n     {each.remedy} {each.proof}".rstrip())
        print(f"     See frame{'s' if len(each.moments) > 1 else ''} {places}.")
