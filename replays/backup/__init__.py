"""The whole home folder as one file. See docs/storage.md."""
