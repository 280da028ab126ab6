"""Plays an agent of any kind at the seat that this process was given. Images run this:

python3 -m kumite.agents.seat.play FOLDER
"""

import os
import sys
from contextlib import closing

from kumite.agents.catalog import controller_for, find_source
from kumite.agents.controller import Controller, Forfeit
from kumite.agents.script.process import program_command
from kumite.agents.seat.driver import SeatDriver, SeatLimits
from kumite.agents.seat_server.native import SEAT_VARIABLE, SeatClient, seat_address
from kumite.errors import KumiteError, UsageError
from kumite.system.child_process import ChildProcess


def play(agent: str) -> int:
    if not seat_address():
        raise UsageError(f"{SEAT_VARIABLE} is not set. Run this as an agent, with `kumite match`.")
    source = find_source(agent)
    with closing(SeatClient(seat_address())) as seat:
        if source.kind == "program":
            command = program_command(source.python(), seat.seed, source.file, source.manifest.args)
            variables = source.manifest.env | os.environ
            program = ChildProcess(command, variables, source.file.parent, foreground=True)
            with closing(program):
                return program.wait()
        for name in (SEAT_VARIABLE, "DIAMBRA_ENVS"):  # an environment that `act` makes is its own
            os.environ.pop(name, None)
        _serve(controller_for(agent, seat.spec), seat)
    return 0


def _serve(controller: Controller, seat: SeatClient) -> None:
    """The match keeps the time, so nothing here has a limit."""
    with closing(SeatDriver(controller, seat.seat, SeatLimits())) as driver:
        driver.launch(seat.spec, seat.seed)
        driver.wait_until_loaded()
        assert controller.settings is not None
        turn = seat.reset(controller.settings, controller.characters)
        while not turn["last"]:
            turn = seat.step(driver.decide(turn["observation"]))


if __name__ == "__main__":
    try:
        sys.exit(play(sys.argv[1] if sys.argv[1:] else "."))
    except KumiteError as error:
        causes = (error, error.__cause__)
        report = next((each.report for each in causes if isinstance(each, Forfeit)), "")
        sys.exit(f"{report}\n{error}".strip())
