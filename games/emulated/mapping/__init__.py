"""Finds a game's RAM map, by experiment, from a person's marks or by hand, and checks it."""
