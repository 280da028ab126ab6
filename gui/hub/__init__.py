"""The Hub page: a shared competition, as an entrant or a spectator sees it."""
