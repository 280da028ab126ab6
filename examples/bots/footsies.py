"""Walks into range, blocks what it sees coming, and punishes."""

import random

from kumite import back, forward


def act(observation):
    opp, distance = observation["opp"], observation["distance"]
    if opp["y"] > 0 and distance < 80:
        return "down", "HP"  # swat a jump
    if opp["stance"] in ("startup", "active"):
        return back(observation, "down"), "none"  # block low
    if distance > 80:
        return forward(observation), "none"
    if opp["stance"] == "recovery":
        return "down", "HK"  # sweep
    return "down", random.choice(["LK", "MP", "MK"])
