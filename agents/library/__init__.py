"""Agents on disk: what each is made of, and the collection in the home folder."""
