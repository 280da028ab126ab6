"""Drives a controller in its seat. Stored manifests and images run `play` by its path."""
