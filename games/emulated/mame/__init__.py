"""Stock MAME as a `Machine`."""
