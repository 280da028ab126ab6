"""The Games page: the ROM library and the RAM finder."""
