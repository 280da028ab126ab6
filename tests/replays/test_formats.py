"""The files in formats/ were written by earlier versions. Fix the reader, never the files."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from support.formats import facts_of

from kumite.matches.tournaments.standings import standings_of
from kumite.replays.library import ReplayLibrary
from kumite.replays.playback import Playback
from kumite.replays.scope import conditions_of
from kumite.replays.sharing import portable
from kumite.replays.sharing.importing import import_file
from kumite.replays.storage import schema
from kumite.replays.storage.tallies import Facet
from kumite.replays.store import FILE_NAME, Store

FORMATS = Path(__file__).with_name("formats")
each_version = pytest.mark.parametrize("folder", sorted(FORMATS.iterdir()), ids=lambda f: f.name)


def check(store, folder):
    for match_id, facts in json.loads((folder / "facts.json").read_bytes()).items():
        assert facts_of(store, int(match_id)).items() >= facts.items()
    assert [(each.name, each.wins) for each in store.stats("dojo")] == [("cpu:8", 1), ("idle", 0)]
    with Playback(store.replay(1)) as playback:
        assert playback.frame(200).picture.std() > 10


def tables(path):
    with closing(sqlite3.connect(path)) as database:
        return sorted(database.execute("SELECT name, sql FROM sqlite_master"))


def test_this_version_has_its_files():
    assert (FORMATS / f"store-{len(schema.MIGRATIONS)}-file-{portable.VERSION}").is_dir()


@each_version
def test_an_earlier_store_opens_and_gets_the_tables_of_a_new_one(folder, tmp_path):
    with Store(Path(shutil.copy(folder / FILE_NAME, tmp_path))) as store, Store() as new:
        check(store, folder)
        cup = standings_of(store, 1)
    assert (cup.tournament.name, cup.count_text) == ("Coupe d'été", "1 of 4 matches")
    assert cup.tournament.rules.delay == 6
    assert [cup.summary(*each) for each in cup.results.items()] == [
        "cpu:8 wins by forfeit: idle crashed"
    ]
    assert tables(store.path) == tables(new.path), "A released migration must not change."


def test_the_first_stores_matches_get_their_conditions_and_seats(tmp_path):
    path = Path(shutil.copy(FORMATS / "store-1-file-1" / FILE_NAME, tmp_path))
    with closing(sqlite3.connect(path)) as database:
        database.executescript(
            """UPDATE tournaments SET rules = json_set(rules, '$.timeout', 0.25);
            INSERT INTO results VALUES (1, 0, 1, 0, 1, 'knockout', 0, 'x', '', NULL, NULL, 1);
            UPDATE matches SET ending = 'forfeit_timeout',
                detail = 'P1 bot.py, line 2: No action within 1e-06 s.' WHERE id = 3;
            UPDATE openings SET setup = json_set(setup, '$.mode', 'arcade', '$.continues', -2.0,
                '$.options.speed', 3) WHERE match_id = 4"""
        )
    with Store(path) as store:
        header = store.replay(4).header
        assert [store.record(match_id).conditions for match_id in (1, 2, 3, 4)] == [
            *("delay=6,timeout=0.25", "", "timeout=1e-06"),
            conditions_of(header.spec, header.setup),
        ]
        assert [result.p1 for result in standings_of(store, 1).results.values()] == [None, 0]
        figures = [each for facet in Facet for each in store.stats(facet=facet)]
        assert figures and all(store.count(each.matches()) == each.decided for each in figures)
        ReplayLibrary(store).delete([1, 2, 3, 4, 5])
        assert not any(store.stats(facet=facet) for facet in Facet)


@each_version
def test_earlier_files_import(folder):
    with Store() as store:
        for path in sorted(folder.glob("*.kumite")):
            import_file(store, path)
        check(store, folder)
