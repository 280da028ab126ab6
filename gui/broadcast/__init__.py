"""The broadcast: its pictures, and the dialog that starts it."""
