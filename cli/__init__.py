"""Commands: one file per command group, with no logic of their own."""
