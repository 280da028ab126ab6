"""How a level of a game's own CPU is written, in requests and in stored matches alike."""

CPU = "cpu"


def cpu_name(level: int) -> str:
    return f"{CPU}:{level}"


def cpu_level_in(name: str) -> int:
    """The level that `name` stands for, or 0 if it names none."""
    prefix, _, level = (part.strip() for part in name.casefold().partition(":"))
    return int(level) if prefix == CPU and level.isdecimal() and len(level) < 5 else 0
