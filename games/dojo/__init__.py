"""Dojo, the built-in fighting game."""
