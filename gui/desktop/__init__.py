"""What the app owes the desktop: a welcome, its place on the screen, a log and its dialogs."""
