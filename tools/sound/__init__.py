"""Bakes Dojo's sounds: `python -m tools.sound`."""
