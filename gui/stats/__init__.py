"""The Stats page."""
