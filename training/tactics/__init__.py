"""Blind loops and small rules, which `kumite exploit` searches and a league trains against."""
