"""Commands that play matches, and find games."""
