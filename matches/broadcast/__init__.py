"""Matches one after another at real speed, to an RTMP server or a file."""
