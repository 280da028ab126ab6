"""Gymnasium, PettingZoo and vector environments."""
