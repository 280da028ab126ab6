"""The welcome page, the window's placement, the log, and the error and quit dialogs."""
