"""Bakes Dojo's art: `python -m tools.art`. See `docs/dojo-art.md`."""
