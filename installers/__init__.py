"""Builds the installers. See docs/installing.md."""
