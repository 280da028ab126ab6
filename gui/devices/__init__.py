"""Keyboards, gamepads and speakers."""
