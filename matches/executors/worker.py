"""The program of a worker on this machine."""

import pickle
from typing import Any

from kumite.matches.executors.contract import attempt
from kumite.system.framing import read_messages, take_standard_streams, write_message


def main() -> None:
    calls, answers = take_standard_streams()
    for call in read_messages(calls):
        write_message(answers, pickle.dumps(attempt(_run, call)))


def _run(call: bytes) -> Any:
    function, arguments = pickle.loads(call)
    return function(*arguments)


if __name__ == "__main__":
    main()
