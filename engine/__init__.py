"""The game contract, its backends and the View."""
