"""Tournaments: their rules, who plays whom, playing on many cores, and the standings."""
