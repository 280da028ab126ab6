"""Copies of an agent that are shown to play as it does: frozen entrants and exports."""
