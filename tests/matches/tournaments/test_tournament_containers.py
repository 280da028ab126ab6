import pytest
import tomlkit
from support.images import use_images
from support.playing import write_script
from support.tournaments import enter, finish

from kumite.matches.executors import open_executor
from kumite.matches.tournaments.repository import TournamentRepository
from kumite.replays.store import Store
from kumite.system.containers import images

PUNCHES = """
from kumite.agents.controller import Answer
from kumite.agents.seat_server.native import SeatClient, seat_address
from kumite.engine.view import SCRIPT_VIEW
seat = SeatClient(seat_address())
turn = seat.reset(SCRIPT_VIEW.changed({"repeat_action": 6}), ())
while not turn["last"]:
    turn = seat.step(Answer((0, 1), 0))
"""


@pytest.mark.timeout(900)  # it may have to make the images
@pytest.mark.slow
def test_a_container_fights_beside_agents_that_forfeit(tmp_path, monkeypatch):
    use_images(monkeypatch)
    manifest = {"image": images.engine_image(), "command": ["python3", "-c", PUNCHES]}
    agents = (
        "cpu:8",
        write_script(tmp_path / "boxed", tomlkit.dumps(manifest), "agent.toml"),
        write_script(tmp_path, "def act(o): 1 / 0", "crash.py"),
        write_script(tmp_path, "import time\ndef act(o): time.sleep(600)", "hang.py"),
    )
    with Store() as store:
        standings = finish(store, enter(store, *agents, format="gauntlet"), open_executor(2))
        frozen = (
            TournamentRepository(store).folder_of(standings.tournament.uid)
            / "entrants/1/agent.toml"
        )
    assert 'image = "sha256:' in frozen.read_text()
    assert [standings.summary(*each) for each in standings.results.items()][::2] == [
        "cpu:8 wins by knockout",
        "cpu:8 wins by forfeit: crash crashed",
        "cpu:8 wins by forfeit: hang timed out",
    ]
    assert standings.rows[0].tally == (2, 0, 0, 4, 0)
