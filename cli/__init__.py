"""Commands, with no logic of their own: a folder for each part of `kumite --help`."""
