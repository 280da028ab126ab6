"""A libretro core as a `Machine`."""
