"""Kumite: train, watch and fight fighting-game AI."""
