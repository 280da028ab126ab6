"""The workshop: an editor for a bot, beside its fight."""
