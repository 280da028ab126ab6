"""Commands that run engines, and check this machine."""
