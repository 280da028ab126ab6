"""A hub's pages and API. Only this needs the `hub` extra."""
