"""Results as CSV, JSON and a static web site."""
