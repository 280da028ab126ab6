"""Commands that rank agents, and show the results to others."""
