"""`python -m kumite`."""

from kumite.cli.main import main

if __name__ == "__main__":
    main()
