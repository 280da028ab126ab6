"""Where the `kumite` command starts. It imports the rest only once it can take a Ctrl-C."""

from kumite.system.interrupts import run_interruptibly


def main() -> None:
    run_interruptibly(_command)


def _command() -> None:
    from kumite.cli import main

    main.main()


if __name__ == "__main__":
    main()
