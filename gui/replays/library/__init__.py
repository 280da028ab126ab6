"""The list of stored matches, and the tools that keep it in order."""
