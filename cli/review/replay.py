"""`kumite replay ...`."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

from kumite.cli.options import JsonFlag, ReplayId
from kumite.cli.output import console_text, match_json, print_json, print_table
from kumite.cli.review import dataset, sharing
from kumite.cli.review.coach import print_advice
from kumite.system.words import local_time

if TYPE_CHECKING:
    from kumite.replays.analysis.report import SeatReport

app = typer.Typer(help="List, inspect, verify, export and import matches.")

_TABLE_ROWS = 50


@app.command("list")
def list_replays(
    limit: Annotated[
        int | None,
        typer.Option(min=1, metavar="N", help=f"At most this many (a table: {_TABLE_ROWS})."),
    ] = None,
    search: Annotated[
        str, typer.Option(metavar="WORDS", help="In a name, game, ending, tag or note.")
    ] = "",
    as_json: JsonFlag = False,
) -> None:
    """List the stored matches, newest first.

    With `--json`, it prints an array of the objects that `kumite match` prints. A match that is
    still being played has null for its result.
    """
    from kumite.replays.store import Store

    with Store() as store:
        records = store.matches(limit or (None if as_json else _TABLE_ROWS), search=search)
        total = store.count(search)
    if as_json:
        print_json([match_json(record) for record in records])
        return
    rows = (
        (each.id, local_time(each.started), each.game, *each.names, each.summary)
        for each in records
    )
    empty = "No replay fits." if search else "No replays yet. Try: kumite match brawler sentinel"
    print_table(("Id", "Started", "Game", "P1", "P2", "Result"), rows, empty)
    if total > len(records):
        print(f"The newest {len(records)} of {total}. --limit shows more.")


@app.command()
def show(match_id: ReplayId, as_json: JsonFlag = False) -> None:
    """Show one match: its players, result, takeovers, report, advice and console.

    With `--json`, it prints the object of `kumite match`, with `console` (`frame`, `seat`, `kind`,
    `text`), `events` (`frame`, `kind`, `seat`, `length`, `move`, `damage`, `number`) and two
    `seats`. A seat has `kind`, `source`, `view`, `decisions`, `mean_ms`, `slowest_ms`, `misses`,
    `report` (`figures`, `moves`, `flags`), `advice` as `kumite coach` gives it, and `person_frames`
    as pairs of a first frame and an end.
    """
    from kumite.matches.coaching import coach
    from kumite.replays.analysis.events import events_of
    from kumite.replays.analysis.report import report_of, winning_habits
    from kumite.replays.scope import in_words, parsed
    from kumite.replays.store import Store
    from kumite.replays.tables import lines_of, rounds_table

    with Store() as store:
        replay = store.replay(match_id)
        advice = [coach(replay, seat) for seat in (0, 1)]
    record, spec, result = replay.record, replay.header.spec, replay.record.result
    reports, rounds = report_of(replay), lines_of(rounds_table(replay))
    if as_json:
        seats = [
            {"kind": player.kind, "source": player.source, "view": player.view}
            | replay.seat_summary(seat)._asdict()
            | {"person_frames": [[span.start, span.stop] for span in replay.person_spans(seat)]}
            | {"report": reports[seat].to_json()}
            | {"advice": [each.to_json() for each in advice[seat]]}
            for seat, player in enumerate(record.players)
        ]
        events = [event._asdict() for event in events_of(replay)]
        lines = [line._asdict() for line in replay.lines]
        print_json(
            match_json(record)
            | {"seats": seats, "rounds": rounds, "events": events, "console": lines}
        )
        return
    print(f"Replay {record.id}: {record.summary}")
    started = local_time(record.started)
    print(f"{spec.title} version {spec.version}, seed {record.seed}, started {started}")
    if record.conditions:
        print(f"Conditions: {', '.join(in_words(parsed(record.conditions)))}")
    if result is not None:
        clock = f"{result.clock.replace('_', ' ')}, {'rated' if result.rated else 'unrated'}"
        print(f"{result.frames} frames ({result.frames / spec.frame_rate:.0f} s), {clock}")
        print(f"Checksum {result.checksum}\n{result.detail}".strip())
    for seat, player in enumerate(record.players):
        facts = [player.kind, player.character, player.version and f"version {player.version}"]
        print(f"\nP{seat + 1} {record.names[seat]} ({', '.join(filter(None, facts))})")
        decisions, mean_ms, slowest_ms, misses = replay.seat_summary(seat)
        if decisions:
            times = f"mean {mean_ms:.2f} ms, slowest {slowest_ms:.2f} ms"
            print(f"  {decisions} decisions, {times}, {misses} late")
        for span in replay.person_spans(seat):
            print(f"  A person played frames {span.start} to {span.stop - 1}")
    _print_rounds(rounds)
    _print_reports(reports)
    if flags := winning_habits(replay, reports):
        print("\nFlags", *(f"P{n + 1}, from frame {f.frame}: {f.text}" for n, f in flags), sep="\n")
    for seat, name in enumerate(record.names):
        print(f"\nAdvice for P{seat + 1} {name}")
        print_advice(advice[seat])
    if replay.lines:
        print("\nConsole", *map(console_text, replay.lines), sep="\n")


@app.command()
def verify(match_id: ReplayId, as_json: JsonFlag = False) -> None:
    """Check a replay by playing its pads again.

    It fails unless every frame and the result come out the same, and it needs the rules version
    that the match was played on. With `--json`, it prints `id`, `ok` and `message`.
    """
    from kumite.replays import verify as verification
    from kumite.replays.store import Store

    with Store() as store:
        ok, message = verification.verify(store, match_id)
    if as_json:
        print_json({"id": match_id, "ok": ok, "message": message})
    else:
        print(message)
    raise typer.Exit(0 if ok else 1)


app.command()(sharing.export)
app.command("import")(sharing.import_files)
app.command()(dataset.dataset)


def _print_rounds(rounds: list[dict[str, Any]]) -> None:
    if rounds:
        print()
        winners = {0: "P1", 1: "P2", -1: ""}
        rows = ((each | {"winner": winners[each["winner"]]}).values() for each in rounds)
        print_table([name.replace("_", " ").capitalize() for name in rounds[0]], map(list, rows))


def _print_reports(reports: "tuple[SeatReport, SeatReport]") -> None:
    from kumite.replays.analysis.report import move_title, side_by_side

    print()
    print_table(("Report", "P1", "P2"), side_by_side(reports), "This game tells nothing to report.")
    for seat, report in enumerate(reports, 1):
        if report.moves:
            print()
            rows = ((move_title(move), *counts) for move, *counts in report.moves)
            print_table((f"P{seat}'s moves", "Used", "Hit", "Damage"), rows)
