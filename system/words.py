"""Wording that the window and the commands share."""


def counted(count: int, noun: str) -> str:
    """As in "1 match" and "2,000 matches"."""
    ending = "es" if noun.endswith(("s", "ch")) else "s"
    return f"{count:,} {noun}{ending * (count != 1)}"
