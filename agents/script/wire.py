"""What a script's process tells the app. A message's first byte is its kind.

The app sends pickles: first what to load, then observations. What comes back is only ever text or
JSON, because a script wrote it.
"""

from enum import IntEnum


class MessageKind(IntEnum):
    STDOUT = 1
    STDERR = 2
    BUSY_AT = 3  # a file and line
    READY = 4  # its View settings
    ACTION = 5  # the action, its text if it is none, seconds, the line that returned it, a report
    FAILED = 6  # a summary and a traceback
    GARBLED = 7  # stands for bytes that were no message
