"""SDL, set up to live beside Qt."""

import warnings

with warnings.catch_warnings():
    warnings.simplefilter("ignore")  # it announces where it found its library
    import sdl2

sdl2.SDL_SetHint(b"SDL_NO_SIGNAL_HANDLERS", b"1")
# SDL has no window here, so to SDL the app is always in the background.
sdl2.SDL_SetHint(b"SDL_JOYSTICK_ALLOW_BACKGROUND_EVENTS", b"1")

__all__ = ["sdl2"]
