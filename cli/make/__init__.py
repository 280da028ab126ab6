"""Commands that make agents."""
