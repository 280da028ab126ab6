"""Writes the store and the `.kumite` files that every later version must open.

Run `uv run python -m tools.format_fixtures` when a format's version goes up, and commit the new
folder. Those of released versions are never written again: `--replace` is for before a release.
"""

import argparse
import json
import os
import shutil
import sys
import tempfile
from pathlib import Path

from kumite.matches.branch import BranchPoint
from kumite.matches.request import MatchRequest
from kumite.matches.runner import Runner
from kumite.matches.tournaments.registration import create
from kumite.matches.tournaments.repository import PlayedFixture, TournamentRepository
from kumite.matches.tournaments.rules import TournamentEntry, TournamentRules
from kumite.matches.tournaments.state import Fixture, FixtureResult
from kumite.replays.library import ReplayLibrary
from kumite.replays.record import Ending
from kumite.replays.sharing import portable
from kumite.replays.sharing.exporting import Export, export
from kumite.replays.storage import schema
from kumite.replays.store import FILE_NAME, Store

TESTS = Path(__file__).parents[1] / "tests"
FOLDER = TESTS / "replays" / "formats" / f"store-{len(schema.MIGRATIONS)}-file-{portable.VERSION}"

_TALKER = """import kumite

def act(observation):
    print("Zoë sees", observation["opp"]["health"])
    kumite.report(value=0.5, text="forward")
    return 5, 1
"""


def write(folder: Path, scratch: Path) -> None:
    from support.beeper import Beeper
    from support.formats import facts_of
    from support.tally_game import Tally

    (scratch / "talker.py").write_text(_TALKER, encoding="utf-8")
    with Store() as store:
        for request, game in (
            (MatchRequest(("cpu:8", "idle"), seed=1), None),
            (MatchRequest((str(scratch / "talker.py"), "cpu:1"), seed=2, max_frames=200), None),
            (MatchRequest(("random", "cpu:1"), seed=3), Tally(250)),
            (MatchRequest(("random", "cpu:1"), seed=4), Beeper(70)),
        ):
            Runner(request, store=store, game=game).run()
        point = BranchPoint(store.replay(3), 130)
        Runner(MatchRequest.branching(point, ("idle", "recorded")), (), store, Tally(250)).run()
        store.set_bookmark(1, 200, "first blow")
        ReplayLibrary(store).star([1])
        ReplayLibrary(store).tag([1, 4], ["für später"])
        rules = TournamentRules.checked(
            name="Coupe d'été", format="knockout", pairs=2, seed=5, delay=6
        )
        cup = create(store, rules, [TournamentEntry(agent="cpu:8"), TournamentEntry(agent="idle")])
        forfeit = FixtureResult(Ending.FORFEIT_CRASH, 0, "", "It did not load.")
        TournamentRepository(store).commit(
            cup, [(Fixture(0, 1, 0, 0), PlayedFixture(forfeit, None))]
        )
        with store.file.writing() as database:  # this machine's folders are nobody's business
            database.execute("UPDATE players SET source = 'talker.py' WHERE name = 'talker'")
        facts = {record.id: facts_of(store, record.id) for record in store.matches()}
        for match_id in facts:
            export(store, store.replay(match_id), Export(folder / f"{match_id}.kumite"))
        with store.file.reading() as database:
            database.conn.rollback()
            database.execute("VACUUM INTO ?", [str(folder / FILE_NAME)])
    (folder / "facts.json").write_text(json.dumps(facts, indent=1) + "\n", encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--replace", action="store_true", help="write this version's again")
    if parser.parse_args().replace:
        shutil.rmtree(FOLDER, ignore_errors=True)
    if FOLDER.exists():
        sys.exit(f"{FOLDER} is there already. Use --replace only if it was never released.")
    FOLDER.mkdir(parents=True)
    sys.path.append(str(TESTS))
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["KUMITE_HOME"] = scratch
        write(FOLDER, Path(scratch))
    print(f"Wrote {FOLDER}")


if __name__ == "__main__":
    main()
