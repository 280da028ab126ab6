"""An entrant's side of a hub. It needs no extra."""
