"""The ROM library: what the user has, and what is wrong with it."""
