"""Data only: game descriptions, frame data, sprites, sounds and icons."""

from pathlib import Path

RESOURCES = Path(__file__).parent
