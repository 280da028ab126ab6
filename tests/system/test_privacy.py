"""Nothing that is made for other people holds a path of this machine."""

import pytest
from support.playing import play, write_script
from support.tournaments import run

from kumite.cli.main import main
from kumite.replays.sharing import portable
from kumite.replays.sharing.exporting import Export, export
from kumite.replays.sharing.importing import import_file
from kumite.replays.storage import codec
from kumite.replays.store import Store
from kumite.replays.verify import verify
from kumite.system.privacy import path_remover

TELLTALE = """
    import json, os, kumite
    print(__file__, os.getcwd(), os.environ["KUMITE_HOME"])
    def act(observation):
        kumite.report(text=f"From {__file__}")
        json.load(open(os.path.abspath("weights/missing one.json")))
"""


@pytest.mark.parametrize(
    ("text", "public"),
    [
        ('  File "/srv/Ann Lee (2)/bot.py", line 3', '  File "…/bot.py", line 3'),
        ("No such file: '/mnt/a, b/w.npz'", "No such file: '…/w.npz'"),
        ("loaded /data/my models/v2/a.pt in 3 s", "loaded …/a.pt in 3 s"),
        (r"open C:\Users\Ann Lee\bot.py now", "open …/bot.py now"),
        (r"'C:\\Users\\Ann\\w.pt' and \\nas\ann\b.pt", "'…/w.pt' and …/b.pt"),
        ("from=/a/b/c,to=/d/e/f file:///srv/ann/x", "from=…/c,to=…/f …/x"),
        ("in /odd, (very) odd/bots now", "in … now"),
        ("in /odd, (very) odd/bots/data/w.pt", "in …/w.pt"),
    ],
)
def test_a_path_keeps_only_its_last_part(text, public):
    assert path_remover(["/odd, (very) odd/bots/bot.py"])(text) == public


@pytest.mark.parametrize(
    "text",
    ["won 3/4, 1 / 2 / 3", "https://example.org/a/b", "parts/brain.py", "cpu:3 w/o LP/MP/HP"],
)
def test_other_text_stays(text):
    assert path_remover()(text) == text


@pytest.fixture
def namesakes(tmp_path):
    return [write_script(tmp_path / f"private {n}" / "bots", TELLTALE) for n in (1, 2)]


def test_an_exported_replay_has_no_path_and_its_agents_stay_apart(tmp_path, namesakes):
    with Store() as store:
        replay = store.replay(play(*namesakes, store).id)
        export(store, replay, Export(path := tmp_path / "a.kumite"))
    assert "private 1" in str(replay.lines) and "private 1" in replay.record.result.detail
    content = b"".join(map(codec.unpack, portable.parts_of(path.read_bytes())))
    assert b"missing one.json" in content
    assert b"private" not in content and tmp_path.name.encode() not in content
    with Store(tmp_path / "other.db") as other:
        assert verify(other, import_file(other, path).record.id).ok and len(other.stats()) == 2


def test_results_for_others_have_no_path(tmp_path, namesakes, capsys, monkeypatch):
    unloadable = write_script(tmp_path / "private 3", "open(__file__ + 'x')\nact = id", "c.py")
    with Store() as store:
        run(store, *namesakes, unloadable, "idle")
    (out := tmp_path / "out").mkdir()
    monkeypatch.chdir(out)
    for command in (
        ["tournament", "export", "1", "site", "--videos", "0"],
        ["tournament", "show", "1", "--json"],
        ["leaderboard", "--json"],
        ["stats", "--json"],
        ["stats", "--csv", "stats.csv"],
    ):
        with pytest.raises(SystemExit, match="0"):
            main(command)
    (out / "printed").write_text(printed := capsys.readouterr().out, encoding="utf-8")
    assert "missing one.json" in printed
    for file in (path for path in out.rglob("*") if path.is_file()):
        assert tmp_path.name.encode() not in file.read_bytes(), file
