"""A shared competition: its server, which needs the `hub` extra, and its client."""
