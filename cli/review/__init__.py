"""Commands that look into stored matches."""
