"""The library: the agents that have a name, and the ways to add one."""
