"""Helpers that tests share."""

import os

import pytest


def require(present, what):
    """Skips a test whose real part is missing, except in CI, where that is a failure."""
    if present:
        return
    if os.environ.get("CI") == "true":
        pytest.fail(f"{what} is missing")
    pytest.skip(f"{what} is missing")
