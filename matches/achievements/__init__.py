"""Achievements: rules over the events of a replay, and who has earned which."""
