"""Helpers that tests share."""

import os
from functools import cache

import pytest


def require(present, what):
    """Skips a test whose real part is missing, except in CI, where that is a failure."""
    if present:
        return
    if os.environ.get("CI") == "true":
        pytest.fail(f"{what} is missing")
    pytest.skip(f"{what} is missing", allow_module_level=True)


@cache
def has_qt():
    """Qt's wheel leaves some libraries to the system, and a bare Linux has none of them."""
    try:
        import PySide6.QtWidgets  # noqa: F401
    except ImportError:
        return False
    return True


def require_qt():
    require(has_qt(), "A system library that Qt needs")
