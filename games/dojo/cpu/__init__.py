"""Dojo's CPU. It plays through the pad, and sees its opponent only after a reaction delay."""
