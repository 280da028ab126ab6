"""Seeds the generators that an agent's code draws from. It runs in the agent's own Python."""

import random
import sys

from kumite.system.imports import after_import


def seed_everything(seed: int) -> None:
    """A library is seeded as it is imported, since importing PyTorch takes seconds."""
    random.seed(seed)
    after_import("numpy.random", lambda: seed_numpy(seed))
    after_import("torch", lambda: sys.modules["torch"].manual_seed(seed))


def seed_numpy(seed: int) -> None:
    module = sys.modules["numpy.random"]
    module.seed(seed)
    # Where `default_rng()` gets its seed when it is given none.
    module.bit_generator.randbits = random.Random(seed).getrandbits
