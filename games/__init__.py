"""The games that come with Kumite. They are found as any plug-in is."""
