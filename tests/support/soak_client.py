"""`python -m support.soak_client RANK` plays as many steps as each line of its input asks for.

It answers each line when they are done. Odd ranks speak DIAMBRA's protocol, even ones Kumite's.
"""

import os
import sys
from contextlib import closing
from itertools import count, islice

import kumite
from kumite.engine.remote.diambra import wire_pb2 as wire
from support.engines import RawClient

SHAPE = (32, 32, 1)


def steps_in_diambras_protocol(rank):
    with closing(RawClient(os.environ["DIAMBRA_ENVS"].split()[rank])) as raw:
        raw.init(shape=SHAPE)
        over = True
        for step in count():
            if over:
                raw.reset((wire.P1,), seed=step)
            over = raw.step((step % 9, step % 10)).info.game_states[wire.episode_done]
            yield


def steps_in_kumites_protocol(rank):
    with kumite.make("dojo", kumite.EnvironmentSettings(frame_shape=SHAPE), rank=rank) as env:
        over = True
        for step in count():
            if over:
                env.reset(seed=step)
            over = env.step((step % 9, step % 10))[2]
            yield


if __name__ == "__main__":
    rank = int(sys.argv[1])
    protocol = steps_in_diambras_protocol if rank % 2 else steps_in_kumites_protocol
    with closing(protocol(rank)) as steps:
        for line in sys.stdin:
            print(sum(1 for _ in islice(steps, int(line))), flush=True)
