"""The controllers that come with Kumite."""
