"""The rewards that a game file lists under `rules.rewards`, as a one-player game has them."""

from collections.abc import Sequence

from kumite.games.emulated.gamefiles.tables import Reward
from kumite.games.emulated.reading import Reader, Values


class Rewards:
    def __init__(self, rewards: Sequence[Reward], reader: Reader) -> None:
        self._of_fields = [(each, reader.places(each.field)[0]) for each in rewards if each.field]
        self._of_frames = [
            (each.each_frame, reader.frame_test(each.when) if each.when else None)
            for each in rewards
            if not each.field
        ]

    def of(self, before: Values, values: Values) -> float:
        """What P1 earns on the frame that leads from `before` to `values`."""
        total = 0.0
        for reward, place in self._of_fields:
            measured = values[place] if reward.absolute else values[place] - before[place]
            total += measured * (reward.rise if measured > 0 else reward.fall)
        for amount, test in self._of_frames:
            if test is None or test(before, values):
                total += amount
        return total
