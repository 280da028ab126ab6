"""`kumite replay dataset`."""

import sys
from typing import Annotated

import typer

from kumite.cli.options import JsonFlag
from kumite.cli.output import print_json, progress_bar
from kumite.errors import UsageError
from kumite.system.parsing import parse_toml


def dataset(
    name: Annotated[str, typer.Argument(metavar="NAME", help="It becomes kumite/NAME-v0.")],
    replays: Annotated[
        list[int] | None,
        typer.Argument(metavar="ID", help="With none, every replay that the player is in."),
    ] = None,
    player: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="An agent's name, or human. By default human, or with IDs both seats.",
        ),
    ] = None,
    takeovers: Annotated[
        bool, typer.Option("--takeovers", help="Only where a person held an agent's seat.")
    ] = False,
    game: Annotated[
        str, typer.Option(metavar="ID", help="By default, that of the newest replay.")
    ] = "",
    pixels: Annotated[
        bool, typer.Option("--pixels", help="Add the picture, 84 by 84 and grey.")
    ] = False,
    view: Annotated[
        list[str] | None,
        typer.Option(metavar="SETTING=VALUE", help="A view setting, such as delay=12. Repeat it."),
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Write replays as a Minari dataset: by default, all of your own play.

    With `--json`, it prints `id`, `folder`, `episodes`, `steps`, and the ids of the `replays` and
    of those `left_out`.
    """
    from kumite.replays.store import Store
    from kumite.training.imitation.choosing import PERSON, ReplaySelection
    from kumite.training.imitation.dataset import PIXELS, STATE_VIEW, write_dataset

    settings = STATE_VIEW.changed_by_user(PIXELS if pixels else {}, dict(map(_setting, view or ())))
    player = player or ("" if replays and not takeovers else PERSON)
    choice = ReplaySelection(player, tuple(replays or ()), game, takeovers)
    with Store() as store, progress_bar() as progress:
        written = write_dataset(store, name, choice, settings, progress)
    for match_id, why in written.left_out.items():
        print(f"Left out replay {match_id}: {why}", file=sys.stderr)
    if as_json:
        print_json(vars(written) | {"folder": str(written.folder), "left_out": [*written.left_out]})
    else:
        print(f'{written.message}\nLoad it with minari.load_dataset("{written.id}")')


def _setting(text: str) -> tuple[str, object]:
    name, equals, value = (part.strip() for part in text.partition("="))
    if not equals:
        raise UsageError(f"--view takes SETTING=VALUE, such as delay=12, not {text!r}.")
    if value.casefold() in ("true", "false"):
        value = value.casefold()
    try:
        return name.casefold(), parse_toml(f"value = {value}", "--view")["value"]
    except UsageError:  # a shell takes the quotes off a word
        return name.casefold(), value
