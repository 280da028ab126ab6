"""The engine server, and the client of its own service."""
