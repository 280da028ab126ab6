"""`kumite games`."""

import sys

from kumite.cli.options import JsonFlag
from kumite.cli.output import print_json, print_table


def games(as_json: JsonFlag = False) -> None:
    """List the games, and whether each can be played here.

    With `--json`, each has `id`, `title`, `version`, `ready`, `problem`, `characters`, `buttons`
    and `cpu_levels`.
    """
    from kumite.engine import registry

    listed = [
        {
            "id": entry.spec.id,
            "title": entry.spec.title,
            "version": entry.spec.version,
            "ready": not entry.problem,
            "rated": entry.spec.rated,
            "problem": entry.problem or None,
            "characters": entry.spec.character_names,
            "buttons": entry.spec.buttons,
            "cpu_levels": entry.spec.cpu_levels,
        }
        for entry in registry.games()
    ]
    problems = registry.plugin_problems()
    if as_json:
        print_json(listed)
        sys.stderr.writelines(f"{problem}\n" for problem in problems)
        return
    rows, fixes = [], []
    for game in listed:  # most games lack the same thing, and its fix is said once
        problem = str(game["problem"] or "").removeprefix(f"{game['title']} cannot be played yet. ")
        cause, _, fix = problem.partition(". ")
        ready = "Ready" if game["rated"] else "Plays, unrated"
        rows.append((game["id"], game["title"], cause.removesuffix(".") or ready))
        fixes.append(fix)
    print_table(("Id", "Title", "Status"), rows)
    for note in filter(None, dict.fromkeys(fixes + problems)):
        print(f"\n{note}")
