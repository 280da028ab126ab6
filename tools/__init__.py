"""Generators of what `resources/` and `docs/images/` hold. Run them from the repository's root."""
