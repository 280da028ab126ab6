"""`kumite games`."""

from kumite.cli.options import JsonFlag
from kumite.cli.output import print_json, print_table


def games(as_json: JsonFlag = False) -> None:
    """List the games, and whether each can be played here."""
    from kumite.engine import registry

    listed = [
        {
            "id": entry.spec.id,
            "title": entry.spec.title,
            "version": entry.spec.version,
            "ready": not entry.problem,
            "problem": entry.problem or None,
            "characters": [each.name for each in entry.spec.characters if each.selectable],
            "buttons": entry.spec.buttons,
            "cpu_levels": entry.spec.cpu_levels,
        }
        for entry in registry.games()
    ]
    if as_json:
        print_json(listed)
    else:
        rows = ((game["id"], game["title"], game["problem"] or "Ready") for game in listed)
        print_table(("Id", "Title", "Status"), rows)
