"""For Boxing: walks in, lines a glove up with the other boxer's nose, and punches.

kumite match examples/bots/boxer.py cpu:1 --game boxing
"""

from itertools import cycle

RING_TOP, RING_BOTTOM = 3, 87
# A glove meets the nose when the boxers are this far out of line.
NEAREST, FURTHEST = 10, 16

# An arm stays out while the button is held, so let go between punches.
punches = cycle(["Punch", "Punch", "none", "none"])


def act(observation):
    own, opp = observation["own"], observation["opp"]
    ahead = "right" if opp["x"] > own["x"] else "left"
    towards, away = ("down", "up") if opp["y"] > own["y"] else ("up", "down")
    offset = abs(opp["y"] - own["y"])
    on_the_ropes = own["y"] <= RING_TOP if away == "up" else own["y"] >= RING_BOTTOM
    if NEAREST <= offset <= FURTHEST:
        return ahead, next(punches)
    return f"{towards if offset > FURTHEST or on_the_ropes else away}_{ahead}", next(punches)
