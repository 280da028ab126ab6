"""Prints how Dojo's CPU levels, characters and cheap tricks fare."""

from dojo_trials import character_against, cpu_against_trick, random_trick, tricks, win_rate

from kumite.engine.setup import SeatSetup
from kumite.games.dojo.frame_data import roster


def main() -> None:
    noise = random_trick()
    print("Level  beats one below  beats random")
    for level in range(1, 9):
        lower = (
            win_rate(SeatSetup(cpu=level), SeatSetup(cpu=level - 1), count=1000)
            if level > 1
            else None
        )
        shown = "" if lower is None else f"{lower:.1%}"
        print(f"{level:5}  {shown:>15}  {cpu_against_trick(level, noise):12.1%}")

    print("\nAt level 8, against each other character, then the field")
    names = [fighter.name for fighter in roster()]
    for name in names:
        rates = {rival: character_against(name, rival, 1000) for rival in names if rival != name}
        each = "  ".join(f"{rival} {rate:.0%}" for rival, rate in rates.items())
        print(f"{name:6} {each}  field {sum(rates.values()) / len(rates):.1%}")

    print("\nThe CPU's worst results against each kind of trick")
    for kind, variants in tricks().items():
        for level in (3, 8):
            worst = sorted((cpu_against_trick(level, trick), trick.name) for trick in variants)
            shown = "; ".join(f"{rate:.1%} {name}" for rate, name in worst[:4])
            print(f"{kind}, level {level}: {shown}")


if __name__ == "__main__":
    main()
